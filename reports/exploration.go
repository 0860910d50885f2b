package reports

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// Exploration is what "stalemate explore" found on one release.
type Exploration struct {
	Format  int    `json:"format"`
	System  string `json:"system"`
	Release string `json:"release"`
	Build   string `json:"build,omitempty"`
	// Stalemate is the version of stalemate that explored it.
	Stalemate string `json:"stalemate"`
	// Against is the release or build on which the cases were run too, if any.
	Against string          `json:"against,omitempty"`
	Runtime string          `json:"runtime"`
	Seed    int64           `json:"seed"`
	Dir     string          `json:"dir"`
	Verdict checker.Verdict `json:"verdict"`
	// Known says that there are groups, and that each is a known bug.
	Known bool `json:"known"`
	Exit  int  `json:"exit"`

	// Cases counts the generated cases that ran, Judged those that gave a check
	// something to judge, and Failing those that had a finding, but only one for each run.
	Cases   int64 `json:"cases"`
	Judged  int64 `json:"judged"`
	Failing int64 `json:"failing"`
	// Runs counts the histories of those cases, which are fewer where cases share a run, and Operations what is in them.
	Runs       int64 `json:"runs"`
	Operations int64 `json:"operations"`
	// Unshrunk counts the failing cases that are in no group, for lack of time.
	Unshrunk int64 `json:"unshrunk"`
	// Skipped counts the cases that this release or runtime could not run.
	Skipped int64 `json:"skipped"`
	// Uncompared counts the failing cases that the other side did not get through.
	Uncompared int64 `json:"uncompared,omitempty"`
	// DroppedSteps counts the generated steps that were not valid where they stood.
	DroppedSteps int64 `json:"dropped_steps,omitempty"`
	// ShrinkRuns are the runs, beside the cases, that went into shrinking.
	ShrinkRuns     int64   `json:"shrink_runs"`
	CasesPerSecond float64 `json:"cases_per_second"`
	Jobs           int     `json:"jobs"`
	DurationNS     int64   `json:"duration_ns"`

	// Coverage is nil unless the code of the side under test was measured.
	Coverage *Coverage `json:"coverage,omitempty"`
	// Sweep is nil unless the cases were a sweep's.
	Sweep *Sweep `json:"sweep,omitempty"`

	// Tried counts the steps that the cases took, by verb, and Untried names the verbs that have none.
	Tried   map[string]int64 `json:"tried,omitempty"`
	Untried []string         `json:"untried,omitempty"`

	Groups []Group `json:"groups"`
	// Differences are cases that hold on both sides with different answers. They change no exit status.
	Differences []Group `json:"differences,omitempty"`
	// Unconfirmed are failures that did not come back when their case ran again.
	Unconfirmed []Group  `json:"unconfirmed"`
	Reasons     []string `json:"reasons"`
	Warnings    []string `json:"warnings,omitempty"`
	Command     string   `json:"command"`
}

// Case is a shrunk scenario, and what goes wrong in it.
type Case struct {
	// File is the scenario.
	File string `json:"file"`
	// Settings are those under its "cluster:", each as NAME=VALUE.
	Settings []string `json:"settings,omitempty"`
	// Steps are the lines under its "steps:", and Length counts the steps in them.
	Steps   []string        `json:"steps"`
	Length  int             `json:"length"`
	Finding checker.Finding `json:"finding"`
	// Reproduced counts the runs, of Tries made after shrinking, that had the finding.
	Reproduced int `json:"reproduced"`
	Tries      int `json:"tries"`
	// Unfinished says that shrinking was cut short.
	Unfinished bool     `json:"unfinished,omitempty"`
	Upstream   Upstream `json:"upstream,omitzero"`
}

// Odds says how often the case fails.
func (c Case) Odds() string {
	if c.Tries == 0 {
		return "seen once"
	}
	return fmt.Sprintf("reproduced %d of %s", c.Reproduced, show.Plural(c.Tries, "time"))
}

