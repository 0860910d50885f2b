package sweep

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// pause parts the steps of the traced run, so that each call has one step.
const pause = 4 * time.Millisecond

// tracedCall is a file call, and the step during or after which it was made.
type tracedCall struct {
	cluster.FileCall
	node string
	step int
	// late says that a background thread made the call, after the step had returned.
	late bool
}

// tracing has the nodes whose calls a sweep needs, and says of each whether its power is cut.
type tracing map[string]bool

func (s *sweep) tracing() tracing {
	t := tracing{}
	for _, node := range s.layout.Nodes {
		for _, fault := range s.Faults {
			cuts := fault == powerCut || fault == failAndCut
			if !cuts || s.ownsDisk(node.Name) {
				t[node.Name] = t[node.Name] || cuts
			}
		}
	}
	return t
}

func (t tracing) steps(nodes []history.Node) (steps []scenario.Step) {
	for _, node := range nodes {
		if durable, traced := t[node.Name]; traced {
			steps = append(steps, line("trace", node.Name)[0].With("durable", strconv.FormatBool(durable)))
		}
	}
	return steps
}

// stepLines are the indexes, among a draft's lines, of the pause that follows a step and of the line after that.
type stepLines struct{ pause, after int }

// traced is the scenario with the calls recorded.
func (w writer) traced(t tracing) (d scenario.Draft, starts []stepLines) {
	d = w.draft(t.steps(w.layout.Nodes))
	lines := len(d.Steps)
	for _, s := range w.steps {
		d.Steps = append(append(d.Steps, s), line("sleep", pause.String())...)
		lines += len(w.draft([]scenario.Step{s}).Lines()) + 1
		starts = append(starts, stepLines{pause: lines - 1, after: lines})
	}
	d.Steps = slices.Concat(d.Steps, line("sleep", "0s"), w.catchUp())
	return d, starts
}

// runToEnd runs a draft that has no fault of the sweep's.
func runToEnd(ctx context.Context, runner *cases.Runner, d scenario.Draft) (cases.Trial, error) {
	t, err := runner.Try(ctx, d, cases.Limit)
	switch {
	case err != nil:
		return t, err
	case t.Dropped != nil:
		return t, t.Dropped[0]
	case t.Aborted():
		return t, fmt.Errorf("the scenario does not run to its end without a fault: %s", strings.Join(t.Result.Reasons, " "))
	}
	return t, nil
}

// callsOf visits a trial's traced calls, each with its moment.
func callsOf(t cases.Trial) iter.Seq2[tracedCall, int64] {
	return func(yield func(tracedCall, int64) bool) {
		for i := range t.History.Len() {
			if t.History.Kind(i) != history.FileCall {
				continue
			}
			op := t.History.Op(i)
			if call, _ := nemesis.TracedCall(op); !yield(tracedCall{FileCall: call, node: op.Node}, op.Call) {
				return
			}
		}
	}
}

// listCalls runs the scenario once, and returns the calls of its steps.
func (s *sweep) listCalls(ctx context.Context, runner *cases.Runner) (calls []tracedCall, err error) {
	d, starts := s.traced(s.tracing())
	t, err := runToEnd(ctx, runner, d)
	if err != nil {
		return nil, err
	}
	s.unfaulted = []cases.Trial{t}
	step, began := 0, t.Began
	for call, at := range callsOf(t) {
		// The agent's clock is mapped to ours, so a step is taken to begin in the middle of the pause before it.
		for step < len(starts) && at+int64(pause/2) >= began[starts[step].after] {
			step++
		}
		if step < len(starts) {
			call.step, call.late = step, at > began[starts[step].pause]
			calls = append(calls, call)
		}
	}
	return calls, nil
}

// listFirstCalls returns the calls of the nodes' first start. It fails unless the scenario goes
// as well after a second first start as it did after the real one.
func (s *sweep) listFirstCalls(ctx context.Context, runner *cases.Runner) (calls []tracedCall, err error) {
	d, started := s.tracedFirstStart(s.tracing())
	t, err := runToEnd(ctx, runner, d)
	if err != nil {
		return nil, err
	}
	if brought := s.brought(t); len(brought) > 0 {
		return nil, fmt.Errorf("with no fault but reinstall, %s", brought[0].Message)
	}
	for call, at := range callsOf(t) {
		if call.step = firstStart; at < t.Began[started[call.node]] {
			calls = append(calls, call)
		}
	}
	return calls, nil
}
