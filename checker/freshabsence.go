package checker

import (
	"fmt"
	"sort"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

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
	g := c.violation(c.checkState, lostRead, r.Node)
	c.markAll(&c.judged, r)
	if c.markAll(&g.ops, r); !g.newWorst(-r.Call) {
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
