package reports

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/result"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
	"github.com/stalemate-dev/stalemate/reports/internal/upgrade"
	"github.com/stalemate-dev/stalemate/reports/internal/versus"
)

// These limits keep many faults or differences from burying the findings.
const (
	maxFaultsShown      = 8
	maxDifferencesShown = 5
)

// Terminal writes results as text.
type Terminal struct {
	Out   io.Writer
	Color bool
}

func (t Terminal) printf(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = show.Printable(text)
		}
	}
	fmt.Fprintf(t.Out, format, args...)
}

// colored is text with our own escape codes, which printf leaves as it is.
type colored string

func (t Terminal) standing(r Run) colored {
	word := r.Standing()
	if !t.Color {
		return colored(word)
	}
	return colored("\x1b[1;" + colors[word] + "m" + word + "\x1b[0m")
}

var colors = map[string]string{
	"held": "32", "caught": "32", "better": "32", "same": "32", "violated": "31", "worse": "31",
	"known bug": "33", "inconclusive": "35", "skipped": "90", result.Measured: "39",
}

// table runs write with its tabs lined up.
func (t Terminal) table(write func(Terminal)) {
	var lined strings.Builder
	columns := tabwriter.NewWriter(&lined, 0, 0, 2, ' ', 0)
	write(Terminal{Out: columns, Color: t.Color})
	_ = columns.Flush()
	for line := range strings.Lines(lined.String()) {
		fmt.Fprintln(t.Out, strings.TrimRight(line, " \n"))
	}
}

// Run writes one result in full: each finding as a bug report, then the verdict.
func (t Terminal) Run(r Run) {
	if r.Verdict == Skipped {
		t.printf("%s: %s: %s\n\n", r.Name(), t.standing(r), r.Reason)
		return
	}
	if r.Against != nil {
		t.printf("%s: %s on %s against %s, %s runtime, seed %d\n\n", t.standing(r), r.Name(), r.Tested(), r.Against.Tested(), r.Runtime, r.Seed)
	} else if r.Scenario != "" {
		t.printf("%s on %s, %s runtime, seed %d\n\n", r.Name(), r.Tested(), r.Runtime, r.Seed)
	}
	t.findings(r.Findings)
	t.table(func(t Terminal) { t.details(r) })
	t.printf("\n%s%s\n", t.standing(r), detail(r))
	for _, reason := range r.Reasons {
		for line := range strings.SplitSeq(reason, "\n") {
			t.printf("  %s\n", line)
		}
	}
	for _, link := range r.Links {
		t.printf("  %s\n", link)
	}
	t.printf("\n")
}

// detail is what follows a run's standing.
func detail(r Run) string {
	if caveats := r.CaveatNames(); caveats != "" {
		return outcome(r) + " (" + caveats + ")"
	}
	return outcome(r)
}

func outcome(r Run) string {
	switch r.Standing() {
	case result.Measured:
		return ", nothing checked"
	case string(checker.Held):
		if r.NoAudit {
			return ", but " + result.NothingReadBack
		}
	case string(compare.Worse), string(compare.Better):
		return ": " + r.Summary()
	}
	return result.Kinds(r, ": ")
}

func (t Terminal) details(r Run) {
	for _, c := range r.Checks {
		if !c.Always || c.Verdict != checker.Held {
			t.printf("  check\t%s: %s%s\n", strings.TrimSpace(c.Name+" "+c.Value), string(c.Verdict), coverage(c))
		}
	}
	if r.HasStaleness() {
		t.printf("  staleness\t%s\n", result.StalenessLine(r))
	}
	if audit := r.AuditLine(); audit != "" {
		t.printf("  audit\t%s\n", audit)
	}
	if excuses := r.ExcusesLine(); excuses != "" {
		t.printf("  excused\t%s\n", excuses)
	}
	t.faults(r.Faults)
	for _, l := range r.Latency {
		if l.Count >= 100 {
			t.printf("  latency\t%s on %s: p50 %s, p99 %s, of %d%s\n", l.Op, l.Node, show.Span(l.P50NS), show.Span(l.P99NS), l.Count, latencyNotes(l))
		}
	}
	t.benchmark(r)
	t.damage(r.Damage)
	t.printf("  counted\t%s\n", show.Plural(r.Operations, "operation"))
	var counts []string
	for i, c := range r.Counters {
		counts = append(counts, fmt.Sprintf("%s %d", c.Name, c.Value))
		if i+1 == len(r.Counters) || r.Counters[i+1].Node != c.Node {
			t.printf("  counted\t%s %s\n", c.Node, strings.Join(counts, ", "))
			counts = nil
		}
	}
	t.otherSide(r)
	for _, warning := range r.Warnings {
		t.printf("  warning\t%s\n", warning)
	}
	if r.Dir != "" {
		t.printf("  folder\t%s\n", r.Dir)
		if show.PageLink(".", r.Dir) != "" {
			t.printf("  report\t%s\n", filepath.Join(r.Dir, PageFile))
		}
	}
	if r.Command != "" && r.Exit != ExitOK {
		t.printf("  repeat\t%s\n", r.Command)
	}
}

