package export

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

// testedReads is how many reads, the last, are compared in a run that held.
const testedReads = 20

// oracle finds what a step should have returned. It puts other answers in the history, and
// keeps those that the checks accept. So a program expects exactly what the scenario does.
type oracle struct {
	judge   rundir.Judge
	history *history.History
	steps   []cluster.TakenStep
}

// testReads gives the last reads of a run that held a test each.
func (o oracle) testReads(ctx context.Context) ([]cluster.TakenStep, error) {
	tested := 0
	for at := len(o.steps) - 1; at >= 0 && tested < testedReads; at-- {
		for _, line := range lines(o.steps[at]) {
			if !isRead(line) {
				continue
			}
			read, err := o.expected(ctx, at, line)
			if err != nil {
				return nil, err
			}
			if read.Allowed != nil {
				o.steps[at].Reads, tested = append(o.steps[at].Reads, read), tested+1
			}
		}
	}
	if tested == 0 {
		return nil, errors.New("it has no finding, and no read to compare")
	}
	return o.steps, nil
}

// testFailure returns the steps up to the one that went wrong, and gives that a test.
func (o oracle) testFailure(ctx context.Context, f cases.Failure) ([]cluster.TakenStep, error) {
	last, _ := f.Last()
	if f.Symptom.Kind == cases.Crash || f.Symptom.Kind == cases.WrongOutcome {
		return o.testOutcome(f, last)
	}
	// The offending operation may be right, and contradict an earlier one of the witness.
	suspects := slices.Concat(f.Finding.Ops, []int64{f.Finding.Op})
	for _, id := range slices.Backward(suspects) {
		at, line, found := o.find(id)
		if !found || line.Outcome != history.OK {
			continue
		}
		step := &o.steps[at]
		if isRead(line) {
			read, err := o.expected(ctx, at, line)
			if err != nil {
				return nil, err
			}
			seenIsAllowed := slices.ContainsFunc(read.Allowed, func(other history.Op) bool { return sameAnswer(line, other) })
			// The history lists a key once even if a scan had it twice.
			if read.Allowed != nil && (!seenIsAllowed || f.Symptom.Kind == "malformed-read") {
				step.Reads = []cluster.ExpectedRead{read}
				return o.steps[:at+1], nil
			}
		} else if line.Kind == history.CAS || line.Kind == history.Create {
			// A compare-and-set or a create that contradicts the steps before it should have failed.
			before, err := o.violations(ctx, at, nil)
			after, failed := o.violations(ctx, at, lines(*step))
			if err = errors.Join(err, failed); err != nil || after > before {
				step.Must = history.Fail
				return o.steps[:at+1], err
			}
		}
	}
	return nil, fmt.Errorf("the %s is not the wrong answer of one step, so there is no expected value", f.Symptom.Kind)
}

// testOutcome tests a step that failed, hung, or was under way when its node died.
func (o oracle) testOutcome(f cases.Failure, wrong history.Op) ([]cluster.TakenStep, error) {
	end := wrong.Call
	if wrong.Kind == await {
		end = *wrong.Return
	}
	steps := slices.DeleteFunc(o.steps, func(s cluster.TakenStep) bool { return s.Line.Call > end })
	if len(steps) == 0 {
		return nil, errors.New("it goes wrong before its first step")
	}
	switch step := &steps[len(steps)-1]; {
	case wrong.Kind == await && wrong.Expect == history.OK:
		step.Reads = []cluster.ExpectedRead{{Seen: step.Line, Allowed: answers(steps, step.Line)[:1]}}
	case wrong.Kind == await:
		return nil, errors.New("it expects an await to fail")
	case f.Symptom.Kind == cases.Crash || wrong.Error == cases.TimedOut:
		step.Within = f.Job.Timeout()
	default:
		step.Must = wrong.Expect
	}
	return steps, nil
}

func lines(s cluster.TakenStep) []history.Op { return slices.Concat([]history.Op{s.Line}, s.Parts) }

func isRead(op history.Op) bool {
	return (op.Kind == history.Get || op.Kind == history.Scan) && op.Outcome == history.OK
}

// find returns the line with an id, and its step.
func (o oracle) find(id int64) (step int, line history.Op, found bool) {
	for at, s := range o.steps {
		for _, line := range lines(s) {
			if line.ID == id {
				return at, line, true
			}
		}
	}
	return 0, line, false
}

// expected returns the answers with which a read adds no violation to those before it.
func (o oracle) expected(ctx context.Context, step int, seen history.Op) (cluster.ExpectedRead, error) {
	read, all := cluster.ExpectedRead{Seen: seen}, lines(o.steps[step])
	earlier := all[:slices.IndexFunc(all, func(line history.Op) bool { return line.ID == seen.ID })]
	before, err := o.violations(ctx, step, earlier)
	if err != nil {
		return read, err
	}
	for _, answer := range answers(o.steps[:step], seen) {
		after, err := o.violations(ctx, step, slices.Concat(earlier, []history.Op{answer}))
		if err != nil {
			return read, err
		}
		if after <= before {
			read.Allowed = append(read.Allowed, answer)
		}
	}
	if read.Allowed != nil && all[0].Expect == history.Any {
		read.Allowed = append(read.Allowed, history.Op{Kind: seen.Kind, Outcome: history.Fail})
	}
	return read, nil
}

// violations counts the offending operations in the steps before one, followed by other lines.
func (o oracle) violations(ctx context.Context, step int, then []history.Op) (count int, err error) {
	var text bytes.Buffer
	out := json.NewEncoder(&text)
	err = out.Encode(o.history.Header)
	for _, s := range o.steps[:step] {
		for _, line := range lines(s) {
			err = errors.Join(err, out.Encode(line))
		}
	}
	for _, line := range then {
		err = errors.Join(err, out.Encode(line))
	}
	if err != nil {
		return 0, err
	}
	run, err := o.judge.Stream(ctx, &text, "a history with another answer")
	for _, f := range run.Findings {
		count += f.Count
	}
	return count, errors.Join(err, context.Cause(ctx))
}
