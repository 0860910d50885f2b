package runpage

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

type searchView struct {
	Answer string
	Figure chart.Figure
	Rows   []trialRow
}

// trialRow is a trial, with the kind of operation whose p99 was highest.
type trialRow struct {
	checker.RateTrial
	Slowest checker.TrialLatency
}

func searchesOf(r result.Run) (views []searchView) {
	if r.Benchmark == nil {
		return nil
	}
	for i, s := range r.Benchmark.Searches[:min(len(r.Benchmark.Searches), result.MaxSearchesShown)] {
		v := searchView{Answer: result.HighestRate(s)}
		for _, t := range s.Trials {
			if len(t.Latency) > 0 && len(v.Rows) < show.MaxRows {
				v.Rows = append(v.Rows, trialRow{t, slices.MaxFunc(t.Latency, func(a, b checker.TrialLatency) int { return cmp.Compare(a.P99NS, b.P99NS) })})
			}
		}
		slices.SortStableFunc(v.Rows, func(a, b trialRow) int { return cmp.Compare(a.Rate, b.Rate) })
		c := throughputChart(v.Rows, float64(s.P99LimitNS))
		c.ID = fmt.Sprint("throughput-", i)
		v.Figure = c.Layout()
		views = append(views, v)
	}
	return views
}

// throughputChart takes rows in order of rate. Where a rate was tried twice it draws the better
// try, as that is the one that the search went by.
func throughputChart(rows []trialRow, limit float64) chart.Chart {
	rows = slices.DeleteFunc(slices.Clone(rows), func(t trialRow) bool { return t.Settled })
	slices.SortStableFunc(rows, func(a, b trialRow) int {
		return cmp.Or(cmp.Compare(a.Rate, b.Rate), cmp.Compare(a.Slowest.P99NS, b.Slowest.P99NS))
	})
	c := chart.Chart{
		Title: "Latency against throughput", Note: "operations answered, of every kind; the dashed line is the limit", Height: 220,
		X: chart.Axis{Max: 1, Format: show.Rate}, Y: chart.Axis{Log: true, Format: show.Length},
	}
	plot := func(name string, x float64, ns int64) {
		i := slices.IndexFunc(c.Lines, func(l chart.Line) bool { return l.Name == name })
		if i < 0 && len(c.Lines) < chart.Styles {
			i, c.Lines = len(c.Lines), append(c.Lines, chart.Line{Name: name, Style: len(c.Lines)})
		}
		if i >= 0 {
			c.Lines[i].Points = append(c.Lines[i].Points, chart.Point{X: x, Y: float64(ns)})
		}
	}
	for _, t := range slices.CompactFunc(rows, func(a, b trialRow) bool { return a.Rate == b.Rate }) {
		c.X.Max = max(c.X.Max, 1.05*t.PerSecond)
		for _, l := range t.Latency {
			name := show.Label(l.Op) + " on " + show.Label(l.Node)
			plot("p99 of "+name, t.PerSecond, l.P99NS)
			plot("p50 of "+name, t.PerSecond, l.P50NS)
		}
	}
	c.Lines = append(c.Lines, chart.Line{Name: "limit", Style: len(c.Lines), Faint: true, Points: []chart.Point{{Y: limit}, {X: c.X.Max, Y: limit}}})
	return c
}
