package checker

import (
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const backwardRead = "backward-read"

var monotonicCheck = check{
	name:           "monotonic",
	help:           "no node goes back to an older value",
	finds:          []findingKind{{backwardRead, "went back to an older value of %s"}},
	nothingToJudge: "no node read a key again after serving it",
	byKey:          func(c *run, t *checkState) keyJudge { return keyJudge{judge: c.newRetention(t).judgeMonotonic} },
	stage:          afterLostReads,
}

func (c *retention) judgeMonotonic(k *key) {
	c.seen = c.effectTimes(c.seen)
	c.eachRead(func(_ int, r *register.Read, before served) *register.Write {
		if before.read >= 0 {
			c.markAll(&c.judged, r)
		}
		done := c.seen[r.Source]
		if !r.OneSource {
			done = effectTime{c.key.Writes[r.Source].Return, -1}
		}
		if done.at >= before.write.Call {
			return c.key.Earliest(r, before.write.Call)
		}
		g := c.reportRead(c.checkState, backwardRead, r, "")
		if g.newWorst(before.write.Call - done.at) {
			g.example = c.backward(k, r, before, done)
		}
		return nil
	})
}

func (c *retention) backward(k *key, r *register.Read, before served, done effectTime) example {
	earlier, older := &c.key.Reads[before.read], &c.key.Writes[r.Source]
	e := example{
		keys:  []history.Symbol{k.name},
		lines: []line{{op: older.Op}, {op: before.write.Op}, {op: earlier.Op}, {r.Op, c.expected(k, earlier.Value) + ", or newer"}},
		message: fmt.Sprintf("%s served %s, and later went back to the older %s",
			c.nodes[r.Node].label(), c.reading(k, earlier.Value), c.reading(k, r.Value)),
	}
	if older.Return >= before.write.Call {
		e.lines = append(e.lines, line{op: done.op})
	}
	// If the earlier value was written more than once, another read rules out the first time.
	if first := c.key.Earliest(earlier, register.BeforeAll); first != before.write {
		for _, prior := range slices.Backward(c.key.Reads[:before.read]) {
			if prior.Node == r.Node && prior.Return < earlier.Call && prior.Value != earlier.Value {
				e.lines = append(e.lines, line{op: prior.Op}, line{op: c.key.Writes[prior.Source].Op})
				break
			}
		}
	}
	return e
}
