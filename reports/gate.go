package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/layout"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// Gate is what "stalemate gate" decided, and on what evidence.
type Gate struct {
	Format    int    `json:"format"`
	Stalemate string `json:"stalemate"`
	System    string `json:"system"`
	Release   string `json:"release"`
	Build     string `json:"build,omitempty"`
	Against   string `json:"against,omitempty"`
	Runtime   string `json:"runtime"`
	Seed      int64  `json:"seed"`
	Dir       string `json:"dir"`
	// Exit is that of all Runs together.
	Exit       int   `json:"exit"`
	DurationNS int64 `json:"duration_ns"`

	// Cases counts the scenarios, and the cases of the sweeps and of the search. Failures counts the
	// scenarios and the groups that fail the gate.
	Cases    int64 `json:"cases"`
	Failures int   `json:"failures"`
	// Runs has each scenario's result, one for each sweep and for the search, and one for any other reason not to pass.
	Runs []Run `json:"runs"`
	// Groups are those of the sweeps and of the search.
	Groups []Group `json:"groups"`
	// Promises has a row for each promise, and in it a cell for each fault. It is empty unless the battery ran.
	Promises []PromiseRow `json:"promises,omitempty"`
	// LeftOut names the scenarios and sweeps for which there was no time.
	LeftOut []string `json:"left_out,omitempty"`

	// Coverage is nil if the code was not measured, and Unmeasured then says why.
	Coverage   *Coverage `json:"coverage,omitempty"`
	Unmeasured string    `json:"unmeasured,omitempty"`
	// Builds says how the two sides' code compares. It is empty unless they were compared.
	Builds  Builds            `json:"builds,omitempty"`
	Changed []ChangedFunction `json:"changed,omitzero"`
	// Classes are those that differ between two builds in Java, and Roles those whose jars differ.
	Classes []string `json:"classes,omitempty"`
	Roles   []string `json:"roles,omitempty"`
}

// Coverage is how much of a library's code ran.
type Coverage struct {
	Functions        int `json:"functions"`
	FunctionsReached int `json:"functions_reached"`
	Blocks           int `json:"blocks"`
	BlocksReached    int `json:"blocks_reached"`
}

func (c Coverage) String() string {
	return fmt.Sprintf("%s of %s functions, and %s of %s blocks", show.Count(c.FunctionsReached), show.Count(c.Functions), show.Count(c.BlocksReached), show.Count(c.Blocks))
}

// Builds is how the code of two builds compares.
type Builds string

// The ways in which it can.
const (
	BuildsEqual         Builds = "equal"
	BuildsDiffer        Builds = "differ"
	BuildsOtherCompiler Builds = "other-compiler"
)

// ChangedFunction is a function of the side under test whose code differs from the other side's.
type ChangedFunction struct {
	Function string `json:"function"`
	// Kind is code, template, constants, cold or library. Counted says that it is of the first kind that there is any of.
	Kind          string `json:"kind"`
	Counted       bool   `json:"counted"`
	Reached       bool   `json:"reached"`
	Blocks        int    `json:"blocks"`
	BlocksReached int    `json:"blocks_reached"`
}

// PromiseRow says under which faults one promise held.
type PromiseRow struct {
	Promise string        `json:"promise"`
	Under   []PromiseCell `json:"under"`
}

// PromiseCell is a promise's verdict under one fault, or Skipped.
type PromiseCell struct {
	Fault   string          `json:"fault"`
	Verdict checker.Verdict `json:"verdict"`
}

// Index returns the gate as a page of its runs.
func (g Gate) Index() Index {
	return Index{Title: "gate " + g.System + " on " + g.sides(), Runs: g.Runs, Gate: &g}
}

func (g Gate) sides() string {
	tested := cmp.Or(g.Release, g.Build, "no release")
	if g.Against == "" {
		return tested
	}
	return tested + " against " + g.Against
}

