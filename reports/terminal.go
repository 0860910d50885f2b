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
			args[i] = printable(text)
		}
	}
	fmt.Fprintf(t.Out, format, args...)
}

// colored is text with our own escape codes, which printf leaves as it is.
type colored string

func (t Terminal) standing(r Run) colored {
	word := r.standing()
	if !t.Color {
		return colored(word)
	}
	return colored("\x1b[1;" + colors[word] + "m" + word + "\x1b[0m")
}

var colors = map[string]string{
	"held": "32", "caught": "32", "better": "32", "same": "32", "violated": "31", "worse": "31",
	"known bug": "33", "inconclusive": "35", "skipped": "90", measured: "39",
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
		t.printf("%s: %s: %s\n\n", r.name(), t.standing(r), r.Reason)
		return
	}
	if r.Against != nil {
		t.printf("%s: %s on %s against %s, %s runtime, seed %d\n\n", t.standing(r), r.name(), r.tested(), r.Against.tested(), r.Runtime, r.Seed)
	} else if r.Scenario != "" {
		t.printf("%s on %s, %s runtime, seed %d\n\n", r.name(), r.tested(), r.Runtime, r.Seed)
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
	if caveats := r.caveats(); caveats != "" {
		return outcome(r) + " (" + caveats + ")"
	}
	return outcome(r)
}

func outcome(r Run) string {
	switch r.standing() {
	case measured:
		return ", nothing checked"
	case string(checker.Held):
		if r.NoAudit {
			return ", but " + nothingReadBack
		}
	case string(compare.Worse), string(compare.Better):
		return ": " + r.summary()
	}
	return kinds(r, ": ")
}

// kinds lists what was found, after lead if there is anything.
func kinds(r Run, lead string) string {
	var list []string
	for _, f := range r.Findings {
		kind := kindOf(f)
		if f.Known && r.Exit == ExitViolated && r.Against == nil {
			kind += " (known)"
		}
		list = appendNew(list, kind)
	}
	if list == nil {
		return ""
	}
	return lead + strings.Join(list, ", ")
}

func (t Terminal) details(r Run) {
	for _, c := range r.Checks {
		if !c.Always || c.Verdict != checker.Held {
			t.printf("  check\t%s: %s%s\n", strings.TrimSpace(c.Name+" "+c.Value), string(c.Verdict), coverage(c))
		}
	}
	if r.hasStaleness() {
		t.printf("  staleness\t%s\n", staleness(r))
	}
	if audit := r.audit(); audit != "" {
		t.printf("  audit\t%s\n", audit)
	}
	if excuses := r.excuses(); excuses != "" {
		t.printf("  excused\t%s\n", excuses)
	}
	t.faults(r.Faults)
	for _, l := range r.Latency {
		if l.Count >= 100 {
			t.printf("  latency\t%s on %s: p50 %s, p99 %s, of %d%s\n", l.Op, l.Node, span(l.P50NS), span(l.P99NS), l.Count, latencyNotes(l))
		}
	}
	t.benchmark(r)
	t.damage(r.Damage)
	t.printf("  counted\t%s\n", plural(r.Operations, "operation"))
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
		if pageLink(".", r.Dir) != "" {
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
	t.printf("  against\t%s: %s%s\n", r.Against.tested(), string(r.Against.Verdict), kinds(*r.Against, ": "))
	for _, warning := range r.Against.Warnings {
		if !slices.Contains(r.Warnings, warning) {
			t.printf("  against\twarning: %s\n", warning)
		}
	}
	for _, d := range r.Differences[:min(len(r.Differences), maxDifferencesShown)] {
		t.printf("  %s\t%s\n", cmp.Or(string(d.Change), "unsure"), describeDifference(d))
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
		notes += " at " + rate(l.PerSecond)
	}
	if l.Inside != nil {
		notes += "; p50 inside " + span(l.Inside.P50NS)
	}
	if text := trouble(l); text != "" {
		notes += "; " + text
	}
	return notes
}

func coverage(c checker.CheckResult) string {
	if p := c.Porcupine; p != nil && c.Verdict == checker.Held && p.Operations < p.OfOperations {
		return fmt.Sprintf(" (porcupine checked %d of %d operations again)", p.Operations, p.OfOperations)
	}
	return ""
}

func staleness(r Run) string {
	switch {
	case r.StalenessNS == nil:
		return "no bound would do"
	case r.StalenessAtLeast:
		return "at least " + span(*r.StalenessNS)
	}
	return span(*r.StalenessNS)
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
	x.Runs = tellApart(x.Runs)
	if decisions := x.decisions(); decisions != nil {
		for _, d := range decisions {
			t.decision(d)
		}
		return
	}
	t.table(func(t Terminal) {
		for _, r := range x.Runs {
			t.printf("%s\t%s\t%s\t%s%s\n", r.name(), r.software(), span(r.DurationNS), t.standing(r), summaryDetail(r))
		}
	})
	t.printf("\n%s: %s\n", plural(len(x.Runs), "run"), tally(x.Runs))
	for _, a := range answers(x.Runs) {
		t.printf("%s\n", a.String())
	}
	for _, row := range x.nights().Unsteady {
		t.printf("%s on %s: %s\n", row.Name, row.Column, row.State())
	}
	for _, v := range x.versuses() {
		t.versus(v)
	}
	t.Speed(x)
	for _, list := range x.changes() {
		t.printf("\n")
		t.table(func(t Terminal) {
			for _, row := range list.Changed() {
				t.printf("  %s\t%s\t%s\n", row.Standing(), row.Run.name(), row.Summary)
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

func (r Run) software() string {
	if r.Build != "" {
		return "build"
	}
	return cmp.Or(r.Release, "-")
}

func summaryDetail(r Run) string {
	if outcome(r) == "" && len(r.Reasons) > 0 {
		return firstOf(r.Reasons)
	}
	return detail(r)
}

// firstOf returns the first line of the first reason, after a colon.
func firstOf(reasons []string) string {
	if len(reasons) == 0 {
		return ""
	}
	first, _, _ := strings.Cut(reasons[0], "\n")
	return ": " + first
}