func (t Terminal) otherSide(r Run) {
	if r.Against == nil {
		return
	}
	t.printf("  against\t%s: %s%s\n", r.Against.Tested(), string(r.Against.Verdict), result.Kinds(*r.Against, ": "))
	for _, warning := range r.Against.Warnings {
		if !slices.Contains(r.Warnings, warning) {
			t.printf("  against\twarning: %s\n", warning)
		}
	}
	for _, d := range r.Differences[:min(len(r.Differences), maxDifferencesShown)] {
		t.printf("  %s\t%s\n", cmp.Or(string(d.Change), "unsure"), result.DescribeDifference(d))
		if d.Dir != r.Dir {
			t.printf("  \tsee %s\n", d.Dir)
		}
	}
}

func latencyNotes(l checker.Latency) (notes string) {
	if slices.Contains(l.TooFew, "p99") {
		notes = " (few for a p99)"
	}
	if l.Count >= 1000 && l.PerSecond > 0 {
		notes += " at " + show.Rate(l.PerSecond)
	}
	if l.Inside != nil {
		notes += "; p50 inside " + show.Span(l.Inside.P50NS)
	}
	if text := result.Trouble(l); text != "" {
		notes += "; " + text
	}
	return notes
}

func coverage(c checker.CheckResult) string {
	if p := c.Porcupine; p != nil && c.Verdict == checker.Held && p.Operations < p.OfOperations {
		return fmt.Sprintf(" (porcupine checked %d of %d operations again)", p.Operations, p.OfOperations)
	} else if c.Keeps != "" {
		return " (the strongest level kept is " + c.Keeps + ")"
	}
	return ""
}

func (t Terminal) faults(faults []checker.Fault) {
	hidden := 0
	for i, f := range faults {
		what := strings.Join(strings.Fields(f.Op+" "+f.Node+" "+f.Peer), " ")
		switch {
		case !f.Landed:
			t.printf("  fault\t%s did not land: %s\n", what, f.Error)
		case len(faults) <= maxFaultsShown || i < maxFaultsShown/2:
			t.printf("  fault\t%s: %s\n", what, f.Proof)
		default:
			hidden++
		}
	}
	if hidden > 0 {
		t.printf("  fault\t%d more landed; result.json has their proofs\n", hidden)
	}
}

// Summary writes a line for each run, the totals, and a table for each scenario that ran on
// several sides. It ends with what is slower and what else differs between two sides, since
// the end is what a reader sees first. Of an upgrade it writes only the decision.
func (t Terminal) Summary(x Index) {
	x.Runs = result.TellApart(x.Runs)
	if decisions := x.decisions(); decisions != nil {
		for _, d := range decisions {
			t.decision(d)
		}
		return
	}
	t.table(func(t Terminal) {
		for _, r := range x.Runs {
			t.printf("%s\t%s\t%s\t%s%s\n", r.Name(), r.Software(), show.Span(r.DurationNS), t.standing(r), summaryDetail(r))
		}
	})
	t.printf("\n%s: %s\n", show.Plural(len(x.Runs), "run"), tally(x.Runs))
	for _, a := range upgrade.Answers(x.Runs) {
		t.printf("%s\n", a.String())
	}
	for _, row := range x.nights().Unsteady {
		t.printf("%s on %s: %s\n", row.Name, row.Column, row.State())
	}
	for _, v := range versus.Tables(x.Runs) {
		t.versus(v)
	}
	t.Speed(x)
	for _, list := range x.changes() {
		t.printf("\n")
		t.table(func(t Terminal) {
			for _, row := range list.Changed() {
				t.printf("  %s\t%s\t%s\n", row.Standing(), row.Run.Name(), row.Summary)
			}
		})
		t.printf("%s\n", list.String())
	}
}

// Speed writes how some runs stand against their baseline or the other side, if they have one.
func (t Terminal) Speed(x Index) {
	if x.Comparison != nil {
		t.comparison(*x.Comparison)
	}
}

func (t Terminal) comparison(c Comparison) {
	t.printf("%s\n", c.String())
	for _, r := range c.Regressions {
		t.printf("  %s\n", r.String())
	}
}

// Error writes an error, whose text may quote the user's input.
func (t Terminal) Error(err error) {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		t.printf("%s\n", line)
	}
}

// Wrote names the files that were written.
func (t Terminal) Wrote(files []string) {
	for _, file := range files {
		t.printf("wrote %s\n", file)
	}
}

func summaryDetail(r Run) string {
	if outcome(r) == "" && len(r.Reasons) > 0 {
		return result.FirstOf(r.Reasons)
	}
	return detail(r)
}

func (t Terminal) benchmark(r Run) {
	if r.Benchmark == nil {
		return
	}
	var figures []string
	for _, f := range r.Statistics() {
		figures = append(figures, strings.ToLower(f.Name)+" "+f.Value)
	}
	if figures != nil {
		t.printf("  data\t%s\n", strings.Join(figures, ", "))
	}
	for _, c := range r.Benchmark.Caveats {
		t.printf("  caveat\t%s\n", c.Text)
	}
}

// This file puts into words the damage of a run, and what package compare found.

// damage writes a line on how much went wrong, if anything did.
func (t Terminal) damage(d *checker.Damage) {
	var parts []string
	if d != nil && d.Keys > 0 {
		parts = append(parts, show.Plural(d.Keys, "key")+" lost or read wrongly")
	}
	if d != nil && d.Failed > 0 {
		parts = append(parts, show.Plural(d.Failed, "operation")+" failed")
	}
	if d != nil && d.UnavailableNS > 0 {
		parts = append(parts, show.Span(d.UnavailableNS)+" unavailable")
	}
	if parts != nil {
		t.printf("  damage\t%s\n", strings.Join(parts, ", "))
	}
}