// standing returns a run that stands as the gate does.
func (g Gate) standing() Run {
	r := Run{Exit: g.Exit}
	r.Verdict = checker.Held
	if g.Exit == ExitViolated {
		r.Verdict = checker.Violated
	}
	switch {
	case g.Against == "":
	case g.Exit != ExitOK:
		r.Change = compare.Worse
	case g.improvements() != nil:
		r.Change = compare.Better
	default:
		r.Change = compare.Same
	}
	return r
}

// improvements names the scenarios and groups that are better than on the other side.
func (g Gate) improvements() (names []string) {
	for _, r := range g.Runs {
		if r.Change == compare.Better {
			names = append(names, r.Name())
		}
	}
	for _, group := range g.Groups {
		if group.Change == compare.Better {
			names = append(names, group.Name)
		}
	}
	return names
}

// Headline is the decision, such as "worse: 1 regression, in 41,200 cases".
func (g Gate) Headline() string { return g.standing().Standing() + g.decision() }

func (g Gate) decision() string {
	noun, cases := "new finding", show.Count(int(g.Cases))+strings.TrimPrefix(show.Plural(int(g.Cases), "case"), fmt.Sprint(g.Cases))
	if g.Against != "" {
		noun = "regression"
	}
	if g.Unmeasured != "" {
		cases += "; code not measured"
	}
	if len(g.LeftOut) > 0 {
		cases += fmt.Sprintf("; %d of its scenarios and sweeps not finished", len(g.LeftOut))
	}
	switch g.Exit {
	case ExitOK:
		return fmt.Sprintf(": no %s, in %s", noun, cases)
	case ExitViolated:
		return fmt.Sprintf(": %s, in %s", show.Plural(g.Failures, noun), cases)
	}
	if failing := g.Index().failing(); len(failing) > 0 {
		return fmt.Sprintf(" about %s, after %s", someOf(collect.Map(failing, Run.Name)), cases)
	}
	return ", after " + cases
}

// namesInNote is how many functions a line of text names, and longestName how much of each.
const (
	namesInNote = 5
	longestName = 80
)

// Counted returns the changed functions that the gate is judged by, those that did not run first.
func (g Gate) Counted() (counted []ChangedFunction) {
	for _, reached := range []bool{false, true} {
		for _, f := range g.Changed {
			if f.Counted && f.Reached == reached {
				counted = append(counted, f)
			}
		}
	}
	return counted
}

// Notes are the lines that follow the headline: what ran of the code, and what was left out.
func (g Gate) Notes() (notes []string) {
	switch {
	case g.Unmeasured != "":
		notes = append(notes, "which code ran is not known, since "+g.Unmeasured)
	case g.Builds == BuildsEqual:
		notes = append(notes, "nothing differs between the two builds")
	case g.Builds == BuildsOtherCompiler:
		notes = append(notes, "the builds come from different compilers, so the gate cannot tell which functions changed, and judges without")
	case g.Builds == BuildsDiffer && len(g.Changed) == 0:
		notes = append(notes, "no function differs between the two builds, but their data does")
	case g.Builds == BuildsDiffer:
		notes = append(notes, g.reach())
	}
	if g.Classes != nil {
		names := collect.Map(g.Classes, func(class string) string { return class[strings.LastIndexByte(class, '.')+1:] })
		notes = append(notes, fmt.Sprintf("the jars of %s differ in %s", strings.Join(g.Roles, " and "), someOf(names)))
	}
	if g.Coverage != nil {
		notes = append(notes, "in all, it reached "+g.Coverage.String())
	}
	if better := g.improvements(); better != nil {
		notes = append(notes, "better than the other side in "+someOf(better))
	}
	if len(g.LeftOut) > 0 {
		notes = append(notes, "there was no time for "+someOf(g.LeftOut))
	}
	return notes
}

