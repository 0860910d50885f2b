package checker

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker/internal/isolation"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/words"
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

// listIndex is the part of the index that is about transactions.
type listIndex struct {
	// isList is indexed by symbol, and is nil if the history has no transaction.
	isList []bool
	// txnOps has the operation of each transaction that isolation.Analyze is given.
	txnOps []int32
}

func (ix *index) isTxn(i int) bool { return ix.h.Steps(i) != nil }

// noteTxn marks a transaction's keys as lists, and returns its verb.
func (ix *index) noteTxn(steps []history.Access) verb {
	if ix.isList == nil {
		ix.isList = make([]bool, ix.h.Symbols())
	}
	v := listReads
	for _, s := range steps {
		ix.isList[s.Key] = true
		if s.Value != history.Null {
			v = listWrites
		}
	}
	return v
}

// setListsApart takes the gets and appends of lists from the checks of registers. Each counts as a transaction of one step.
func (ix *index) setListsApart() {
	for i := 0; ix.isList != nil && i < len(ix.verbs); i++ {
		if v, isList := &ix.verbs[i], ix.isList[ix.h.Row(i).Key]; isList && *v == gets {
			*v = listReads
		} else if isList && *v == appends {
			*v = listWrites
		}
		if ix.verbs[i] == listReads || ix.verbs[i] == listWrites {
			ix.txnOps = append(ix.txnOps, int32(i))
		}
	}
}

// stepsOf returns those of a transaction, or the one that a get or an append amounts to.
func (ix *index) stepsOf(op int32) []history.Access {
	if steps := ix.h.Steps(int(op)); steps != nil {
		return steps
	}
	r := ix.h.Row(int(op))
	s := history.Access{Key: r.Key}
	if ix.verbs[op] == listWrites {
		s.Value = r.Value
	} else if r.Value != history.Null { // a store may give a list of one as a value
		s.Members = []history.Symbol{r.Value}
	}
	for _, e := range ix.h.Entries(int(op)) {
		s.Members = append(s.Members, e.Value)
	}
	return []history.Access{s}
}

// overwrittenList returns a list that something other than an append may have changed, or Null.
func (ix *index) overwrittenList() history.Symbol {
	for i := range ix.keys {
		if k := &ix.keys[i]; ix.isList[k.name] && k.written > 0 {
			return k.name
		}
	}
	for i, v := range ix.verbs {
		for key := 0; v == rangeDeletes && key < len(ix.isList); key++ {
			if ix.isList[key] && ix.h.Bounds(i).Has(ix.h.Text(history.Symbol(key))) {
				return history.Symbol(key)
			}
		}
	}
	return history.Null
}

// transactions holds the audit's reads to their since, and plain gets to the staleness check, unless that is nil.
func (ix *index) transactions(staleness *checkState) []isolation.Txn {
	lastRevocation := int64(math.MinInt64)
	for _, at := range ix.revokedAt {
		lastRevocation = max(lastRevocation, at)
	}
	txns := make([]isolation.Txn, len(ix.txnOps))
	for i, op := range ix.txnOps {
		r := ix.read(ref{op: op})
		txn := isolation.Txn{Steps: ix.stepsOf(op), Begin: min(r.Call, r.Since), End: r.Return, Final: r.Audit}
		if r.Audit {
			txn.Owes = new(r.Since)
		} else if staleness != nil && ix.kindOf(op) == history.Get {
			txn.Owes = new(staleness.check.allowance.Start(new(r)))
		}
		switch outcome := ix.h.Row(int(op)).Outcome(); {
		case outcome == history.Fail || outcome == history.Refused:
			txn.Outcome = isolation.Aborted
		case outcome == history.Unknown || ix.revoked(op):
			// A crash that may lose what was acknowledged may also lose what was not.
			txn.Revocable = r.Call <= lastRevocation
		case !ix.h.Row(int(op)).Excused(): // a damaged file may have taken any part of a list
			txn.Outcome = isolation.Committed
		}
		txns[i] = txn
	}
	return txns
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

// wrongListExample words an anomaly that one get shows.
func (c *run) wrongListExample(a *isolation.Anomaly) example {
	read, with, member := c.stepAt(a.At), c.stepAt(a.With), c.word(a.Member)
	var why, note string
	switch a.Name {
	case isolation.Unwritten:
		why, note = "but nobody appended "+member, member+" was never written"
	case isolation.Premature:
		why, note = "but "+member+" was appended only later", member+" was not yet written"
	case isolation.Duplicate:
		why, note = "which has "+member+" twice, though it was appended once", "a member twice"
	case isolation.OwnMissing:
		why, note = "which does not end with what its own transaction had appended", "expected its own "+member
	case isolation.Lost:
		why, note = "so the append of "+member+" is lost", "expected to hold "+member
	case isolation.Stale:
		why, note = "without "+member+", whose append was committed long enough before", "expected to hold "+member
	case isolation.G1a:
		why, note = "but the transaction that appended "+member+" did not commit", member+" was aborted"
	case isolation.G1b:
		why, note = fmt.Sprintf("without the %s that was appended after %s in the same transaction", c.word(with.Value), member), "half a transaction"
	default:
		why, note = fmt.Sprintf("but its transaction appended %s only after %s", member, c.word(with.Value)), "out of order"
		if with.Value == history.Null {
			why, note = c.disagreement(read.Members, with.Members), "contradicts the other read"
		}
	}
	op := c.txnOps[a.At.Txn]
	return example{
		keys: []history.Symbol{read.Key}, lines: []line{{op: c.txnOps[a.With.Txn]}, {op, note}},
		message: fmt.Sprintf("%s read %s as %s, %s", c.nodes[c.nodeOf(c.h.Row(int(op)))].label(), c.word(read.Key), c.list(read.Members), why),
	}
}

// disagreement words where two reads of a list part, neither of which begins with the other.
func (ix *index) disagreement(members, others []history.Symbol) string {
	at := 0
	for members[at] == others[at] {
		at++
	}
	return fmt.Sprintf("whose member number %d is %s, but another read has %s there", at+1, ix.word(members[at]), ix.word(others[at]))
}

// list words the end of a list, since that is where reads differ.
func (ix *index) list(members []history.Symbol) string {
	var shown []string
	if more := len(members) - words.MaxListed; more > 0 {
		shown, members = []string{"..."}, members[more:]
	}
	for _, member := range members {
		shown = append(shown, ix.word(member))
	}
	return "[" + strings.Join(shown, ", ") + "]"
}

// describeSteps words what a transaction did, and what its gets found. Of a long one, it shows the given keys.
func (ix *index) describeSteps(op int32, keys []history.Symbol) (did, found string) {
	steps := ix.stepsOf(op)
	if len(steps) > words.MaxListed && keys != nil {
		steps = slices.DeleteFunc(slices.Clone(steps), func(s history.Access) bool { return !slices.Contains(keys, s.Key) })
	}
	var reads []string
	did = words.List(len(steps), func(i int) string {
		s := steps[i]
		if s.Value != history.Null {
			return fmt.Sprintf("append %s %s", ix.word(s.Key), ix.word(s.Value))
		}
		reads = append(reads, ix.word(s.Key)+" = "+ix.list(s.Members))
		return "get " + ix.word(s.Key)
	})
	return did, strings.Join(reads, ", ")
}
