package checker

import (
	"fmt"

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
	c.sweep(func(i int, r *register.Read, before served) *register.Write {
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
	g := c.violationBy(c.checkState, lostRead, r.Op, c.firstCause(earlier.Op, r.Op))
	if c.markAll(&g.ops, r); !g.newWorst(-r.Call) {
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
	if c.porcupine.Operations += len(reads); len(reads) == len(c.key.Reads) {
		c.porcupine.Keys++
	}
}
