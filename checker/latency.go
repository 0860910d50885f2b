package checker

import (
	"cmp"
	"slices"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/stalemate-dev/stalemate/history"
)

// Latency sums up the operations of one kind on one node that returned.
type Latency struct {
	Op    string `json:"op"`
	Node  string `json:"node"`
	Count int    `json:"count"`
	P50NS int64  `json:"p50_ns"`
	P99NS int64  `json:"p99_ns"`
	MaxNS int64  `json:"max_ns"`
}

// latencies counts from when an operation was due, so that queueing shows.
func latencies(h *history.History) []Latency {
	type series struct {
		kind history.Kind
		node history.Symbol
	}
	all := map[series]*distribution{}
	for i := range h.Len() {
		r, kind := h.Row(i), h.Kind(i)
		if r.Return == history.NoTime || r.Fault() || r.Warmup() || r.Part() || isMark(kind) {
			continue
		}
		start := r.Call
		if r.Due != history.NoTime {
			start = min(r.Due, r.Call)
		}
		d := all[series{kind, r.Node}]
		if d == nil {
			d = new(distribution)
			all[series{kind, r.Node}] = d
		}
		d.add(r.Return - start)
	}
	list := make([]Latency, 0, len(all))
	for s, d := range all {
		list = append(list, Latency{string(s.kind), h.Text(s.node), d.count, d.percentile(50), d.percentile(99), d.max})
	}
	slices.SortFunc(list, func(a, b Latency) int { return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Node, b.Node)) })
	return list
}

// distribution gives percentiles to three digits. It keeps the first samples
// as they are, since a histogram costs more than checking a small history does.
type distribution struct {
	count int
	max   int64
	few   []int64
	many  *hdrhistogram.Histogram
}

const (
	fewSamples  = 4096
	maxRecorded = 1 << 50 // 13 days
)

func (d *distribution) add(ns int64) {
	d.count++
	d.max = max(d.max, ns)
	if d.many == nil {
		if d.few = append(d.few, ns); len(d.few) < fewSamples {
			return
		}
		d.many = hdrhistogram.New(1, maxRecorded, 3)
		for _, earlier := range d.few[:fewSamples-1] {
			_ = d.many.RecordValue(min(earlier, maxRecorded))
		}
		d.few = nil
	}
	_ = d.many.RecordValue(min(ns, maxRecorded)) // it fails only out of range
}

func (d *distribution) percentile(p int) int64 {
	if d.many != nil {
		return min(d.many.ValueAtPercentile(float64(p)), d.max)
	}
	if d.count == 0 {
		return 0
	}
	slices.Sort(d.few)
	return d.few[(d.count*p+99)/100-1]
}
