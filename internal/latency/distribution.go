// Package latency says which operations of a history are timed and from when, and computes
// percentiles. Results, reports and exports all use it, so they agree.
//
// Each visits a Sample for every timed operation, and a Distribution ranks their times.
// Windows says when each fault was in force, and Suspensions when the harness did not run.
package latency

import (
	"math"
	"slices"

	"github.com/HdrHistogram/hdrhistogram-go"
)

const (
	fewSamples  = 1024
	maxRecorded = 1 << 47 // 39 hours, which is longer than any run
)

// NewHistogram returns one that holds nanoseconds to three digits.
func NewHistogram() *hdrhistogram.Histogram { return hdrhistogram.New(1, maxRecorded, 3) }

// Record adds n samples to a histogram from NewHistogram.
func Record(h *hdrhistogram.Histogram, ns int64, n int) {
	_ = h.RecordValues(max(0, min(ns, maxRecorded)), int64(n)) // it fails only out of range
}

// Distribution gives percentiles to three digits. It keeps the first samples
// as they are, since a histogram costs more than checking a small history does.
// The zero value is empty.
type Distribution struct {
	count int
	max   int64
	few   []int64
	many  *hdrhistogram.Histogram
}

// Add records n samples of ns nanoseconds.
func (d *Distribution) Add(ns int64, n int) {
	if d.count < fewSamples && d.count+n >= fewSamples {
		if d.many == nil {
			d.many = NewHistogram()
		}
		for _, earlier := range d.few {
			Record(d.many, earlier, 1)
		}
	}
	if d.count, d.max = d.count+n, max(d.max, ns); d.count >= fewSamples {
		Record(d.many, ns, n)
		return
	}
	for range n {
		d.few = append(d.few, ns)
	}
}

// Reset empties d, and keeps its memory.
func (d *Distribution) Reset() {
	if d.count >= fewSamples {
		d.many.Reset()
	}
	d.count, d.max, d.few = 0, 0, d.few[:0]
}

// Count returns the number of samples.
func (d *Distribution) Count() int { return d.count }

// At returns the smallest sample that percent of all do not exceed, or 0 if
// there are none.
func (d *Distribution) At(percent float64) int64 {
	// The nudge keeps 99.9% of 1,000 from rounding up to the 1,000th.
	rank := max(1, int(math.Ceil(percent/100*float64(d.count)*(1-1e-14))))
	switch {
	case rank >= d.count:
		return d.max
	case d.count >= fewSamples:
		// HdrHistogram rounds a rank to the nearest, so it is given a whole one.
		return min(d.many.ValueAtPercentile(100*float64(rank)/float64(d.count)), d.max)
	}
	slices.Sort(d.few)
	return d.few[rank-1]
}

// Clone returns an independent copy.
func (d *Distribution) Clone() Distribution {
	c := *d
	c.few = slices.Clone(d.few)
	if d.many != nil {
		c.many = d.many.Clone()
	}
	return c
}