// reach is such as "ran 47 of 52 changed functions, and 610 of their 1,200 blocks; not run: A, B".
func (g Gate) reach() string {
	counted := g.Counted()
	var notRun []string
	var blocks, reached int
	for _, f := range counted {
		blocks, reached = blocks+f.Blocks, reached+f.BlocksReached
		if !f.Reached {
			notRun = append(notRun, f.Function)
		}
	}
	text := fmt.Sprintf("ran %d of %s, and %s of %s blocks in them", len(counted)-len(notRun), show.Plural(len(counted), "changed function"), show.Count(reached), show.Count(blocks))
	if notRun != nil {
		text += "; not run: " + someOf(notRun)
	}
	return text
}

func someOf(names []string) string {
	text := strings.Join(collect.Map(names[:min(len(names), namesInNote)], func(name string) string { return show.Cut(name, longestName) }), ", ")
	if more := len(names) - namesInNote; more > 0 {
		text += fmt.Sprintf(", and %d more", more)
	}
	return text
}

// Gate writes the decision, and then each thing that it rests on and that needs attention.
func (t Terminal) Gate(g Gate) {
	t.printf("%s%s\n", t.standing(g.standing()), g.decision())
	for _, note := range g.Notes() {
		t.printf("%s\n", note)
	}
	t.printf("\n")
	if len(g.Promises) > 0 {
		t.table(func(t Terminal) {
			for _, cell := range g.Promises[0].Under {
				t.printf("\t%s", cell.Fault)
			}
			for _, row := range g.Promises {
				t.printf("\n  %s", row.Promise)
				for _, cell := range row.Under {
					t.printf("\t%s", string(cell.Verdict))
				}
			}
			t.printf("\n\n")
		})
	}
	for _, group := range g.Groups {
		if group.Fails() {
			t.group(group)
		}
	}
	failing := g.Index().failing()
	// One bug often fails many scenarios, so only the first is written in full.
	if i := slices.IndexFunc(failing, func(r Run) bool { return r.Exit == ExitViolated && r.Operations > 0 }); i >= 0 {
		t.printf("%s\n", failing[i].Dir)
		t.findings(failing[i].Findings)
	}
	t.table(func(t Terminal) {
		for _, r := range failing {
			t.printf("  %s\t%s\t%s\n", t.standing(r), r.Name(), r.Summary())
		}
	})
	if len(failing) > 0 {
		t.printf("\n")
	}
	t.printf("gate %s on %s, %s runtime, seed %d, in %s: %s\n", g.System, g.sides(), g.Runtime, g.Seed, show.Span(g.DurationNS), tally(g.Runs))
	t.printf("  folder  %s\n", g.Dir)
}

func (g Gate) markdown(out *strings.Builder) {
	for _, note := range g.Notes() {
		fmt.Fprintf(out, "- %s\n", escapeMarkdown(note))
	}
	for i, row := range g.Promises {
		if i == 0 {
			faults := collect.Map(row.Under, func(c PromiseCell) string { return c.Fault })
			fmt.Fprintf(out, "\n| promise | %s |\n|---|%s\n", strings.Join(faults, " | "), strings.Repeat("---|", len(faults)))
		}
		verdicts := collect.Map(row.Under, func(c PromiseCell) string { return layout.Signs[string(c.Verdict)] + " " + string(c.Verdict) })
		fmt.Fprintf(out, "| %s | %s |\n", row.Promise, strings.Join(verdicts, " | "))
	}
	out.WriteString("\n")
}

// markdownFunctions lists the changed functions that the gate is judged by.
func (g Gate) markdownFunctions(out *strings.Builder) {
	counted := g.Counted()
	for i, f := range counted[:min(len(counted), maxListed)] {
		if i == 0 {
			out.WriteString("\n| changed function | blocks run |\n|---|---|\n")
		}
		fmt.Fprintf(out, "| %s | %d of %d |\n", escapeMarkdown(f.Function), f.BlocksReached, f.Blocks)
	}
}
