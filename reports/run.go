// Package reports shows results to people and to other programs.
package reports

import (
	"time"

	"github.com/stalemate-dev/stalemate/checker"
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
	// About is the scenario's own description.
	About   string    `json:"about,omitempty"`
	Started time.Time `json:"started,omitzero"`
	// Variant tells apart the entries of a suite that run one scenario.
	Variant string `json:"variant,omitempty"`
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
}

// Worse returns the exit status of two runs together.
func Worse(a, b int) int {
	if a == ExitViolated || b == ExitViolated {
		return ExitViolated
	}
	return max(a, b)
}

// standing sums a run up in a word or two.
func (r Run) standing() string {
	switch {
	case r.Exit == ExitInconclusive:
		return string(checker.Inconclusive)
	case r.Exit == ExitOK && r.Planted:
		return "caught"
	case r.Exit == ExitOK && r.Known:
		return "known bug"
	}
	return string(r.Verdict)
}

// name is the scenario's, with its variant.
func (r Run) name() string {
	if r.Variant == "" {
		return r.Scenario
	}
	return r.Scenario + " (" + r.Variant + ")"
}
