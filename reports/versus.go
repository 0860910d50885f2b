package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
)

// versus sets the sides of one scenario next to each other. The first is the reference.
// The page, the terminal and the Markdown summary all draw it from Rows.
type versus struct {
	Title string
	Heads []string

	sides     []side
	contrasts []contrast
	table     compare.Table
}

type versusRow struct {
	Name  string
	Cells []versusCell
}

type versusCell struct {
	Text string
	Few  bool
	// Change and Span are against the reference. Standing is "better" or "worse" if a difference is shown.
	Change, Span string
	Standing     compare.Change
	// Width and Marks place the figure and each run's on the row's scale, in percent.
	Width float64
	Marks []float64
}

func (x Index) versuses() []versus { return mapped(x.groupSides(), newVersus) }

func newVersus(sides []side) versus {
	v := versus{sides: sides, contrasts: sideContrasts(sides)}
	v.table = compare.Timings(mapped(sides, func(s side) []checker.Result { return Results(s.runs) })...)
	v.Heads = labels(len(sides), v.contrasts, func(i int) string { return sides[i].fallbackHead() })
	var names []string
	for _, s := range sides {
		names = appendNew(names, cmp.Or(s.first().Scenario, "histories"))
	}
	v.Title = strings.Join(names, ", ")
	return v
}

// Rows has what the heads leave out, the verdicts, the figures and their caveats.
func (v versus) Rows() (rows []versusRow) {
	text := func(name string, values []string) {
		if slices.ContainsFunc(values, func(value string) bool { return value != "" }) {
			rows = append(rows, versusRow{name, mapped(values, func(value string) versusCell { return versusCell{Text: cmp.Or(value, "–")} })})
		}
	}
	for i, c := range v.contrasts[:min(len(v.contrasts), maxRows)] {
		if i >= maxInLabel || slices.ContainsFunc(c.Values, func(value string) bool { return cut(c.Name+"="+value, maxLabelPart) != c.Name+"="+value }) {
			text(c.Name, c.Values)
		}
	}
	text("runs", mapped(v.sides, side.verdicts))
	for _, m := range v.table {
		rows = append(rows, newVersusRow(m))
	}
	text("caveats", mapped(v.sides, func(s side) string { return caveatsOf(s.counted()) }))
	return rows
}

func newVersusRow(m compare.Row) versusRow {
	row, longest := versusRow{Name: m.Name}, slices.Max(slices.Concat(m.Values...))
	place := func(value float64) float64 { return math.Round(1000*value/cmp.Or(longest, 1)) / 10 }
	for i, values := range m.Values {
		cell := versusCell{Text: "–"}
		if values != nil {
			cell = versusCell{Text: formatOf(m.Unit)(m.Typical(i)), Width: place(m.Typical(i)), Marks: mapped(values[:min(len(values), 50)], place)}
			cell.Few = m.TooFew[i]
		}
		if s, ok := m.Shift(0, i); ok && i > 0 {
			cell.Change, cell.Span = shiftWords(m, s)
			cell.Standing = s.Change
		}
		row.Cells = append(row.Cells, cell)
	}
	return row
}

// verdicts is such as "4 held, 1 violated: stale-read".
func (s side) verdicts() string {
	var parts []string
	var all Run
	counts := map[checker.Verdict]int{}
	for _, r := range s.runs {
		counts[r.Verdict]++
		all.Findings = append(all.Findings, r.Findings...)
	}
	for _, verdict := range []checker.Verdict{checker.Held, checker.Inconclusive, Skipped, checker.Violated} {
		word := string(verdict)
		if counts[verdict] > 0 {
			if verdict == checker.Held && s.first().unchecked() {
				word = measured
			}
			parts = append(parts, fmt.Sprint(counts[verdict], " ", word))
		}
	}
	return strings.Join(parts, ", ") + kinds(all, ": ")
}

// benchmarkCaveats is Run.caveats for several runs.
func benchmarkCaveats(runs []Run) string {
	var names []string
	for _, r := range runs {
		for name := range strings.SplitSeq(r.caveats(), ", ") {
			if name != "" {
				names = appendNew(names, name)
			}
		}
	}
	return strings.Join(names, ", ")
}

// caveatsOf names all that is doubtful about the figures of some runs.
func caveatsOf(runs []Run) string {
	if failed := compare.UnansweredShare(Results(runs)); failed > compare.ManyUnanswered {
		return strings.TrimPrefix(benchmarkCaveats(runs)+", "+share(failed)+" of operations failed", ", ")
	}
	return benchmarkCaveats(runs)
}

func (v versus) counted() []Run { return slices.Concat(mapped(v.sides, side.counted)...) }

// Notices has the first sentence on each kind of caveat. It names its side, unless all runs say the same.
func (v versus) Notices() (texts []string) {
	seen := map[string]bool{}
	for i, s := range v.sides {
		for _, r := range s.counted() {
			for _, c := range cmp.Or(r.Benchmark, new(checker.Benchmark)).Caveats {
				if seen[c.Kind] {
					continue
				}
				if slices.ContainsFunc(v.counted(), func(other Run) bool { return other.Benchmark == nil || !slices.Contains(other.Benchmark.Caveats, c) }) {
					c.Text = v.Heads[i] + ": " + c.Text
				}
				seen[c.Kind], texts = true, append(texts, c.Text)
			}
		}
	}
	return texts
}

// Setup is what the sides share.
func (v versus) Setup() setup {
	runs := mapped(v.sides, side.first)
	s := sharedSetup(runs...)
	for _, f := range []struct {
		name  string
		value func(Run) string
	}{
		{"runtime", func(r Run) string { return r.Runtime }},
		{"software", func(r Run) string { return strings.TrimSpace(r.System + " " + cmp.Or(r.Release, r.Build)) }},
	} {
		if values := slices.Compact(mapped(runs, f.value)); len(values) == 1 && values[0] != "" {
			s.Facts = slices.Insert(s.Facts, 0, fact{f.name, values[0]})
		}
	}
	return s
}
