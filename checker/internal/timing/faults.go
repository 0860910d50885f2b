package timing

import (
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

const (
	maxPhasedFaults = 100
	// minPhaseSamples leaves out scripted steps, which are too few to compare.
	minPhaseSamples = 20
)

// FaultLatency is the latency of one kind of operation on one node, by when each
// was due. Before reaches back, and After forward, to the nearest start or end
// of any fault. A phase in which nothing was due is nil.
type FaultLatency struct {
	// Fault is the fault's id, or that of its first line if it struck several nodes at once.
	Fault  int64        `json:"fault"`
	Op     string       `json:"op"`
	Node   string       `json:"node"`
	Before *Percentiles `json:"before"`
	During *Percentiles `json:"during"`
	After  *Percentiles `json:"after"`
}

// phases cuts a run at each start and end of a fault. Stretch i ends at edges[i].
type phases struct {
	windows []latency.Incident
	edges   []int64
	at      int
}

// stretch is the part of a series that was due between two edges.
type stretch struct {
	samples    latency.Pile
	unanswered int
}

func newPhases(windows []latency.Incident) *phases {
	p := &phases{windows: windows}
	for _, w := range p.windows[:min(len(p.windows), 2*maxPhasedFaults)] {
		p.edges = append(p.edges, w.From)
		if w.To != history.NoTime {
			p.edges = append(p.edges, w.To)
		}
	}
	slices.Sort(p.edges)
	p.edges = append(slices.Compact(p.edges), math.MaxInt64)
	return p
}

func (p *phases) stretch(t int64) int {
	return sort.Search(len(p.edges)-1, func(i int) bool { return p.edges[i] > t })
}

func (p *phases) add(t *Series, s *latency.Sample) {
	if p.windows == nil || !s.Timed() {
		return
	}
	if s.Start >= p.edges[p.at] || p.at > 0 && s.Start < p.edges[p.at-1] {
		p.at = p.stretch(s.Start)
	}
	if t.stretches == nil {
		t.stretches = make([]stretch, len(p.edges))
	}
	in := &t.stretches[p.at]
	in.samples.Add(s.NS(), s.Count)
	if s.Unanswered {
		in.unanswered++
	}
}

func (p *phases) report(series []*Series, sum *Summary) {
	var d latency.Distribution
	over := func(stretches []stretch) *Percentiles {
		d.Reset()
		unanswered := 0
		for _, in := range stretches {
			unanswered += in.unanswered
			in.samples.Each(d.Add)
		}
		summary := summarize(&d)
		if summary != nil {
			summary.Unanswered = unanswered
		}
		return summary
	}
	for _, w := range p.windows[:min(len(p.windows), maxPhasedFaults)] {
		from, to := p.stretch(w.From), len(p.edges)
		if w.To != history.NoTime {
			to = max(from, p.stretch(w.To))
		}
		for _, t := range series {
			if t.Count >= minPhaseSamples {
				sum.ByFault = append(sum.ByFault, FaultLatency{
					Fault: sum.h.Row(w.Index).ID, Op: t.Op, Node: t.Node, Before: over(t.stretches[max(0, from-1):from]),
					During: over(t.stretches[from:to]), After: over(t.stretches[to:min(to+1, len(p.edges))]),
				})
			}
		}
	}
	for _, t := range series {
		t.stretches = nil
	}
	if len(p.windows) > maxPhasedFaults && len(sum.ByFault) > 0 {
		sum.Warnings = append(sum.Warnings, fmt.Sprintf("latency by fault is given for the first %d faults of %d", maxPhasedFaults, len(p.windows)))
	}
}
