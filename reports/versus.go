package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/interval"
)

const (
	// settledRuns is the fewest runs of a side that settle a comparison.
	settledRuns = 5
	// settledMargin is narrow enough that a slowdown of 30% is all but sure to show.
	settledMargin = 0.14
	// troubledShare of failed operations makes a side's latencies doubtful, since failing is quick.
	troubledShare = 0.01
)

// versus sets the sides of one scenario next to each other. The first is the reference.
// The page, the terminal and the Markdown summary all draw it from Rows.
type versus struct {
	Title string
	Heads []string

	sides        []side
	contrasts    []contrast
	measurements []measurement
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
	Standing     Change
	// Width and Marks place the figure and each run's on the row's scale, in percent.
	Width float64
	Marks []float64
}

func (x Index) versuses() []versus { return mapped(x.lineups(), newVersus) }

func newVersus(sides []side) versus {
	v := versus{sides: sides, contrasts: sideContrasts(sides), measurements: measureSides(sides)}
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
	for _, m := range v.measurements {
		rows = append(rows, v.row(m))
	}
	text("caveats", mapped(v.sides, func(s side) string { return caveatsOf(s.counted()) }))
	return rows
}

func (v versus) row(m measurement) versusRow {
	row, longest := versusRow{Name: m.name}, slices.Max(slices.Concat(m.sides...))
	place := func(value float64) float64 { return math.Round(1000*value/cmp.Or(longest, 1)) / 10 }
	for i, values := range m.sides {
		cell := versusCell{Text: "–"}
		if values != nil {
			cell = versusCell{Text: m.format(m.typical(i)), Width: place(m.typical(i)), Marks: mapped(values[:min(len(values), 50)], place)}
			cell.Few = m.tooFew != nil && slices.ContainsFunc(v.sides[i].counted(), m.tooFew)
		}
		if s, ok := m.shift(0, i); ok && i > 0 {
			cell.Change, cell.Span = m.words(s)
			cell.Standing = s.change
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
		if word := string(verdict); counts[verdict] > 0 {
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
	troubled := func(l checker.Latency) bool {
		return l.Count >= leastCompared && float64(l.Failed+l.Refused+l.Unknown) > troubledShare*float64(l.Count)
	}
	if slices.ContainsFunc(runs, func(r Run) bool { return slices.ContainsFunc(r.Latency, troubled) }) {
		return strings.TrimPrefix(benchmarkCaveats(runs)+", operations failed", ", ")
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

// Headline names the winners. It always speaks of size and p99, and is empty if nothing was under load.
func (v versus) Headline() string {
	if !slices.ContainsFunc(v.counted(), Run.loaded) {
		return ""
	}
	text := v.winners()
	if caveats := caveatsOf(v.counted()); caveats != "" {
		text += " Caveats: " + caveats + "."
	}
	return text
}

func (v versus) winners() string {
	if slices.ContainsFunc(v.sides, func(s side) bool { return len(s.counted()) < interval.Least }) {
		return fmt.Sprintf("No winner: each side needs %d runs to show one.", interval.Least)
	}
	wins, open := make([][]string, len(v.sides)), []string(nil)
	for _, topic := range topics {
		won, rows := make([][]string, len(v.sides)), 0
		for _, m := range v.measurements {
			if m.topic != topic {
				continue
			}
			if side := m.winner(); side >= 0 {
				won[side] = append(won[side], m.name)
			}
			rows++
		}
		if (topic == topicSize || topic == topicP99) && rows > 0 && len(slices.Concat(won...)) == 0 {
			open = append(open, topic)
		}
		for side, names := range won {
			switch len(names) {
			case 0:
			case rows:
				wins[side] = append(wins[side], topic)
			case 1:
				wins[side] = append(wins[side], names[0])
			default:
				wins[side] = append(wins[side], fmt.Sprintf("%s in %d of %d rows", topic, len(names), rows))
			}
		}
	}
	var sentences []string
	for side, won := range wins {
		if won != nil {
			sentences = append(sentences, v.Heads[side]+" wins on "+english.WordSeries(won, "and")+".")
		}
	}
	if open != nil {
		sentences = append(sentences, "No winner on "+english.WordSeries(open, "or")+".")
	}
	return strings.Join(sentences, " ")
}

// Unsettled reports whether the runs are of several sides under load, and too few or too
// scattered to be sure of showing a slowdown of 30% in p50. A far larger change settles it too.
func (x Index) Unsettled() bool {
	for _, v := range x.versuses() {
		for _, m := range v.measurements {
			for i := 1; i < len(v.sides) && m.topic == topicP50; i++ {
				if s, ok := m.shift(0, i); ok && (len(v.sides[i].runs) < settledRuns || m.logarithmic && s.margin > max(settledMargin, math.Abs(s.estimate)/2)) {
					return true
				}
			}
		}
	}
	return false
}

// Slower has a line for each latency or rate that is shown to be worse than on the side that a run was made against.
func (x Index) Slower() (lines []string) {
	for _, v := range x.versuses() {
		for i, s := range v.sides {
			here := s.first()
			other := slices.IndexFunc(v.sides, func(o side) bool {
				there := o.first()
				return o.other && there.Variant == here.Variant && there.configuredAs(here) && there.Machine == here.Machine &&
					here.Against != nil && there.tested() == here.Against.tested()
			})
			for _, m := range v.measurements {
				if other < 0 || m.topic != topicP50 && m.topic != topicP99 && m.topic != topicRate {
					continue
				}
				if shift, _ := m.shift(other, i); shift.change == ChangeWorse {
					change, span := m.words(shift)
					lines = append(lines, printable(fmt.Sprintf("%s: %s went from %s to %s, %s (%s)",
						here.name(), m.name, m.format(m.typical(other)), m.format(m.typical(i)), change, span)))
				}
			}
		}
	}
	return lines
}
