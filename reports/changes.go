package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
)

// changeList is how each scenario stands on one release or build against another.
type changeList struct {
	// Title is such as "rocksdb 8.11.4 to 11.8.1". It is empty for runs made with --against.
	Title string
	Rows  []changeRow
}

type changeRow struct {
	// Run is that of the side under test.
	Run     Run
	Change  compare.Change
	Summary string
	// bothViolated keeps "same" from being read as "sound".
	bothViolated bool
}

// Standing is for the template.
func (r changeRow) Standing() string { return cmp.Or(string(r.Change), "inconclusive") }

// String is such as "2 worse, 1 better, 29 same (4 violated on both sides)".
func (l changeList) String() string {
	counts, bothViolated := map[compare.Change]int{}, 0
	for _, row := range l.Rows {
		counts[row.Change]++
		if row.Change == compare.Same && row.bothViolated {
			bothViolated++
		}
	}
	text := fmt.Sprintf("%d worse, %d better, %d same", counts[compare.Worse], counts[compare.Better], counts[compare.Same])
	if bothViolated > 0 {
		text += fmt.Sprintf(" (%d violated on both sides)", bothViolated)
	}
	if counts[""] > 0 {
		text += fmt.Sprintf(", %d undecided", counts[""])
	}
	return strings.TrimPrefix(l.Title+": "+text, ": ")
}

// Changed returns the rows that are not the same, worst first.
func (l changeList) Changed() []changeRow {
	rows := slices.DeleteFunc(slices.Clone(l.Rows), func(r changeRow) bool { return r.Change == compare.Same })
	order := []compare.Change{compare.Worse, "", compare.Better}
	slices.SortStableFunc(rows, func(a, b changeRow) int { return slices.Index(order, a.Change) - slices.Index(order, b.Change) })
	return rows
}

// changes lists the runs that were made against another side. If there are none,
// it compares each release with the one before, and a build with the last release.
func (x Index) changes() (lists []changeList) {
	var against changeList
	for _, r := range x.Runs {
		if r.Against != nil {
			against.Rows = append(against.Rows, changeRow{r, r.Change, r.Summary(), r.BothViolated})
		}
	}
	if against.Rows != nil {
		return []changeList{against}
	}
	for _, g := range x.grids() {
		for i := 1; i < len(g.Columns); i++ {
			if list := g.changesAt(i); list.Rows != nil {
				lists = append(lists, list)
			}
		}
	}
	return lists
}

// changesAt compares a column with the one before it.
func (g grid) changesAt(column int) changeList {
	list := changeList{Title: strings.TrimSpace(fmt.Sprintf("%s %s to %s", g.System, g.Columns[column-1], g.Columns[column]))}
	ran := func(runs []Run) bool {
		return slices.ContainsFunc(runs, func(r Run) bool { return r.Verdict != Skipped })
	}
	for _, row := range g.Rows {
		before, after := row.Cells[column-1], row.Cells[column]
		if ran(before) && ran(after) && result.CompareReleases(before[0], after[0]) != 0 {
			o := compare.Findings(Results(after), Results(before), after[0].Race)
			summary := cmp.Or(result.Doubt(o), result.ListDifferences(o.Differences, o.Change))
			list.Rows = append(list.Rows, changeRow{after[0], o.Change, summary, o.BothViolated})
		}
	}
	return list
}

// changeLine sums the lists up, or is empty if there are none.
func changeLine(lists []changeList) string {
	var parts []string
	for _, list := range lists {
		parts = append(parts, list.String())
	}
	return strings.Join(parts, "; ")
}
