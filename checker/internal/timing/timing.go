// Package timing sums up how long a history's operations took. It decides no verdict.
//
// Summarize makes a Summary in one pass: a Series for each kind of operation on each node, the same
// by fault, and how well the load kept its pace. Summary.Benchmark adds the figures of a run under load.
package timing

import (
	"cmp"
	"math"
	"slices"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

// Percentiles sum up some lengths of time, each to three digits.
type Percentiles struct {
	Count  int   `json:"count"`
	P50NS  int64 `json:"p50_ns"`
	P90NS  int64 `json:"p90_ns"`
	P99NS  int64 `json:"p99_ns"`
	P999NS int64 `json:"p999_ns"`
	MaxNS  int64 `json:"max_ns"`
	// Unanswered counts those that got an error or nothing. Each counts as lasting until the next
	// answer to its kind of operation on its node, so that failing never makes a percentile better.
	Unanswered int `json:"unanswered,omitempty"`
	// TooFew names the percentiles with fewer than five samples beyond them.
	TooFew []string `json:"too_few,omitempty"`
}

// Latency sums up the operations of one kind on one node after the warm-up,
// whatever their outcome. Its own percentiles count from when each was due.
type Latency struct {
	Op   string `json:"op"`
	Node string `json:"node"`
	Percentiles
	// These add up to Count. An unsent operation was still waiting for a worker
	// when its workload stopped, and counts as having taken until then.
	OK      int `json:"ok"`
	Failed  int `json:"failed"`
	Refused int `json:"refused"`
	Unknown int `json:"unknown"`
	Unsent  int `json:"unsent"`
	// Warmup and Unfinished are not in Count. An operation that never returned is
	// Unfinished unless its run ended: then it is Unknown, and took until the end.
	Warmup     int `json:"warmup,omitempty"`
	Unfinished int `json:"unfinished,omitempty"`
	// PerSecond is the rate of those that ended OK.
	PerSecond float64 `json:"per_second"`
	// Service counts from the call. It is nil unless some were paced.
	Service *Percentiles `json:"service,omitempty"`
	// Inside is the system's own measure of its work, and Trip the rest of the
	// service time. They are nil unless the system gives that measure.
	Inside *Percentiles `json:"inside,omitempty"`
	Trip   *Percentiles `json:"trip,omitempty"`
}

// Percentile is one that results give and that a scenario can limit.
type Percentile struct {
	Name    string
	Percent float64
	// Least is the number of samples that puts one beyond it.
	Least int
}

// Reported lists every Percentile.
var Reported = []Percentile{{"p50", 50, 2}, {"p90", 90, 10}, {"p99", 99, 100}, {"p99.9", 99.9, 1000}, {"max", 100, 0}}

const enoughBeyond = 5

func summarize(d *latency.Distribution) *Percentiles {
	if d.Count() == 0 {
		return nil
	}
	p := &Percentiles{Count: d.Count(), P50NS: d.At(50), P90NS: d.At(90), P99NS: d.At(99), P999NS: d.At(99.9), MaxNS: d.At(100)}
	for _, r := range Reported {
		if p.Count < enoughBeyond*r.Least {
			p.TooFew = append(p.TooFew, r.Name)
		}
	}
	return p
}

// Series gathers the operations of one kind on one node.
type Series struct {
	Latency
	// Paced says that some were due at a set time.
	Paced                        bool
	total, service, inside, trip latency.Distribution
	first, last                  int64
	// stretches has the samples between one fault's start or end and the next.
	stretches  []stretch
	unanswered int
}

// At returns the latency at a percentile.
func (t *Series) At(percent float64) int64 { return t.total.At(percent) }

// Summary is all that a history says of time.
type Summary struct {
	// Series is in the order of latency.Sample.Series, and Latency in that of the names.
	Series    []*Series
	Latency   []Latency
	ByFault   []FaultLatency
	Generator *Generator
	Warnings  []string

	h           *history.History
	suspensions latency.Suspensions
}

// Summarize takes a history with its suspensions, and the windows of its faults.
func Summarize(h *history.History, suspensions latency.Suspensions, windows []latency.Window) *Summary {
	sum := &Summary{Latency: []Latency{}, ByFault: []FaultLatency{}, h: h, suspensions: suspensions}
	pacing, phases := generatorStats{suspensions: suspensions}, newPhases(latency.Incidents(h, windows))
	names := suspensions.Each(h, func(s *latency.Sample) {
		if s.Series == len(sum.Series) {
			sum.Series = append(sum.Series, &Series{first: math.MaxInt64, last: math.MinInt64})
		}
		t := sum.Series[s.Series]
		t.add(s)
		pacing.add(s)
		phases.add(t, s)
	})
	for i, t := range sum.Series {
		t.finish(names[i], suspensions)
	}
	byName := slices.SortedFunc(slices.Values(sum.Series), func(a, b *Series) int { return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Node, b.Node)) })
	for _, t := range byName {
		if t.Count > 0 {
			sum.Latency = append(sum.Latency, t.Latency)
		}
	}
	phases.report(byName, sum)
	pacing.report(sum)
	return sum
}

func (t *Series) add(s *latency.Sample) {
	r := s.Row
	switch {
	case r.Warmup():
		t.Warmup += s.Count
		return
	case s.End == history.NoTime:
		t.Unfinished++
		return
	}
	if r.Due != history.NoTime && !t.Paced {
		// So far the two were the same, so only now does service need a copy.
		t.Paced, t.service = true, t.total.Clone()
	}
	t.total.Add(s.NS(), s.Count)
	t.first, t.last = min(t.first, s.Start), max(t.last, s.End)
	if s.Unsent {
		t.Unsent += s.Count
		return
	}
	if t.Paced {
		t.service.Add(s.Service, 1)
	}
	if s.Unanswered {
		t.unanswered++
	}
	// The node's own measure goes on while the harness is suspended.
	if r.Inside > 0 && !s.Unanswered && s.Service == r.Return-r.Call {
		t.inside.Add(r.Inside, 1)
		t.trip.Add(max(0, s.Service-r.Inside), 1)
	}
	switch r.Outcome() {
	case history.OK:
		t.OK++
	case history.Fail:
		t.Failed++
	case history.Refused:
		t.Refused++
	default:
		t.Unknown++
	}
}

func (t *Series) finish(s latency.Series, suspensions latency.Suspensions) {
	t.Op, t.Node = s.Op, s.Node
	if t.total.Count() == 0 {
		return
	}
	t.Percentiles, t.Service, t.Inside, t.Trip = *summarize(&t.total), summarize(&t.service), summarize(&t.inside), summarize(&t.trip)
	t.Unanswered = t.unanswered
	if ran := suspensions.Ran(t.first, t.last); t.OK > 1 && ran > 0 {
		t.PerSecond = math.Round(float64(t.OK)/float64(ran)*1e10) / 10
	}
}
