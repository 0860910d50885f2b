// Package versus sets the sides of one scenario next to each other. A Table has their figures, and
// says in sentences which wins and at what price.
package versus

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// Table sets the sides of one scenario next to each other. The first is the reference.
// The page, the terminal and the Markdown summary all draw it from Rows.
type Table struct {
	Title string
	Heads []string

	sides     []side
	contrasts []result.Contrast
	table     compare.Table
}

// Row is one line of a Table, with a cell for each side.
type Row struct {
	Name  string
	Cells []cell
}

type cell struct {
	Text string
	Few  bool
	// Change and Span are against the reference. Standing is "better" or "worse" if a difference is shown.
	Change, Span string
	Standing     compare.Change
	// Width and Marks place the figure and each run's on the row's scale, in percent.
	Width float64
	Marks []float64
}

// Tables has one for each scenario that ran on several sides.
func Tables(runs []result.Run) []Table { return collect.Map(groupSides(runs), newTable) }

// Covers reports whether the table has the timings of a run's scenario.
func (v Table) Covers(r result.Run) bool {
	return familyOf(v.sides[0].first()) == familyOf(r) && slices.ContainsFunc(v.counted(), result.Run.Loaded)
}

func newTable(sides []side) Table {
	v := Table{sides: sides, contrasts: sideContrasts(sides)}
	v.table = compare.Timings(collect.Map(sides, func(s side) []checker.Result { return result.Results(s.runs) })...)
	v.Heads = result.Labels(len(sides), v.contrasts, func(i int) string { return sides[i].fallbackHead() })
	var names []string
	for _, s := range sides {
		names = collect.AppendNew(names, cmp.Or(s.first().Scenario, "histories"))
	}
	v.Title = strings.Join(names, ", ")
	return v
}

// Rows has what the heads leave out, the verdicts, the figures and their caveats.
func (v Table) Rows() (rows []Row) {
	text := func(name string, values []string) {
		if slices.ContainsFunc(values, func(value string) bool { return value != "" }) {
			rows = append(rows, Row{name, collect.Map(values, func(value string) cell { return cell{Text: cmp.Or(value, "–")} })})
		}
	}
	for i, c := range v.contrasts[:min(len(v.contrasts), show.MaxRows)] {
		if i >= result.MaxInLabel || slices.ContainsFunc(c.Values, func(value string) bool { return show.Cut(c.Name+"="+value, result.MaxLabelPart) != c.Name+"="+value }) {
			text(c.Name, c.Values)
		}
	}
	text("runs", collect.Map(v.sides, side.verdicts))
	for _, m := range v.table {
		rows = append(rows, newRow(m))
	}
	text("caveats", collect.Map(v.sides, func(s side) string { return CaveatsOf(s.counted()) }))
	return rows
}

func newRow(m compare.Row) Row {
	row, longest := Row{Name: m.Name}, slices.Max(slices.Concat(m.Values...))
	place := func(value float64) float64 { return math.Round(1000*value/cmp.Or(longest, 1)) / 10 }
	for i, values := range m.Values {
		c := cell{Text: "–"}
		if values != nil {
			c = cell{Text: show.FormatOf(m.Unit)(m.Typical(i)), Width: place(m.Typical(i)), Marks: collect.Map(values[:min(len(values), 50)], place)}
			c.Few = m.TooFew[i]
		}
		if s, ok := m.Shift(0, i); ok && i > 0 {
			c.Change, c.Span = show.ShiftWords(m, s)
			c.Standing = s.Change
		}
		row.Cells = append(row.Cells, c)
	}
	return row
}

// verdicts is such as "4 held, 1 violated: stale-read".
func (s side) verdicts() string {
	var parts []string
	var all result.Run
	counts := map[checker.Verdict]int{}
	for _, r := range s.runs {
		counts[r.Verdict]++
		all.Findings = append(all.Findings, r.Findings...)
	}
	for _, verdict := range []checker.Verdict{checker.Held, checker.Inconclusive, result.Skipped, checker.Violated} {
		word := string(verdict)
		if counts[verdict] > 0 {
			if verdict == checker.Held && s.first().Unchecked() {
				word = result.Measured
			}
			parts = append(parts, fmt.Sprint(counts[verdict], " ", word))
		}
	}
	return strings.Join(parts, ", ") + result.Kinds(all, ": ")
}

// LoadCaveats words why the load of some runs may mislead.
func LoadCaveats(runs []result.Run) string {
	var names []string
	for _, r := range runs {
		for name := range strings.SplitSeq(r.CaveatNames(), ", ") {
			if name != "" {
				names = collect.AppendNew(names, name)
			}
		}
	}
	return strings.Join(names, ", ")
}

// CaveatsOf names all that is doubtful about the figures of some runs.
func CaveatsOf(runs []result.Run) string {
	if failed := compare.UnansweredShare(result.Results(runs)); failed > compare.ManyUnanswered {
		return strings.TrimPrefix(LoadCaveats(runs)+", "+show.Share(failed)+" of operations failed", ", ")
	}
	return LoadCaveats(runs)
}

func (v Table) counted() []result.Run { return slices.Concat(collect.Map(v.sides, side.counted)...) }

// Notices has the first sentence on each kind of caveat. It names its side, unless all runs say the same.
func (v Table) Notices() (texts []string) {
	seen := map[string]bool{}
	for i, s := range v.sides {
		for _, r := range s.counted() {
			for _, c := range cmp.Or(r.Benchmark, new(checker.Benchmark)).Caveats {
				if seen[c.Kind] {
					continue
				}
				if slices.ContainsFunc(v.counted(), func(other result.Run) bool {
					return other.Benchmark == nil || !slices.Contains(other.Benchmark.Caveats, c)
				}) {
					c.Text = v.Heads[i] + ": " + c.Text
				}
				seen[c.Kind], texts = true, append(texts, c.Text)
			}
		}
	}
	return texts
}

// Setup is what the sides share.
func (v Table) Setup() result.Setup {
	runs := collect.Map(v.sides, side.first)
	s := result.SharedSetup(runs...)
	for _, f := range []struct {
		name  string
		value func(result.Run) string
	}{
		{"runtime", func(r result.Run) string { return r.Runtime }},
		{"software", func(r result.Run) string { return strings.TrimSpace(r.System + " " + cmp.Or(r.Release, r.Build)) }},
	} {
		if values := slices.Compact(collect.Map(runs, f.value)); len(values) == 1 && values[0] != "" {
			s.Facts = slices.Insert(s.Facts, 0, show.Fact{Name: f.name, Value: values[0]})
		}
	}
	return s
}
