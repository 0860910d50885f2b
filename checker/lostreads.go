package checker

import (
	"fmt"
	"sort"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const lostRead = "lost-read"

var lostReadsCheck = check{
	name:           "lost-reads",
	help:           "no key vanishes from a node that has served it",
	finds:          []findingKind{{lostRead, "lost %s after serving it"}},
	nothingToJudge: "no node read a key again after serving it",
	byKey:          (*run).startLostReads,
	stage:          hidesLostReads,
}

func (c *run) startLostReads(t *checkState) keyJudge {
	r := c.newRetention(t)
	t.porcupine, r.solver = new(Coverage), c.solver(recheckShare)
	if c.Engine == Porcupine {
		r.solver = c.solver(1)
	}
	return keyJudge{judge: r.judgeLost}
}

// servedRead gives a read as the porcupine model of lost reads takes it.
func (c *retention) servedRead(r *register.Read) register.ServedRead {
	if r.Value == register.Absent {
		return register.ServedRead{Call: r.Call, Return: r.Return, Absent: true, Written: c.key.Writes[r.Source].Return}
	}
	return register.ServedRead{Call: r.Call, Return: r.Return, Written: c.key.Earliest(r, register.BeforeAll).Call}
}

func (c *retention) judgeLost(k *key) {
	if k.member != history.Null {
		return
	}
	found := false
	c.eachRead(func(i int, r *register.Read, before served) *register.Write {
		if before.read >= 0 {
			c.markAll(&c.judged, r)
		}
		if r.Value != register.Absent {
			return c.key.Earliest(r, register.BeforeAll)
		}
		if c.key.Writes[r.Source].Return < before.write.Call {
			found = true
			c.reportLost(k, i, before)
		}
		return nil
	})
	c.porcupine.OfKeys++
	c.porcupine.OfOperations += len(c.key.Reads)
	if !found {
		c.recheckLost(k)
	}
	c.judgeFreshAbsences(k)
}

func (c *retention) reportLost(k *key, i int, before served) {
	r, earlier := &c.key.Reads[i], &c.key.Reads[before.read]
	c.hideRead(i)
	c.noteMissing(lostRead, r, register.Allowance{}, register.BeforeAll)
	g := c.reportRead(c.checkState, lostRead, r, c.firstCause(earlier.Op, r.Op))
	if !g.newWorst(-r.Call) {
		return
	}
	pair := []register.ServedRead{c.servedRead(earlier), c.servedRead(r)}
	g.example = example{
		keys:  []history.Symbol{k.name},
		lines: []line{{op: before.write.Op}, {op: earlier.Op}, {op: c.catchUpBetween(earlier, r)}, {r.Op, c.expected(k, earlier.Value)}},
		message: fmt.Sprintf("%s served %s, and later found it absent, with no delete or reopening to explain it",
			c.nodes[r.Node].label(), c.reading(k, earlier.Value)),
		confirm: func(*example) bool { return c.confirmLost(k, c.confirmer().Retains(pair)) },
	}
}

// confirmLost takes porcupine's answer on a lost read's witness.
func (c *retention) confirmLost(k *key, answer register.Answer) bool {
	if answer != register.Illegal {
		c.reportDisagreement(c.name, c.h.Text(k.name))
		return false
	}
	c.porcupine.Witnesses++
	return true
}

// catchUpBetween returns the node's last catch-up between two of its reads, or -1.
func (c *retention) catchUpBetween(earlier, later *register.Read) int32 {
	const reach = 10_000
	for i := later.Op - 1; i > max(earlier.Op, later.Op-reach); i-- {
		if c.nodeOf(c.h.Row(int(i))) == later.Node && c.h.Kind(int(i)) == history.CatchUp {
			return i
		}
	}
	return -1
}

// recheckLost has porcupine go over a key on which nothing was found lost.
func (c *retention) recheckLost(k *key) {
	reads := c.key.Reads
	if c.Engine != Porcupine {
		reads = reads[:min(int64(len(reads)), max(0, c.solver.Steps/stepsPerRecheck))]
		c.solver.Steps -= int64(len(reads))
	}
	type session struct{ node, gap int }
	sessions := map[session][]register.ServedRead{}
	var order []session
	for i := range reads {
		r := &reads[i]
		if l := (session{int(r.Node), c.nodes[r.Node].opens.gap(r)}); l.gap >= 0 && !c.fromThePast(r) {
			if sessions[l] == nil {
				order = append(order, l)
			}
			sessions[l] = append(sessions[l], c.servedRead(r))
		}
	}
	for _, l := range order {
		switch c.solver.Retains(sessions[l]) {
		case register.Illegal:
			c.reportDisagreement(c.name, c.h.Text(k.name))
			return
		case register.Unknown:
			if c.Engine == Porcupine {
				c.outOfBudget(c.checkState, c.solver, k)
			}
			return
		}
	}
	c.porcupine.Operations += len(reads)
	if len(reads) == len(c.key.Reads) {
		c.porcupine.Keys++
	}
}

// judgeFreshAbsences finds keys that vanished before any read served them. A
// fresh read goes past every cache, so it must find each key whose write was
// acknowledged. With the staleness check on, that check reports these reads.
func (c *retention) judgeFreshAbsences(k *key) {
	if c.stateOf(checkStaleness) != nil {
		return
	}
	writes := c.key.Writes
	for i := range c.key.Reads {
		r := &c.key.Reads[i]
		if !r.Fresh || r.Ignored || r.Value != register.Absent {
			continue
		}
		removed := writes[r.Source]
		next := sort.Search(len(writes), func(i int) bool { return writes[i].Call > removed.Return })
		for ; next < len(writes) && writes[next].Call < r.Call; next++ {
			if writes[next].Return < r.Call {
				c.reportFreshAbsence(k, i, writes[next])
				break
			}
		}
	}
}

func (c *retention) reportFreshAbsence(k *key, i int, w register.Write) {
	r := &c.key.Reads[i]
	w.CAS = false // what it required is no part of this proof
	proof := register.History{Writes: []register.Write{register.Initial, w}, Reads: []register.Read{*r}}
	c.hideRead(i)
	c.noteMissing(lostRead, r, register.Allowance{}, register.BeforeAll)
	g := c.reportIn(c.checkState, findingKey{kind: lostRead, node: r.Node}, r.Op)
	c.markAll(&c.judged, r)
	c.markAll(&g.ops, r)
	if !g.newWorst(-r.Call) {
		return
	}
	g.example = example{
		keys:  []history.Symbol{k.name},
		lines: []line{{op: w.Op}, {r.Op, c.expected(k, w.Value)}},
		message: fmt.Sprintf("a fresh read on %s found %s absent, after its write was acknowledged and with no delete to explain it",
			c.nodes[r.Node].label(), c.word(k.name)),
		confirm: func(*example) bool { return c.confirmLost(k, c.confirmer().Decide(proof, register.Allowance{})) },
	}
}
