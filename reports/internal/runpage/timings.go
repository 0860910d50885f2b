package runpage

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

const (
	minBuckets = 24
	maxBuckets = 100
	// leastForLine is the number of samples below which a series is not a line.
	leastForLine = 20
)

// timings are a history's operations, by series and by equal spans of the run.
type timings struct {
	h        *history.History
	from, to int64
	// warm is when the last operation of a warm-up was due.
	warm    int64
	buckets int
	// suspensions are left out of every rate.
	suspensions latency.Suspensions
	// series has the busiest first.
	series []*series
}

type series struct {
	latency.Series
	count int
	// all leaves out the warm-up, and byBucket does not.
	all      latency.Distribution
	byBucket []latency.Pile
}

func newTimings(h *history.History) *timings {
	t := &timings{h: h, from: math.MaxInt64, to: math.MinInt64, warm: history.NoTime, suspensions: latency.SuspensionsOf(h)}
	for i := range h.Len() {
		// The opens with which a cluster starts would dwarf the steps of a short run.
		if r, kind := h.Row(i), h.Kind(i); (!kind.IsMark() || kind == history.Exit) && (!r.Opens() || t.from <= t.to) {
			t.from, t.to = min(t.from, r.Call), max(t.to, r.Call+1, r.Return)
		}
	}
	t.buckets = max(minBuckets, min(h.Len()/200, maxBuckets))
	names := t.suspensions.Each(h, func(s *latency.Sample) {
		if s.Series == len(t.series) {
			t.series = append(t.series, &series{byBucket: make([]latency.Pile, t.buckets)})
		}
		if s.End == history.NoTime || s.Row.Call < t.from {
			return
		}
		one := t.series[s.Series]
		one.count += s.Count
		one.byBucket[t.bucket(s.Start)].Add(s.NS(), s.Count)
		if s.Timed() {
			one.all.Add(s.NS(), s.Count)
		} else {
			t.warm = max(t.warm, s.Start)
		}
	})
	for i, name := range names {
		t.series[i].Series = name
	}
	t.series = slices.DeleteFunc(t.series, func(s *series) bool { return s.count == 0 || t.from > t.to })
	slices.SortStableFunc(t.series, func(a, b *series) int { return b.count - a.count })
	return t
}

func (t *timings) width() float64 { return (float64(t.to) - float64(t.from)) / float64(t.buckets) }

func (t *timings) bucket(at int64) int {
	return max(0, min(int((float64(at)-float64(t.from))/t.width()), t.buckets-1))
}

func (t *timings) middle(bucket int) float64 {
	return float64(t.from) + (float64(bucket)+0.5)*t.width()
}

// perSecond is the rate of n events in a bucket. It is NaN if the run was suspended nearly throughout.
func (t *timings) perSecond(n float64, bucket int) float64 {
	from := int64(t.middle(bucket) - t.width()/2)
	to := from + int64(t.width())
	ran := t.width() - float64(to-from-t.suspensions.Ran(from, to))
	if ran < t.width()/20 {
		return math.NaN()
	}
	return n / ran * 1e9
}

// scripted reports whether there are too few operations to draw lines through.
func (t *timings) scripted() bool {
	return t.series[0].count < leastForLine && t.h.Len() < 50*leastForLine
}

// curve plots latency by percentile, on an axis that gives each nine equal room.
func (t *timings) curve() *chart.Figure {
	c := chart.Chart{ID: "percentiles", Title: "Latency by percentile", Height: 200, Y: chart.Axis{Log: true, Format: show.Length}}
	shown := t.series
	if t.scripted() {
		shown, c.Note = t.byNode(), "all of each node's operations together"
	}
	shown = slices.DeleteFunc(slices.Clone(shown), func(s *series) bool {
		return s.all.Count() == 0 || !t.scripted() && s.count < leastForLine
	})
	if len(shown) > chart.Styles {
		shown, c.Note = shown[:chart.Styles], fmt.Sprintf("the busiest %d", chart.Styles)
	}
	slices.SortFunc(shown, func(a, b *series) int { return show.CompareSeries(a.Series, b.Series) })
	percent := func(nines float64) float64 { return 100 - 100*math.Pow(10, -nines) }
	c.X = chart.Axis{Min: 0.1, Ticks: []float64{math.Log10(2)}, Format: func(nines float64) string {
		digits := math.Pow(10, math.Floor(nines))
		return "p" + strconv.FormatFloat(math.Round(percent(nines)*digits)/digits, 'f', -1, 64)
	}}
	for i, s := range shown {
		line, most := chart.Line{Name: show.SeriesName(s.Series), Style: i}, max(1, math.Log10(float64(s.all.Count())))
		for tenths := 1.0; tenths <= math.Ceil(most*10); tenths++ {
			line.Points = append(line.Points, chart.Point{X: tenths / 10, Y: float64(s.all.At(percent(tenths / 10)))})
		}
		c.Lines, c.X.Max = append(c.Lines, line), max(c.X.Max, math.Ceil(most*10)/10)
	}
	for nines := 1.0; nines <= c.X.Max; nines++ {
		c.X.Ticks = append(c.X.Ticks, nines)
	}
	if len(shown) == 0 {
		return nil
	}
	return new(c.Layout())
}

func (t *timings) byNode() (nodes []*series) {
	for _, s := range t.series {
		node := *collect.FindOrAdd(&nodes, &series{Series: latency.Series{Node: s.Node}}, func(n *series) bool { return n.Node == s.Node })
		for _, samples := range s.byBucket {
			samples.Each(node.all.Add)
		}
	}
	return nodes
}
