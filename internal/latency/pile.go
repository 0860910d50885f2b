package latency

import "github.com/HdrHistogram/hdrhistogram-go"

// mostPiled samples take about as much memory as a histogram.
const mostPiled = 1 << 15

// Pile keeps samples for Distributions that are made later. It suits one part of a run among
// hundreds, since it is small while they are few and stops growing when they are many. The zero value is empty.
type Pile struct {
	// few are in nanoseconds. A negative number is the count of the sample after it.
	few  []int64
	many *hdrhistogram.Histogram
	max  int64
}

// Add records n samples of ns nanoseconds.
func (p *Pile) Add(ns int64, n int) {
	if len(p.few) >= mostPiled {
		many := NewHistogram()
		p.Each(func(ns int64, n int) { Record(many, ns, n) })
		p.few, p.many = nil, many
	}
	p.max = max(p.max, ns)
	switch {
	case p.many != nil:
		Record(p.many, ns, n)
	case n > 1:
		p.few = append(p.few, -int64(n), max(0, ns))
	default:
		p.few = append(p.few, max(0, ns))
	}
}

// Empty reports whether nothing was added.
func (p *Pile) Empty() bool { return p.few == nil && p.many == nil }

// Each gives the samples back. Among many, they may be rounded as a histogram would round them.
func (p *Pile) Each(add func(ns int64, n int)) {
	n := 1
	for _, ns := range p.few {
		if ns < 0 {
			n = int(-ns)
			continue
		}
		add(ns, n)
		n = 1
	}
	if p.many == nil {
		return
	}
	for _, bar := range p.many.Distribution() {
		if bar.Count > 0 {
			add(min(bar.To, p.max), int(bar.Count))
		}
	}
}
