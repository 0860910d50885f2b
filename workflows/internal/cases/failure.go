package cases

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// The kinds of finding that need more than their name to be told apart, or kept true.
const (
	WrongOutcome = "wrong-outcome"
	DamagedData  = "damaged-data"
	unavailable  = "unavailable"
	Crash        = "crash"
)

// TimedOut is the error of an operation that got no answer.
const TimedOut = testbed.TimedOut

// Try runs a draft for at most limit. It first drops the steps that are not valid.
type Try func(ctx context.Context, d scenario.Draft, limit time.Duration) (Trial, error)

// Trial is one run of a draft.
type Trial struct {
	Draft scenario.Draft
	// Job is the draft as it ran, and Calls has its scripted operations. A stored run has neither.
	Job     *testbed.Job
	Calls   *script.Calls
	History *history.History
	// Recorded is the history as a file would have it.
	Recorded []byte
	Result   checker.Result
	// Took leaves out the cluster's start.
	Took time.Duration
	// TimedOut says that some operation did, and Hung that the run was cut short there.
	TimedOut, Hung bool
	// Dropped says why each step that was left out of Draft was not valid.
	Dropped []error
	// Number is the case's own, in a search that has each case only once. It is otherwise 0.
	Number int64
	// Taken counts the steps that began.
	Taken int
	// Began has the time at which each of the draft's lines first began, or 0.
	Began []int64
	// Reach is what it reached of the code, if that was measured.
	Reach coverage.Reach
	// Worse says of each finding that the other side did not show it. It is nil
	// if the case ran on one side.
	Worse []bool

	stacks string
	// gaps are those of its wave, if it ran in one.
	gaps []time.Duration
}

// Failure is one finding of a trial.
type Failure struct {
	Trial
	Finding checker.Finding
	Symptom Symptom
}

// Symptom is what has to stay the same while a case shrinks.
type Symptom struct {
	Kind, Role string
	// Anomaly is the finding's.
	Anomaly string
	// Worse keeps a new bug from shrinking into one that the other side has too.
	Worse bool
	// The rest are those of an operation that went wrong. Error has no numbers and no paths.
	Verb            string
	Outcome, Expect history.Outcome
	Error           string
}

var particulars = regexp.MustCompile(`"[^"]*"|'[^']*'|\S*[/\d]\S*`)

// Failures returns the trial's, in the order of checker.FindingKinds. That the
// steps of a node which crashed went wrong is no failure of its own.
func (t Trial) Failures() (all []Failure) {
	for i, finding := range t.Result.Findings {
		crashed := func(f checker.Finding) bool { return f.Kind == Crash && f.Node == finding.Node }
		if finding.Kind == WrongOutcome && slices.ContainsFunc(t.Result.Findings, crashed) {
			continue
		}
		f := Failure{Trial: t, Finding: finding, Symptom: Symptom{Kind: finding.Kind, Anomaly: finding.Anomaly, Role: grammar.Role(finding.Node), Worse: t.Worse != nil && t.Worse[i]}}
		if op, ok := f.Last(); ok && (finding.Kind == WrongOutcome || finding.Kind == DamagedData) {
			f.Symptom.Verb, f.Symptom.Outcome, f.Symptom.Expect = string(op.Kind), op.Outcome, op.Expect
			f.Symptom.Error = strings.Join(strings.Fields(particulars.ReplaceAllString(op.Error, "")), " ")
		}
		if finding.Kind == DifferentAnswer {
			f.Symptom.Verb = finding.Signature
		}
		all = append(all, f)
	}
	return all
}

// Pick takes the first finding of the kind that is not known, or else the first. An empty kind is any.
func (t Trial) Pick(kind string) (Failure, bool) {
	failures := slices.DeleteFunc(t.Failures(), func(f Failure) bool { return kind != "" && f.Symptom.Kind != kind })
	if len(failures) == 0 {
		return Failure{}, false
	}
	return failures[max(0, slices.IndexFunc(failures, func(f Failure) bool { return !f.Finding.Known }))], true
}

