package reports

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/internal/latency"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
)

const maxTrends = 16

// seriesFilter picks the series worth comparing. It prefers those under load and
// without faults, then those under load, and otherwise takes all.
func (x Index) seriesFilter() func(Run, checker.Latency) bool {
	loaded := func(_ Run, l checker.Latency) bool { return compare.Loaded(l) }
	for _, pick := range []func(Run, checker.Latency) bool{
		func(r Run, l checker.Latency) bool {
			return loaded(r, l) && (len(r.Faults) == 0 || len(x.Runs) <= chart.Styles)
		}, loaded,
	} {
		if slices.ContainsFunc(x.Runs, func(r Run) bool {
			return slices.ContainsFunc(r.Latency, func(l checker.Latency) bool { return pick(r, l) })
		}) {
			return pick
		}
	}
	return func(Run, checker.Latency) bool { return true }
}

func compareSeries(a, b latency.Series) int {
	return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Node, b.Node))
}

func median(values []int64) int64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// latencyGrid sets one system's percentiles side by side.
type latencyGrid struct {
	Columns []string
	Rows    []latencyGridRow
}

type latencyGridRow struct {
	// Name is given on a scenario's first row only.
	Name, Series string
	Cells        []bars
}

// bars are the medians of a cell's runs, and their lengths in percent of the row's longest.
type bars struct {
	Runs               int
	P50NS, P99NS       int64
	P50Width, P99Width int64
	Few                bool
	Caveats            string
}

// latencyGrids leaves out the scenarios that have a table of their own.
func (x Index) latencyGrids(grids []grid, versuses []versus) (all []latencyGrid) {
	worthy, shown := x.seriesFilter(), map[string]bool{}
	for _, v := range versuses {
		shown[v.sides[0].first().family()] = slices.ContainsFunc(v.counted(), Run.Loaded)
	}
	include := func(r Run, l checker.Latency) bool { return worthy(r, l) && !shown[r.family()] }
	for _, g := range grids {
		table := latencyGrid{Columns: g.Columns}
		for _, row := range g.Rows {
			table.Rows = append(table.Rows, latencyRows(row, include)...)
		}
		if table.Rows = table.Rows[:min(len(table.Rows), maxRows)]; len(table.Rows) > 0 {
			all = append(all, table)
		}
	}
	return all
}

func latencyRows(row gridRow, include func(Run, checker.Latency) bool) (rows []latencyGridRow) {
	bySeries := map[latency.Series][][]checker.Latency{}
	for column, runs := range row.Cells {
		for _, r := range runs {
			for _, l := range r.Latency {
				if include(r, l) {
					key := latency.Series{Op: l.Op, Node: l.Node}
					if bySeries[key] == nil {
						bySeries[key] = make([][]checker.Latency, len(row.Cells))
					}
					bySeries[key][column] = append(bySeries[key][column], l)
				}
			}
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(bySeries), compareSeries) {
		cells := newBars(bySeries[key])
		for column := range cells {
			cells[column].Caveats = caveatsOf(row.Cells[column])
		}
		rows = append(rows, latencyGridRow{Name: row.Name, Series: seriesName(key), Cells: cells})
		row.Name = ""
	}
	return rows
}

func newBars(columns [][]checker.Latency) []bars {
	cells, longest := make([]bars, len(columns)), int64(1)
	for i, runs := range columns {
		var p50s, p99s []int64
		for _, l := range runs {
			p50s, p99s = append(p50s, l.P50NS), append(p99s, l.P99NS)
		}
		if runs != nil {
			cells[i] = bars{Runs: len(runs), P50NS: median(p50s), P99NS: median(p99s), Few: slices.Contains(runs[0].TooFew, "p99")}
			longest = max(longest, cells[i].P99NS)
		}
	}
	for i := range cells {
		cells[i].P50Width, cells[i].P99Width = 100*cells[i].P50NS/longest, 100*cells[i].P99NS/longest
	}
	return cells
}

// trends plots each series that was measured at several times, baseline included.
func (x Index) trends() (figures []chart.Figure) {
	runs := slices.DeleteFunc(tellApart(slices.Concat(x.Baseline, x.Runs)), func(r Run) bool {
		return r.Started.IsZero() || r.VariantNumber > 0 && x.Baseline == nil
	})
	slices.SortStableFunc(runs, func(a, b Run) int { return a.Started.Compare(b.Started) })
	include, charts, samples := x.seriesFilter(), map[string]*chart.Chart{}, map[string]int{}
	plotted := map[string][]Run{}
	columns := map[string][]string{} // by system, so that a release looks the same in every chart
	for _, r := range slices.SortedStableFunc(slices.Values(runs), CompareReleases) {
		columns[r.System] = appendNew(columns[r.System], x.column(r))
	}
	for _, r := range runs {
		for _, l := range r.Latency {
			if !include(r, l) {
				continue
			}
			title := pageText(r.name()) + ": " + seriesName(latency.Series{Op: l.Op, Node: l.Node})
			if charts[title] == nil {
				charts[title] = &chart.Chart{Title: title, Y: chart.Axis{Log: true, Format: length}}
			}
			column := x.column(r)
			plotted[title] = append(plotted[title], r)
			samples[title] += l.Count
			addToTrend(charts[title], chart.Line{Name: label(column), Style: slices.Index(columns[r.System], column)}, float64(r.Started.UnixMilli()), l)
		}
	}
	titles := slices.DeleteFunc(slices.Sorted(maps.Keys(charts)), func(title string) bool {
		return !slices.ContainsFunc(charts[title].Lines, func(l chart.Line) bool { return len(l.Points) > 1 })
	})
	slices.SortStableFunc(titles, func(a, b string) int { return samples[b] - samples[a] })
	for i, title := range slices.Sorted(slices.Values(titles[:min(len(titles), maxTrends)])) {
		c := charts[title]
		c.Note = benchmarkCaveats(plotted[title])
		c.ID, c.X = fmt.Sprint("trend-", i), calendar(c.X.Min, c.X.Max)
		slices.SortStableFunc(c.Lines, func(a, b chart.Line) int { return a.Style - b.Style })
		figures = append(figures, c.Layout())
	}
	return figures
}

func addToTrend(c *chart.Chart, line chart.Line, at float64, l checker.Latency) {
	i := slices.IndexFunc(c.Lines, func(other chart.Line) bool { return other.Style == line.Style })
	if i < 0 {
		i = len(c.Lines)
		c.Lines = append(c.Lines, line, chart.Line{Name: line.Name, Style: line.Style, Faint: true})
	}
	c.X.Min, c.X.Max = cmp.Or(c.X.Min, at), at
	c.Lines[i].Points = append(c.Lines[i].Points, chart.Point{X: at, Y: float64(l.P99NS), Note: "p99"})
	c.Lines[i+1].Points = append(c.Lines[i+1].Points, chart.Point{X: at, Y: float64(l.P50NS), Note: "p50"})
}

// calendar is an axis of milliseconds since 1970.
func calendar(from, to float64) chart.Axis {
	layout := "Jan 2 15:04"
	if to-from < float64(time.Hour.Milliseconds()) {
		layout = time.TimeOnly
	}
	return chart.Axis{
		Min: from, Max: to, Ticks: []float64{from, math.Round((from + to) / 2), to},
		Format: func(ms float64) string { return time.UnixMilli(int64(ms)).UTC().Format(layout) },
	}
}
