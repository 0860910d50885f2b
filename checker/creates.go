package checker

import (
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

// requireAbsenceAtCreates finishes the linearizable check on a key that passes
// with its creates taken as puts. A create must also find the key absent.
func (s *staleness) requireAbsenceAtCreates(k *key) {
	isCreate := func(w register.Write) bool { return w.Op >= 0 && s.h.Kind(int(w.Op)) == history.Create }
	if s.kind != notLinearizable || k.member != history.Null || k.written < 2 && s.initial == history.Null {
		return
	}
	h := s.key.History
	if k.appended {
		h = s.existenceWrites(k)
	}
	if !slices.ContainsFunc(h.Writes, isCreate) {
		return
	}
	h.Writes = slices.Clone(h.Writes)
	for i, w := range h.Writes {
		if isCreate(w) {
			h.Writes[i].CAS = true
			s.judged.add(w.Op)
		}
	}
	switch s.decider.Decide(h, s.allowance) {
	case register.Unknown:
		s.outOfBudget(s.checkState, s.decider, k)
	case register.Illegal:
		w := s.decider.Explain(h, s.allowance)
		g := s.violation(s.checkState, s.kind, s.nodeOf(s.h.Row(int(w.Blamed))))
		if g.ops.add(w.Blamed); g.newWorst(0) {
			g.example = s.example(k, w, nil)
		}
	}
}

// existenceWrites returns every write of a key that is appended to, as whether it leaves the key absent.
func (ix *index) existenceWrites(k *key) register.History {
	h := register.History{Writes: []register.Write{register.Initial}}
	for _, at := range k.refs {
		if w, possible := ix.write(at); possible && ix.verbs[at.op].writes() {
			if w.CAS = false; w.Value != register.Absent {
				w.Value = exists
			}
			h.Writes = append(h.Writes, w)
		}
	}
	return h
}
