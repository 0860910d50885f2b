package checker

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

// leastCostSpan is fifty ticks of the kernel's clock. Over less, CPU time would be mostly rounding.
const leastCostSpan = 500 * time.Millisecond

// Cost is what a node used while it was under load.
type Cost struct {
	Node string `json:"node"`
	// CPUPerOperationNS is the node's CPU time, for each read or write that the whole cluster answered.
	// Upkeep such as a catch-up adds to the time and not to the count, so more of it costs more.
	CPUPerOperationNS int64 `json:"cpu_per_operation_ns"`
	PeakBytes         int64 `json:"peak_bytes"`
}

// Costs sets the samples that were taken of a run's nodes against its load. It leaves out a node that restarted.
func Costs(h *history.History, samples []history.Sample) (costs []Cost) {
	if len(samples) == 0 {
		return nil
	}
	// Counting the operations between two samples spares any guess at what a node did in between.
	times := make([]int64, len(samples))
	for i, s := range samples {
		times[i] = s.At
	}
	slices.Sort(times)
	before, first, last := make([]int64, len(times)+1), int64(math.MaxInt64), int64(math.MinInt64)
	suspensions := latency.SuspensionsOf(h)
	suspensions.Each(h, func(s *latency.Sample) {
		if isLoad(h, s) {
			at, _ := slices.BinarySearch(times, s.End)
			before[at]++
			first, last = min(first, s.Start), max(last, s.End)
		}
	})
	for i := range times {
		before[i+1] += before[i]
	}
	underLoad := map[string][]history.Sample{}
	for _, s := range samples {
		if first <= s.At && s.At <= last && s.Node != history.Harness {
			underLoad[s.Node] = append(underLoad[s.Node], s)
		}
	}
	for _, node := range slices.Sorted(maps.Keys(underLoad)) {
		own := underLoad[node]
		from, to, peak := own[0], own[len(own)-1], int64(0)
		for _, s := range own {
			peak = max(peak, s.RSSBytes)
		}
		i, _ := slices.BinarySearch(times, from.At)
		j, _ := slices.BinarySearch(times, to.At)
		if done := before[j] - before[i]; done > 0 && from.PID == to.PID && suspensions.Ran(from.At, to.At) >= int64(leastCostSpan) {
			costs = append(costs, Cost{node, (to.CPUNS - from.CPUNS) / done, peak})
		}
	}
	return costs
}

// isLoad reports whether a sample is a workload's read or write that was answered after the warm-up.
func isLoad(h *history.History, s *latency.Sample) bool {
	switch h.Kind(s.Index) {
	case history.Get, history.Scan, history.Put, history.Create, history.Append, history.Delete, history.CAS, history.Batch, history.Txn:
		return s.Timed() && !s.Unanswered && s.Row.Client() > 0
	}
	return false
}
