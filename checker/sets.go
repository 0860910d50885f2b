package checker

import (
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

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
	g := s.violationBy(s.checkState, s.kind, witness[0].Op, "")
	g.ops.add(witness[0].Op)
	if g.atLeast = true; !g.newWorst(0) {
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