// Group is the failures that are one bug. Its case is the plainest way to that bug.
type Group struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Key is equal for groups that are one, as when several workers found them.
	Key string `json:"key,omitempty"`
	// Shape is what its case needs beyond plain writes, reads and catch-ups.
	Shape []string `json:"shape"`
	// Count is how many cases failed in this way, or in one of Ways.
	Count int `json:"count"`
	Case
	// Cases numbers those of a sweep that failed in this way.
	Cases []int64 `json:"-"`
	// Ways are the other ways to the bug.
	Ways []Group `json:"ways,omitempty"`
	// Unshrunk says that the case is as it was drawn, so Shape is empty and other bugs may be counted with it.
	Unshrunk bool `json:"unshrunk,omitempty"`
	// Site names the innermost functions of a crash.
	Site string `json:"site,omitempty"`
	// EndedBy is the first of the later releases that were tried on which the case holds.
	EndedBy string `json:"ended_by,omitempty"`
	// FoundAfterNS is how long the search had run when it reported the group.
	FoundAfterNS int64 `json:"found_after_ns,omitempty"`
	// History is the file that has the finding's witness.
	History string `json:"history"`
	// Change is worse if the case does clearly more damage than on the other side, better if it
	// does clearly less, and otherwise same or undecided.
	Change compare.Change `json:"change,omitempty"`
	// BothViolated says that the other side has the finding too, even if it is worse here.
	BothViolated bool `json:"both_violated,omitempty"`
	// Unfixed says that --fixes names Scenario.
	Unfixed bool `json:"unfixed,omitempty"`
	// Known says that Scenario, a named one, lists the bug for this release, or
	// that the release of --known-as fails the case too.
	Known    bool   `json:"known"`
	Scenario string `json:"scenario,omitempty"`
	Link     string `json:"link,omitempty"`
}

func (g Group) standing() string {
	switch {
	case g.Unfixed:
		return "not fixed: " + g.Scenario
	case g.Change != "" && g.Scenario != "":
		return string(g.Change) + ", like " + g.Scenario
	case g.Change != "":
		return string(g.Change)
	case g.Known:
		return "known: " + g.Scenario
	case g.Scenario != "":
		return "new, like " + g.Scenario
	}
	return "new"
}

// upstream says whether the system's maintainers have been told, if the bug is plain enough to say.
func (g Group) upstream() string {
	if g.Scenario == "" && (g.Unshrunk || g.Unfinished) {
		return ""
	}
	return cmp.Or(g.Link, NoUpstreamReport)
}

// Fails reports whether the group makes the exit status 1.
func (g Group) Fails() bool {
	return g.Unfixed || g.Change == compare.Worse || g.Change == "" && !g.Known
}

func (g Group) needs() string {
	if g.Unshrunk {
		return "not shrunk"
	}
	return cmp.Or(strings.Join(g.Shape, ", "), "nothing else")
}

// Summary describes the group in one line.
func (g Group) Summary() string {
	needs := " with " + g.needs()
	if g.Unshrunk {
		needs = ", " + g.needs()
	}
	return fmt.Sprintf("%s on %s%s, in %s (%s)", g.Kind, g.Finding.Node, needs, show.Plural(g.Length, "step"), g.standing())
}

// Status sums up the search so far in one line.
func (x Exploration) Status() string {
	groups := x.changes()
	if x.Against == "" {
		groups = fmt.Sprintf("%d new", len(slices.DeleteFunc(slices.Clone(x.Groups), func(g Group) bool { return g.Known })))
	}
	done := show.Plural(int(x.Cases), "case")
	if s := x.Sweep; s != nil {
		done = fmt.Sprintf("%d of %s covered, %d missed", s.Covered, show.Plural(s.Points, "point"), s.Missed)
	}
	return fmt.Sprintf("%s, %.1f a second; %d failing; %s, %s",
		done, x.CasesPerSecond, x.Failing, show.Plural(len(x.Groups), "group"), groups)
}

func (x Exploration) groupsThatAre(change compare.Change) int {
	return len(slices.DeleteFunc(slices.Clone(x.Groups), func(g Group) bool { return g.Change != change }))
}

// changes is such as "1 worse, 2 better, 7 same".
func (x Exploration) changes() string {
	var parts []string
	for _, change := range []compare.Change{compare.Worse, compare.Undecided, compare.Better, compare.Same} {
		if n := x.groupsThatAre(change); n > 0 || change == compare.Worse || change == compare.Same {
			parts = append(parts, fmt.Sprint(n, " ", change))
		}
	}
	return strings.Join(parts, ", ")
}

