package checker

import (
	"fmt"

	"github.com/stalemate-dev/stalemate/checker/internal/isolation"
	"github.com/stalemate-dev/stalemate/history"
)

// listsCheck is to a list, which is any key that a transaction names, what the other checks that
// are always on are to a register. Its findings are of their kinds.
var listsCheck = check{
	name:           "lists",
	help:           "a list shows only what was appended, once, and the audit finds it whole",
	always:         true,
	unlistedIfIdle: true,
	judge:          (*run).judgeLists,
}

// analyzeLists returns what isolation.Analyze makes of the history, or nil. It makes a check inconclusive if some list cannot be judged.
func (c *run) analyzeLists(t *checkState) *isolation.Report {
	if c.isList == nil {
		return nil
	}
	if key := c.overwrittenList(); key != history.Null {
		t.markInconclusive(fmt.Sprintf("transactions use %s as a list, and another operation overwrites it; give them keys of their own", c.word(key)))
		return nil
	}
	if c.lists == nil {
		c.lists = new(isolation.Analyze(c.transactions(c.stateOf(checkStaleness)), c.h.Symbols()))
	}
	if len(c.lists.Ambiguous) > 0 {
		t.markInconclusive(fmt.Sprintf("one member was appended to %s twice, so no read of it says which append it shows", c.word(c.lists.Ambiguous[0])))
	}
	return c.lists
}

// kindOfAnomaly has the kind of finding for each anomaly that is no matter of isolation.
var kindOfAnomaly = map[isolation.Name]string{
	isolation.Unwritten: phantomRead, isolation.Premature: phantomRead,
	isolation.Duplicate: malformedRead, isolation.OwnMissing: malformedRead,
	isolation.Lost: staleRead, isolation.Stale: staleRead,
}

func (c *run) judgeLists(t *checkState) {
	report := c.analyzeLists(t)
	if report == nil {
		return
	}
	for _, op := range c.txnOps {
		if r := c.h.Row(int(op)); r.Outcome() == history.OK {
			t.judged.add(op)
			c.lags.atLeast = c.lags.atLeast || c.kindOf(op) == history.Get && !r.Audit() // how stale a list was is not measured
		}
	}
	staleness := c.stateOf(checkStaleness)
	for _, i := range report.Owing {
		if op := c.txnOps[i]; staleness != nil && !c.h.Row(int(op)).Audit() {
			staleness.judged.add(op)
		}
	}
	for _, a := range report.Anomalies {
		kind := kindOfAnomaly[a.Name]
		if a.Name == isolation.G1a && c.stateOf(checkIsolation) == nil {
			kind = phantomRead
		}
		if kind == "" {
			continue
		}
		read, by := c.txnOps[a.At.Txn], t
		if kind == staleRead && staleness != nil {
			by = staleness
		}
		g := c.reportAnomaly(by, kind, a, c.h.Row(int(read)).Audit())
		if kind == staleRead {
			g.example.missed = &missedWrite{lastSeen: c.txnOps[a.With.Txn], firstMissed: read, lost: a.Name == isolation.Lost}
		}
	}
}

// reportAnomaly makes one finding of all the examples, on the node of the one that it shows.
func (c *run) reportAnomaly(t *checkState, kind string, a *isolation.Anomaly, audit bool) *violations {
	op := c.txnOps[a.At.Txn]
	g := c.reportIn(t, findingKey{kind, c.nodeOf(c.h.Row(int(op))), string(a.Name), audit}, op)
	for _, at := range a.Offenders {
		g.ops.add(c.txnOps[at.Txn])
		g.keys[c.stepAt(at).Key] = true
	}
	if a.Cycle != nil {
		g.example, g.atLeast = c.cycleExample(a), true
	} else {
		g.example = c.wrongListExample(a)
	}
	return g
}

func (ix *index) stepAt(at isolation.Ref) history.Access {
	return ix.stepsOf(ix.txnOps[at.Txn])[at.Step]
}
