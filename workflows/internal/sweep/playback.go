package sweep

import (
	"context"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/tape"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// recording is a traced run, from which the cases of power cuts are played back.
type recording struct {
	tape *tape.Tape
	// calls are all that it made, in the order of time for each node.
	calls []tracedCall
	// between has the time before each step, and one after the last. beforeStart has, by node, the time before its first start.
	between     []int64
	beforeStart map[string]int64
}

// playback returns what leads up to a point's power cut, or nil if its case must really take those steps.
func (s *sweep) playback(p place) *tape.Playback {
	r := s.afterStart
	if p.step == firstStart || p.fromFirstStart {
		r = s.withStart
	}
	if p.fault != powerCut || p.step >= s.plainSteps {
		return nil
	}
	switch {
	case p.step == firstStart:
		return r.tape.Until(r.beforeStart[p.node], p.node, p.durable)
	case p.call != "" && !p.late:
		return r.tape.Until(r.between[p.step], p.node, p.durable)
	case p.call != "":
		return r.tape.Until(r.between[p.step+1], p.node, p.durable)
	}
	// An image cannot show that the writes went past the data folder, so a real cut must say that.
	over := r.between[p.step+1]
	if !slices.ContainsFunc(r.calls, func(c tracedCall) bool {
		return c.node == p.node && c.changesDisk() && r.between[0] < c.at && c.at < over
	}) {
		return nil
	}
	next := slices.IndexFunc(r.calls, func(c tracedCall) bool { return c.node == p.node && c.at >= over })
	if next < 0 {
		return r.tape.Until(over, p.node, tape.LastState)
	}
	return r.tape.Until(over, p.node, r.calls[next].Durable)
}

// countPlainSteps counts the steps before the first that is a fault, starts a load or runs beside another.
// Only those make the same calls, in the same order, in every run.
func (w writer) countPlainSteps() int {
	for i, step := range w.steps {
		if !w.isOperation(step) && step.Verb != "sleep" {
			return i
		}
	}
	return len(w.steps)
}

// Shortcut plays a point's case back, if it can. Only a case that runs to its end with nothing
// amiss is taken at its word: a finding or a doubt must come from a run that really took every step.
func (s *sweep) Shortcut(ctx context.Context, runner *cases.Runner, n int64, d scenario.Draft) (cases.Trial, bool) {
	p := s.pointOf(n)
	if p == nil {
		return cases.Trial{}, false
	}
	playback := s.playback(p.place)
	if playback == nil {
		return cases.Trial{}, false
	}
	t, err := runner.Play(ctx, d, playback)
	clean := err == nil && !t.Hung && t.Dropped == nil && !t.Aborted() && len(s.brought(t))+len(doubtsOf(t.Result)) == 0 &&
		!slices.ContainsFunc(t.Result.Faults, func(f checker.Fault) bool { return !f.Landed })
	s.mu.Lock()
	defer s.mu.Unlock()
	p.played = clean
	return t, clean
}