// Aborted reports whether the run ended before its last step did.
func (t Trial) Aborted() bool {
	for i := t.History.Len() - 1; i >= 0; i-- {
		if t.History.Kind(i) == history.End {
			return false
		}
	}
	return true
}

// Judged reports whether some check that was asked for had something to judge.
func (t Trial) Judged() bool {
	return slices.ContainsFunc(t.Result.Checks, func(c checker.CheckResult) bool { return !c.Always && c.Verdict != checker.Inconclusive })
}

// Has reports whether the trial shows another trial's finding, in each of its steps.
func (t Trial) Has(f checker.Finding) bool {
	var steps []string
	for _, own := range t.Result.Findings {
		steps = append(steps, own.Steps...)
	}
	shown := compare.Suspect{Finding: f, Race: true}.ShownBy(t.Result)
	return shown && !slices.ContainsFunc(f.Steps, func(step string) bool { return !slices.Contains(steps, step) })
}

// Shows returns the trial's failure that has a symptom.
func (t Trial) Shows(s Symptom) (Failure, bool) {
	for _, f := range t.Failures() {
		if f.Symptom == s {
			return f, true
		}
	}
	return Failure{}, false
}

// Last returns the latest operation of the witness.
func (f Failure) Last() (latest history.Op, found bool) {
	at := -1
	for _, id := range f.Finding.Ops {
		if i, ok := f.History.Index(id); ok {
			at = max(at, i)
		}
	}
	if at < 0 {
		return latest, false
	}
	return f.History.Op(at), true
}

// Owners lists the cases, of those that share the run, that took a step of the witness which is not common to all.
func (f Failure) Owners() (numbers []int) {
	lines := f.Draft.Lines()
	for _, id := range f.Finding.Ops {
		row, found := f.History.Index(id)
		if !found || f.History.Row(row).Audit() {
			continue
		}
		call, at := f.History.Row(row).Call, -1
		for i, began := range f.Began {
			if began != 0 && began <= call && (at < 0 || began > f.Began[at]) {
				at = i
			}
		}
		if at >= 0 && lines[at].Case > 0 && !slices.Contains(numbers, lines[at].Case) {
			numbers = append(numbers, lines[at].Case)
		}
	}
	return numbers
}

// CrashedDuring returns the kind of the operation that a crash cut off, or "" if the node was idle.
func (f Failure) CrashedDuring() (kind string) {
	exit, _ := f.History.Index(f.Finding.Op)
	ended := f.History.Row(exit).Call
	for i := range f.History.Len() {
		op := f.History.Op(i)
		switch {
		case op.Node != f.Finding.Node || op.Call > ended:
		case op.Outcome == history.OK && !op.Fault:
			kind = "" // the node outlived whatever was cut off before
		case op.Outcome == history.Unknown && kind == "":
			kind = string(op.Kind)
		}
	}
	return kind
}

// HasMessage reports whether the symptom has the system's own words for what went
// wrong, which tell one bug from another better than a shape does.
func (s Symptom) HasMessage() bool { return s.Error != "" && s.Error != TimedOut }

// Core leaves out the operation that met an error, since one error is often met by several.
func (s Symptom) Core() Symptom {
	if !s.HasMessage() {
		return s
	}
	return Symptom{Kind: WrongOutcome, Role: s.Role, Worse: s.Worse, Error: s.Error}
}

// ExpectsTrouble reports whether the finding is that a step went better than the
// script said it must. Only its author knows which steps make that wrong:
// without the fault, "catch-up expect=fail" succeeds on any system.
func (s Symptom) ExpectsTrouble() bool { return s.Kind == WrongOutcome && s.Expect != history.OK }

// NeedsRecovery reports whether the finding would be no bug if a fault lasted
// longer, or came sooner after another.
func (s Symptom) NeedsRecovery() bool { return s.Kind == unavailable || s.Verb == "await" }

// Hangs reports whether the failure is an operation that outlasted the search's short time-out.
func (f Failure) Hangs() bool { return f.Symptom.Error == TimedOut && f.Hung }
