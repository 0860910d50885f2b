package reports

import (
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/internal/latency"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
	"github.com/stalemate-dev/stalemate/reports/internal/versus"
)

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
func (x Index) latencyGrids(grids []grid, versuses []versus.Table) (all []latencyGrid) {
	worthy := x.seriesFilter()
	include := func(r Run, l checker.Latency) bool {
		return worthy(r, l) && !slices.ContainsFunc(versuses, func(v versus.Table) bool { return v.Covers(r) })
	}
	for _, g := range grids {
		table := latencyGrid{Columns: g.Columns}
		for _, row := range g.Rows {
			table.Rows = append(table.Rows, latencyRows(row, include)...)
		}
		if table.Rows = table.Rows[:min(len(table.Rows), show.MaxRows)]; len(table.Rows) > 0 {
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
	for _, key := range slices.SortedFunc(maps.Keys(bySeries), show.CompareSeries) {
		cells := newBars(bySeries[key])
		for column := range cells {
			cells[column].Caveats = versus.CaveatsOf(row.Cells[column])
		}
		rows = append(rows, latencyGridRow{Name: row.Name, Series: show.SeriesName(key), Cells: cells})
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
			cells[i] = bars{Runs: len(runs), P50NS: collect.Median(p50s), P99NS: collect.Median(p99s), Few: slices.Contains(runs[0].TooFew, "p99")}
			longest = max(longest, cells[i].P99NS)
		}
	}
	for i := range cells {
		cells[i].P50Width, cells[i].P99Width = 100*cells[i].P50NS/longest, 100*cells[i].P99NS/longest
	}
	return cells
}