// tried is such as "put 812, flush 96, kill 3", with the commonest verb first.
func (x Exploration) tried() string {
	verbs := slices.Sorted(maps.Keys(x.Tried))
	slices.SortStableFunc(verbs, func(a, b string) int { return cmp.Compare(x.Tried[b], x.Tried[a]) })
	for i, verb := range verbs {
		verbs[i] = fmt.Sprint(verb, " ", x.Tried[verb])
	}
	return strings.Join(verbs, ", ")
}

func (x Exploration) title() string {
	what := "explore " + x.System
	if x.Sweep != nil {
		what = "sweep " + x.Sweep.Scenario
	}
	what += " on " + cmp.Or(x.Release, x.Build, "no release")
	if x.Against != "" {
		what = fmt.Sprintf("%s: %s against %s", x.changes(), what, x.Against)
	}
	return fmt.Sprintf("%s, %s runtime, seed %d", what, x.Runtime, x.Seed)
}

func (x Exploration) effort() string {
	text := fmt.Sprintf("%s in %s; %d more runs to shrink them; %d left unshrunk, %d skipped",
		x.Status(), show.Span(x.DurationNS), x.ShrinkRuns, x.Unshrunk, x.Skipped)
	if x.Runs > 0 && x.Runs < x.Cases {
		text += "; the cases shared " + show.Plural(int(x.Runs), "run")
	}
	return text
}

// group writes a group's case, and what goes wrong in it.
func (t Terminal) group(g Group) {
	t.printf("%s\n", g.File)
	for _, line := range g.Steps {
		t.printf("  %s\n", line)
	}
	t.finding(g.Finding)
	if g.Site != "" {
		t.printf("  It crashed in %s.\n\n", g.Site)
	}
}

// waysPrinted is how many of a group's other ways a terminal lists.
const waysPrinted = 3

// Exploration writes each new group in full, then a line for every group.
func (t Terminal) Exploration(x Exploration) {
	t.printf("%s\n\n", x.title())
	for _, g := range x.Groups {
		if g.Fails() {
			t.group(g)
		}
	}
	t.table(func(t Terminal) {
		for _, g := range slices.Concat(x.Groups, x.Unconfirmed) {
			t.printf("  %s\t%s\t%s\t%s\t%s\t%s\n", g.Name, show.Plural(g.Length, "step"), show.Plural(g.Count, "case"), g.Odds(), g.standing(), g.upstream())
			for _, w := range g.Ways[:min(len(g.Ways), waysPrinted)] {
				t.printf("    also %s\t%s\t%s\t%s\t\t\n", w.Name, show.Plural(w.Length, "step"), show.Plural(w.Count, "case"), w.Odds())
			}
			if more := len(g.Ways) - waysPrinted; more > 0 {
				t.printf("    and %s on the page\t\t\t\t\t\n", show.Plural(more, "more way"))
			}
		}
	})
	t.printf("\n  %s\n", x.effort())
	if x.Coverage != nil {
		t.printf("  reached  %s\n", x.Coverage.String())
	}
	if len(x.Tried) > 0 {
		t.printf("  tried  %s\n", x.tried())
	}
	for _, d := range x.Differences {
		t.printf("  differs  %s: %s\n", d.Name, d.Finding.Message)
	}
	for _, warning := range x.Warnings {
		t.printf("  warning  %s\n", warning)
	}
	if x.Dir != "" {
		t.printf("  folder  %s\n", x.Dir)
	}
	t.printf("\n%s\n", t.standing(x.run()))
	for _, reason := range x.Reasons {
		t.printf("  %s\n", reason)
	}
}

// run returns a Run with the exploration's verdict, so that both are shown in the same way.
func (x Exploration) run() Run {
	r := Run{Result: checker.Result{Verdict: x.Verdict, Known: x.Known}, Exit: x.Exit, Stalemate: x.Stalemate}
	switch {
	case x.groupsThatAre(compare.Worse) > 0:
		r.Change = compare.Worse
	case x.groupsThatAre(compare.Better) > 0:
		r.Change = compare.Better
	case x.Against != "":
		r.Change = compare.Same
	}
	return r
}
