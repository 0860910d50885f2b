package sweep

import (
	"context"
	"fmt"
	"maps"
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
	// at is the call's moment, by the history's clock.
	at int64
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

// record runs a draft that has no fault of the sweep's.
func record(ctx context.Context, runner *cases.Runner, d scenario.Draft) (t cases.Trial, r recording, err error) {
	t, r.tape, err = runner.Record(ctx, d)
	switch {
	case err != nil:
		return t, r, err
	case t.Dropped != nil:
		return t, r, t.Dropped[0]
	case t.Aborted():
		return t, r, fmt.Errorf("the scenario does not run to its end without a fault: %s", strings.Join(t.Result.Reasons, " "))
	}
	for i := range t.History.Len() {
		if t.History.Kind(i) == history.FileCall {
			op := t.History.Op(i)
			call, _ := nemesis.TracedCall(op)
			r.calls = append(r.calls, tracedCall{FileCall: call, node: op.Node, at: op.Call})
		}
	}
	return t, r, nil
}

// listCalls runs the scenario once, and returns the calls of its steps.
func (s *sweep) listCalls(ctx context.Context, runner *cases.Runner) (calls []tracedCall, err error) {
	d, starts := s.traced(s.tracing())
	t, r, err := record(ctx, runner, d)
	if err != nil {
		return nil, err
	}
	r.between = []int64{t.Began[0]}
	for _, lines := range starts {
		r.between = append(r.between, t.Began[lines.pause])
	}
	s.unfaulted, s.afterStart = []cases.Trial{t}, r
	step := 0
	for _, call := range r.calls {
		// The agent's clock is mapped to ours, so a step is taken to begin in the middle of the pause before it.
		for step < len(starts) && call.at+int64(pause/2) >= t.Began[starts[step].after] {
			step++
		}
		if step < len(starts) {
			call.step, call.late = step, call.at > r.between[step+1]
			calls = append(calls, call)
		}
	}
	return calls, nil
}

// listFirstCalls returns the calls of the nodes' first start. It fails unless the scenario goes
// as well after a second first start as it did after the real one.
func (s *sweep) listFirstCalls(ctx context.Context, runner *cases.Runner) (calls []tracedCall, err error) {
	d, started := s.tracedFirstStart(s.tracing())
	t, r, err := record(ctx, runner, d)
	if err != nil {
		return nil, err
	}
	if brought := s.brought(t); len(brought) > 0 {
		return nil, fmt.Errorf("with no fault but reinstall, %s", brought[0].Message)
	}
	r.beforeStart = map[string]int64{}
	for node, next := range started {
		r.beforeStart[node] = t.Began[next-1]
	}
	r.between = t.Began[slices.Max(slices.Collect(maps.Values(started))):][:s.plainSteps+1]
	s.withStart = r
	for _, call := range r.calls {
		if call.at < t.Began[started[call.node]] {
			call.step = firstStart
			calls = append(calls, call)
		}
	}
	return calls, nil
}
