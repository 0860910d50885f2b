package register

import (
	"context"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// Answer is what a search made of a history.
type Answer int

// The answers. Unknown means that a budget ran out.
const (
	Unknown Answer = iota
	Legal
	Illegal
)

// What things cost, in steps of the model and in bytes. Porcupine keeps a set
// of one bit per operation for each state that it reaches.
const (
	stepsPerOp         = 8
	bytesPerOp         = 500
	bytesPerState      = 160
	bytesPerStep       = 256 // copying or comparing this much of such a set costs a step
	stepsPerClockCheck = 1 << 12
)

// longestKept is the most events in Solver.lastLegal.
const longestKept = 64

// Solver searches for an order of a key's operations, within a budget.
type Solver struct {
	// Fast lets the direct computation and the sweep answer where they can. Without it, every answer is porcupine's.
	Fast bool
	// Steps is the work that is left, for all searches together.
	Steps int64
	// Memory is the most that one search may hold, in bytes.
	Memory int64
	// Context and Deadline are a backstop.
	Context  context.Context
	Deadline time.Time
	// Exhausted names the budget that last ran out: "time" or "memory".
	Exhausted string

	// segment is the least length worth a search of its own; 0 for the default.
	segment int
	// window is the number of operations in the shortest window; 0 for the default.
	window int
	// lastLegal is the last short timeline that porcupine accepted. The keys of one batch mostly have the same.
	lastLegal timeline
}

// Subject is a History, or a *Key, whose links can spare a search.
type Subject interface {
	linked() (History, *Key)
}

func (h History) linked() (History, *Key) { return h, nil }
func (k *Key) linked() (History, *Key)    { return k.History, k }

// IsDirect reports whether the solver decides a key by Key.Conflicts alone.
func (s *Solver) IsDirect(k *Key) bool { return s.Fast && k != nil && k.Direct }

// Decide says whether a history keeps within the allowance.
func (s *Solver) Decide(subject Subject, p Allowance) Answer {
	h, k := subject.linked()
	answer := Legal
	if s.IsDirect(k) {
		k.Conflicts(p, func(Conflict) { answer = Illegal })
	} else {
		answer, _ = s.search(h, p)
	}
	return answer
}

// search also returns a time near which h fails, or Never if it knows of none.
func (s *Solver) search(h History, p Allowance) (answer Answer, near int64) {
	if !s.spend(int64(h.Size()) + stepsPerOp) {
		return Unknown, Never
	}
	t := prepare(h, p)
	if s.Fast {
		s.within(s.Steps/2, func() { answer, near = s.sweep(t) })
	}
	if answer != Unknown {
		return answer, near
	}
	if slices.Equal(t.events, s.lastLegal.events) && t.initial == s.lastLegal.initial {
		return Legal, Never
	}
	events := slices.Clone(t.events[:min(len(t.events), longestKept+1)]) // a search writes in them
	// One hard key must leave some of the budget for the keys after it.
	s.within(s.Steps-s.Steps/4, func() { answer = s.askPorcupine(t) })
	if answer == Legal && len(events) <= longestKept {
		s.lastLegal = timeline{events: events, initial: t.initial}
	}
	return answer, Never
}

// within lets work spend no more than some of the steps that are left.
func (s *Solver) within(steps int64, work func()) {
	rest := max(0, s.Steps-steps)
	s.Steps -= rest
	work()
	s.Steps += rest
}

// spend takes steps from the budget, and reports whether there were enough.
func (s *Solver) spend(steps int64) bool {
	before := s.Steps
	s.Steps -= steps
	if before/stepsPerClockCheck != s.Steps/stepsPerClockCheck && (s.Context.Err() != nil || time.Now().After(s.Deadline)) {
		s.Steps = -1
	}
	if s.Steps < 0 {
		s.Exhausted = "time"
	}
	return s.Steps >= 0
}

// meteredCheck is porcupine on one model, with a meter. Porcupine has no limit on
// memory, so past the budget every step is refused, and it unwinds.
func meteredCheck[S comparable, I any](s *Solver, ops []porcupine.Operation, init S, hash func(S) uint64, step func(S, I) (S, bool)) Answer {
	held, setBytes := int64(len(ops))*bytesPerOp, int64(len(ops)/8)
	stopped := false
	legal := porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return init },
		Hash: func(state any) uint64 { return hash(state.(S)) * 0x9e3779b97f4a7c15 },
		Equal: func(a, b any) bool {
			if a.(S) != b.(S) {
				return false
			}
			held -= bytesPerState + setBytes // it was reached before, so it is not kept again
			return true
		},
		Step: func(state, input, _ any) (bool, any) {
			if held > s.Memory {
				stopped, s.Exhausted = true, "memory"
			}
			if stopped = stopped || !s.spend(1); stopped {
				return false, nil
			}
			next, ok := step(state.(S), input.(I))
			if !ok {
				return false, nil
			}
			held += bytesPerState + setBytes
			s.spend(1 + setBytes/bytesPerStep)
			if next == state.(S) {
				return true, state
			}
			return true, next
		},
	}, ops)
	switch {
	case legal:
		return Legal
	case stopped:
		return Unknown
	}
	return Illegal
}

// affords reports whether a search over n operations could finish even if it
// never had to go back.
func (s *Solver) affords(n int) bool {
	if int64(n)*(bytesPerOp+bytesPerState+int64(n/8)) > s.Memory {
		s.Exhausted = "memory"
		return false
	}
	return s.spend(int64(n) * stepsPerOp)
}
