package checker

import (
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	checkLinearizable = "linearizable"
	notLinearizable   = "not-linearizable"
)

// linearizableCheck is the staleness check with no allowance, and with creates and appends judged too.
var linearizableCheck = check{
	name:           checkLinearizable,
	help:           "each key acts as a single copy",
	finds:          []findingKind{{notLinearizable, "broke linearizability on %s"}},
	nothingToJudge: "no key was both written and read, and no compare-and-set succeeded",
	byKey: func(c *run, t *checkState) keyJudge {
		s := c.newStaleness(t, notLinearizable, register.Allowance{})
		return keyJudge{judge: s.judge, finish: func() {
			s.blameContradictions()
			s.judgeSets()
		}}
	},
}

// requireAbsenceAtCreates finishes the linearizable check on a key that passes
// with its creates taken as puts. A create must also find the key absent.
func (s *staleness) requireAbsenceAtCreates(k *key) {
	isCreate := func(w register.Write) bool { return w.Op >= 0 && s.kindOf(w.Op) == history.Create }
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
		if g := s.reportIn(s.checkState, findingKey{kind: s.kind, node: s.nodeOf(s.h.Row(int(w.Blamed)))}, w.Blamed); g.newWorst(0) {
			g.example = s.example(k, w, nil)
		}
	}
}

// existenceWrites returns every write of a key that is appended to, as whether it leaves the key absent.
func (ix *index) existenceWrites(k *key) register.History {
	h := register.History{Writes: []register.Write{register.Initial}}
	for _, at := range k.refs {
		if w, possible := ix.write(at); possible && ix.verbs[at.op].writes() {
			h.Writes = append(h.Writes, w)
		}
	}
	toExistence(h.Writes)
	return h
}

// judgeSets finishes the linearizable check on keys that are appended to. Each
// member can be in order by itself while reads disagree on which came first.
func (s *staleness) judgeSets() {
	if s.violated {
		return
	}
	for i := range s.keys {
		k := &s.keys[i]
		if !k.appended {
			continue
		}
		ops := s.setOps(k)
		if !slices.ContainsFunc(ops, func(op register.SetOp) bool { return op.Action == register.Lists }) {
			continue
		}
		switch s.decider.DecideSet(ops) {
		case register.Unknown:
			s.outOfBudget(s.checkState, s.decider, k)
		case register.Illegal:
			s.reportSet(k, s.decider.ExplainSet(ops))
		}
	}
}

func (ix *index) setOps(k *key) (ops []register.SetOp) {
	for _, at := range k.refs {
		row := ix.h.Row(int(at.op))
		switch v := ix.verbs[at.op]; {
		case v == gets && ix.listsMembers(row):
			read := ix.read(at)
			op := register.SetOp{Call: read.Call, Return: read.Return, Op: at.op, Action: register.Lists}
			ix.eachMember(at.op, func(_ *key, member ref) { op.Members = append(op.Members, register.Value(member.value)) })
			ops = append(ops, op)
		case v == appends, v.writes() && at.value != history.Null && ix.extended[k.name]:
			if w, possible := ix.write(at); possible {
				ops = append(ops, register.SetOp{Call: w.Call, Return: w.Return, Op: w.Op, Members: []register.Value{w.Value}})
			}
		}
	}
	for _, w := range ix.removals(k.name) {
		ops = append(ops, register.SetOp{Call: w.Call, Return: w.Return, Op: w.Op, Action: register.Clears})
	}
	return ops
}

func (s *staleness) reportSet(k *key, witness []register.SetOp) {
	node := s.nodeOf(s.h.Row(int(witness[0].Op)))
	g := s.report(s.checkState, s.kind, witness[0].Op, "")
	g.atLeast = true
	if !g.newWorst(0) {
		return
	}
	g.example = example{
		keys:    []history.Symbol{k.name},
		lines:   []line{{witness[0].Op, noOrder}},
		message: fmt.Sprintf("%s read members of %s that no order of the appends allows", s.nodes[node].label(), s.word(k.name)),
	}
	for _, op := range witness[1:] {
		g.example.lines = append(g.example.lines, line{op: op.Op})
	}
}
