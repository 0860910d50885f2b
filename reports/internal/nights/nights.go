// Package nights groups runs by the night on which they were made. A Grid says how each scenario
// stood on each, and draws the trends.
package nights

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

const (
	// betweenNights is a pause that no single night's runs have.
	betweenNights = 8 * time.Hour
	maxNights     = 31
)

// Group sorts runs by their start, and groups those that were made together. A night ends at a
// long pause, or where a scenario comes again in another folder, as it never does in the shards of one suite.
func Group(runs []result.Run) (nights [][]result.Run) {
	type subject struct{ scenario, variant, release, runtime string }
	var sources map[subject]string
	var last result.Run
	for _, r := range slices.SortedStableFunc(slices.Values(runs), func(a, b result.Run) int { return a.Started.Compare(b.Started) }) {
		of, source := subject{r.Scenario, r.Variant, r.Release, r.Runtime}, filepath.Dir(r.Dir)
		earlier, seen := sources[of]
		apart := seen && earlier != source || r.Started.Sub(last.Started) > betweenNights
		if nights == nil || !r.Night.Equal(last.Night) || r.Night.IsZero() && apart {
			nights, sources = append(nights, nil), map[subject]string{}
		}
		sources[of], last = source, r
		nights[len(nights)-1] = append(nights[len(nights)-1], r)
	}
	return nights
}

// Grid is how each scenario stood on each night.
type Grid struct {
	// Dates name the nights, the oldest first.
	Dates []string
	// Unsteady has the rows that are red now, and then those that were red before. Steady has the rest.
	Unsteady, Steady []nightRow
}

type nightRow struct {
	Name, Column string
	// Cells has one for each night.
	Cells []nightCell
}

type nightCell struct {
	Date string
	// Runs has the worst first. It is empty if the scenario did not run that night.
	Runs []result.Run
	// Change says how the configuration differs from that of the night before, if it does.
	Change string
}

func (c nightCell) red() bool { return len(c.Runs) > 0 && c.Runs[0].Exit != result.ExitOK }

// redSince returns the first night of those that have been red up to the latest, or len(r.Cells).
func (r nightRow) redSince() int {
	since := len(r.Cells)
	if !r.Cells[since-1].red() {
		return since
	}
	for i, c := range slices.Backward(r.Cells) {
		if c.red() {
			since = i
		} else if c.Runs != nil {
			break
		}
	}
	return since
}

// flakes counts the nights that were red alone, with the same configuration green on the nights around
// them, or that had both red and green runs. Red nights in a row are rather a bug that was then fixed.
func (r nightRow) flakes() (flakes, nights int) {
	ran := slices.DeleteFunc(slices.Clone(r.Cells), func(c nightCell) bool { return c.Runs == nil })
	for i, c := range ran {
		mixed := slices.ContainsFunc(c.Runs, func(r result.Run) bool { return r.Exit == result.ExitOK })
		alone := (i == 0 || !ran[i-1].red()) && i+1 < len(ran) && !ran[i+1].red() && ran[i+1].Change == ""
		if c.red() && (mixed || alone) {
			flakes++
		}
	}
	return flakes, len(ran)
}

// State is such as "red since Jan 5, for 3 nights". It is empty for a row that was never red.
func (r nightRow) State() string {
	var parts []string
	switch since := r.redSince(); len(r.Cells) - since {
	case 0:
	case 1:
		parts = append(parts, "newly red")
	default:
		parts = append(parts, fmt.Sprintf("red since %s, for %s", r.Cells[since].Date, show.Plural(len(r.Cells)-since, "night")))
	}
	if since := r.redSince(); since < len(r.Cells) && r.Cells[since].Change != "" {
		parts = append(parts, "on that night it changed to "+show.Cut(r.Cells[since].Change, 80))
	}
	if flakes, nights := r.flakes(); flakes > 0 {
		parts = append(parts, fmt.Sprintf("flaky on %d of %s (%s)", flakes, show.Plural(nights, "night"), show.Share(float64(flakes)/float64(nights))))
	}
	green := ""
	for _, c := range slices.Backward(r.Cells) {
		switch {
		case parts != nil, c.Runs == nil:
		case !c.red():
			green = c.Date
		case green != "":
			return "green again since " + green
		default:
			return "red when it last ran, on " + c.Date
		}
	}
	return strings.Join(parts, "; ")
}

// NewGrid is empty unless the runs and their baseline span several nights. column names what a run tested.
func NewGrid(baseline, runs []result.Run, column func(result.Run) string) (g Grid) {
	all := Group(slices.DeleteFunc(slices.Concat(baseline, runs), func(r result.Run) bool { return r.Started.IsZero() || r.Verdict == result.Skipped }))
	// Two folders side by side are a comparison, and have a table of their own.
	if len(all) < 2 || len(all) == 2 && baseline == nil {
		return g
	}
	all = all[max(0, len(all)-maxNights):]
	g.Dates = datesOf(all)
	var rows []nightRow
	for i, night := range all {
		for _, r := range slices.SortedStableFunc(slices.Values(night), result.WorstRunFirst) {
			r.Difference = "" // a change of configuration stays in its row
			fresh := nightRow{r.Name(), column(r), collect.Map(g.Dates, func(date string) nightCell { return nightCell{Date: date} })}
			row := collect.FindOrAdd(&rows, fresh, func(row nightRow) bool { return row.Name == fresh.Name && row.Column == fresh.Column })
			row.Cells[i].Runs = append(row.Cells[i].Runs, r)
		}
	}
	slices.SortFunc(rows, func(a, b nightRow) int {
		return cmp.Or(a.redSince()-b.redSince(), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Column, b.Column))
	})
	for _, row := range rows {
		row.markChanges()
		if row.State() != "" {
			g.Unsteady = append(g.Unsteady, row)
		} else {
			g.Steady = append(g.Steady, row)
		}
	}
	return g
}

// datesOf gives the time of day too, if two nights would otherwise have one name.
func datesOf(nights [][]result.Run) (dates []string) {
	for _, layout := range []string{"Jan 2", "Jan 2 15:04", "Jan 2 15:04:05"} {
		dates = collect.Map(nights, func(runs []result.Run) string { return runs[0].Started.UTC().Format(layout) })
		if len(slices.Compact(slices.Clone(dates))) == len(dates) {
			break
		}
	}
	return dates
}

func (r nightRow) markChanges() {
	var before []result.Run
	for i, c := range r.Cells {
		if before != nil && c.Runs != nil {
			var changes []string
			for _, differs := range result.ConfigurationContrasts([]result.Run{before[0], c.Runs[0]}) {
				changes = append(changes, differs.Label(1))
			}
			r.Cells[i].Change = strings.Join(changes, ", ")
		}
		if c.Runs != nil {
			before = c.Runs
		}
	}
}

// Headline counts the rows that were red before the latest night. It is empty if there are none.
func (g Grid) Headline() string {
	old := slices.DeleteFunc(slices.Clone(g.Unsteady), func(r nightRow) bool { return r.redSince() >= len(r.Cells)-1 })
	switch len(old) {
	case 0:
		return ""
	case 1:
		return fmt.Sprintf("%s has been red since %s.", old[0].Name, g.Dates[old[0].redSince()])
	}
	return fmt.Sprintf("%d were red before, the first since %s.", len(old), g.Dates[old[0].redSince()])
}
