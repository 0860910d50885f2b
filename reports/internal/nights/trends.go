package nights

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/internal/latency"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// maxTrends is the most charts of each sort. Those that moved most are drawn.
const maxTrends = 6

// measurement is a figure that one run gave.
type measurement struct {
	// sort is such as "staleness". subject names its chart, and note the line within that.
	sort, subject, note string
	unit                compare.Unit
	value               int64
}

func measurementsOf(r result.Run) (all []measurement) {
	for _, l := range r.Latency {
		if compare.Loaded(l) && len(r.Faults) == 0 {
			subject := show.SeriesName(latency.Series{Op: l.Op, Node: l.Node})
			all = append(all, measurement{"latency", subject, "p99", compare.Duration, l.P99NS}, measurement{"latency", subject, "p50", compare.Duration, l.P50NS})
		}
	}
	add := func(sort string, unit compare.Unit, value *int64) {
		if value != nil {
			all = append(all, measurement{sort, sort, "", unit, *value})
		}
	}
	if r.Loaded() {
		add("worst staleness", compare.Duration, r.StalenessNS)
	}
	add("failover time", compare.Duration, failoverTime(r))
	if r.Benchmark != nil {
		add("size on disk", compare.Bytes, r.Benchmark.DiskBytes)
	}
	return all
}

// failoverTime is the longest outage that a probe saw or, with no probes, the time for which
// nodes failed their load. It is nil for a run that had no fault, or neither of those.
func failoverTime(r result.Run) *int64 {
	switch {
	case len(r.Faults) == 0:
		return nil
	case len(r.Availability) > 0:
		return new(slices.Max(collect.Map(r.Availability, func(a checker.NodeAvailability) int64 { return a.LongestOutageNS })))
	case r.Damage != nil && r.Loaded():
		return &r.Damage.UnavailableNS
	}
	return nil
}

// trend is a chart of one figure of one scenario, with a line for each release.
type trend struct {
	chart.Chart
	sort string
}

// movement is the largest factor between two nights on one line. It is 0 if there is nothing to draw.
func (t trend) movement() (factor float64) {
	for _, l := range t.Lines {
		values := collect.Map(l.Points, func(p chart.Point) float64 { return p.Y })
		if len(values) > 1 && slices.Max(values) > 0 {
			factor = max(factor, slices.Max(values)/max(1, slices.Min(values)))
		}
	}
	return factor
}

// addRow draws a row's median of each figure on each night, and marks its changes of configuration.
func addRow(trends *[]trend, row nightRow, style int) {
	for night, cell := range row.Cells {
		var order []measurement
		values := map[measurement][]int64{}
		for _, r := range compare.Timed(cell.Runs, func(r result.Run) checker.Verdict { return r.Verdict }) {
			for _, m := range measurementsOf(r) {
				value := m.value
				m.value = 0
				if values[m] == nil {
					order = append(order, m)
				}
				values[m] = append(values[m], value)
			}
		}
		for _, m := range order {
			fresh := trend{chart.Chart{Title: show.PageText(row.Name) + ": " + m.subject, Y: chart.Axis{Log: m.note != "", Format: show.FormatOf(m.unit)}}, m.sort}
			t := collect.FindOrAdd(trends, fresh, func(t trend) bool { return t.Title == fresh.Title })
			line := chart.Line{Name: show.Label(row.Column), Style: style, Faint: m.note == "p50"}
			own := collect.FindOrAdd(&t.Lines, line, func(l chart.Line) bool { return l.Style == line.Style && l.Faint == line.Faint })
			own.Points = append(own.Points, chart.Point{X: float64(night), Y: float64(collect.Median(values[m])), Note: m.note})
			mark := chart.Band{From: float64(night) - 0.5, To: float64(night) - 0.5, Label: cell.Change, Kind: "change"}
			if cell.Change != "" && !slices.Contains(t.Bands, mark) {
				t.Bands, t.Note = append(t.Bands, mark), show.Cut(t.Note+fmt.Sprintf("From %s: %s. ", cell.Date, show.Printable(cell.Change)), 200)
			}
		}
	}
}

// Trends plots the figures that moved most over the nights.
func (g Grid) Trends() (figures []chart.Figure) {
	var all []trend
	var columns []string // so that a release looks the same in every chart
	for _, row := range slices.Concat(g.Unsteady, g.Steady) {
		columns = collect.AppendNew(columns, row.Column)
		addRow(&all, row, slices.Index(columns, row.Column))
	}
	slices.SortStableFunc(all, func(a, b trend) int { return cmp.Compare(b.movement(), a.movement()) })
	last := float64(len(g.Dates) - 1)
	nights := chart.Axis{Max: last, Ticks: slices.Compact([]float64{0, math.Floor(last / 2), last}), Format: func(night float64) string { return g.Dates[int(night)] }}
	for _, sort := range []string{"latency", "worst staleness", "failover time", "size on disk"} {
		ofSort := slices.DeleteFunc(slices.Clone(all), func(t trend) bool { return t.sort != sort || t.movement() == 0 })
		for _, t := range ofSort[:min(len(ofSort), maxTrends)] {
			t.ID, t.X = fmt.Sprint("trend-", len(figures)), nights
			figures = append(figures, t.Layout())
		}
	}
	return figures
}
