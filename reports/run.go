// Package reports shows results to people and to other programs.
//
// A Run is one scenario's result, and an Index is several Runs. Exploration, Shrunk
// and Bisection are the results of the commands of those names. A Terminal prints
// any of them, a Page draws one Run with its history, and an Index writes HTML,
// JUnit XML and Markdown. These are views: package compare says how two sides differ,
// and each exit status is given to them.
package reports

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
)

// The exit statuses.
const (
	// ExitOK means that every check held, or that only known bugs appeared.
	ExitOK = 0
	// ExitViolated means a violation that is not known.
	ExitViolated = 1
	// ExitUsage means bad usage or bad input; nothing was started.
	ExitUsage = 2
	// ExitInconclusive means that there is no answer.
	ExitInconclusive = 3
)

// Skipped stands in for the verdict of a scenario that could not run.
const Skipped checker.Verdict = "skipped"

// Run is what result.json holds: a history's judgement, and what that means
// given the bugs that are known.
type Run struct {
	checker.Result
	Exit int `json:"exit"`
	// Stalemate is the version of stalemate that made the result.
	Stalemate string `json:"stalemate"`
	// About is the scenario's own description.
	About   string    `json:"about,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Night is set in a result that was kept. It is the same for all that were kept together.
	Night time.Time `json:"night,omitzero"`
	// Variant tells apart the entries of a suite that run one scenario, and names the values of --vary.
	Variant string `json:"variant,omitempty"`
	// VariantNumber counts the variants of --vary from 1, which is the reference.
	VariantNumber int `json:"variant_number,omitempty"`
	// Configuration and Machine are empty if the run did not record them.
	Configuration *Configuration `json:"configuration,omitempty"`
	Machine       string         `json:"machine,omitempty"`
	// Question is what the suite asks with this run. The answer is yes if it held.
	Question string `json:"question,omitempty"`
	// Upgrade is set if the suite asks whether the step from the other side is safe.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
	// Planted says that the suite expects a violation, and fails without one.
	Planted bool `json:"planted,omitempty"`
	// Reason says why the scenario was skipped.
	Reason string `json:"reason,omitempty"`
	// Missing are the kinds of finding that are known to appear every time, and did not.
	Missing []string `json:"missing,omitempty"`
	// Links lead to the reports of the known bugs that appeared.
	Links []string `json:"links,omitempty"`
	// Command repeats the run.
	Command    string `json:"command,omitempty"`
	DurationNS int64  `json:"duration_ns,omitempty"`
	// Nodes say which release each node ran.
	Nodes []history.Node `json:"nodes,omitempty"`
	// Race says that two runs of the scenario may show different things.
	Race bool `json:"race,omitempty"`

	// Change, Differences and Against are set for a run that was made on two
	// sides. Against is the other side's first result.
	Change      compare.Change       `json:"change,omitempty"`
	Differences []compare.Difference `json:"differences,omitempty"`
	Against     *Run                 `json:"against,omitempty"`
	// BothViolated says that some run of each side was violated.
	BothViolated bool `json:"both_violated,omitempty"`
	// Repeats are the further runs of this side, without their witnesses and series.
	Repeats []Run `json:"repeats,omitempty"`

	// difference is set by tellApart.
	difference string
}

// Results returns the checker's part of each run.
func Results(runs []Run) []checker.Result {
	return mapped(runs, func(r Run) checker.Result { return r.Result })
}

// Worse returns the exit status of two runs together.
func Worse(a, b int) int {
	if a == ExitViolated || b == ExitViolated {
		return ExitViolated
	}
	return max(a, b)
}

// madeBy names this version of stalemate, and any other that made one of the runs.
func madeBy(runs ...Run) string {
	var others []string
	for _, r := range runs {
		if r.Stalemate != "" && r.Stalemate != buildinfo.Version() && !slices.Contains(others, r.Stalemate) {
			others = append(others, r.Stalemate)
		}
	}
	text := "stalemate " + buildinfo.Version()
	if others != nil {
		text += ", from results of " + strings.Join(others, ", ")
	}
	return text
}

// standing sums a run up in a word or two, such as "held", "known bug" or "worse".
func (r Run) standing() string {
	switch {
	case r.Exit == ExitInconclusive:
		return string(checker.Inconclusive)
	case r.Change == compare.Worse, r.Change != "" && r.Exit == ExitOK:
		return string(r.Change)
	case r.Exit == ExitOK && r.Planted:
		return "caught"
	case r.Exit == ExitOK && r.Known:
		return "known bug"
	case r.Verdict == checker.Held && r.unchecked():
		return measured
	}
	return string(r.Verdict)
}

func (r Run) unchecked() bool { return len(r.Checks) > 0 && r.Checks[0].Always && r.Audit == nil }

// measured is the standing of a run that held though no check was asked for.
const measured = "measured"

// tested names the release or build, and the nodes that ran another.
func (r Run) tested() string {
	var others []string
	for _, n := range r.Nodes {
		if n.Release != r.Release {
			others = append(others, n.Name+" on "+cmp.Or(n.Release, "a build"))
		}
	}
	name := cmp.Or(r.Release, r.Build, "no release")
	if others != nil {
		name += " (" + strings.Join(others, ", ") + ")"
	}
	return name
}

// name is the scenario's, with its variant.
func (r Run) name() string {
	if detail := strings.TrimSpace(r.Variant + " " + r.difference); detail != "" {
		return strings.TrimSpace(r.Scenario + " (" + detail + ")")
	}
	return r.Scenario
}
