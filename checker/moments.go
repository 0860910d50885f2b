package checker

import (
	"fmt"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const unrepeatableRead = "unrepeatable-read"

var unrepeatableCheck = check{
	name:           unrepeatableRead,
	help:           "reads of one snapshot agree",
	finds:          []findingKind{{unrepeatableRead, "read %s in two ways from one snapshot"}},
	always:         true,
	unlistedIfIdle: true,
	byKey: func(c *run, t *checkState) keyJudge {
		return keyJudge{judge: func(k *key) { c.judgeRepeats(t, k) }, finish: c.requireMoments}
	},
}

// moment is the operation whose state a read shows, and when that state was fixed.
type moment struct {
	op int32
	period
	// past says that the operation began before the read did.
	past bool
}

func (ix *index) findMoments() {
	for i, v := range ix.verbs {
		if v != gets && v != scans || ix.h.AsOf(i) == 0 {
			continue
		}
		at, found := ix.h.Index(ix.h.AsOf(i))
		read := ix.h.Row(i)
		if !found || ix.h.Row(at).Call > read.Return {
			ix.verbs[i], ix.undated = other, append(ix.undated, read.ID)
			continue
		}
		fixed, end := ix.h.Row(at), read.Return
		if fixed.Outcome() != history.Unknown {
			end = min(end, fixed.Return)
		}
		if ix.moments == nil {
			ix.moments = map[int32]moment{}
		}
		ix.moments[int32(i)] = moment{int32(at), period{ix.ran(fixed.Call), ix.ran(end)}, fixed.Call < read.Call}
	}
}

// date moves a read to the moment, so that every check takes it for a read made then.
func (m moment) date(r *register.Read, hasSince bool) {
	if r.Call, r.Return, r.Since = m.from, m.to, min(r.Since, m.to); !hasSince || r.Fresh {
		r.Since = r.Call
	}
}

// fromThePast reports whether a read shows an earlier state than its node's present one.
// The checks that follow a node through time leave such a read to judgeRepeats.
func (ix *index) fromThePast(r *register.Read) bool { return ix.moments[r.Op].past }

func (c *run) requireMoments() {
	if len(c.undated) > 0 {
		c.result.addReason(fmt.Sprintf("The as_of of operation %d names no operation that had begun by its return", c.undated[0]), "")
	}
}

// judgeRepeats compares each read of a key with the first that has the same moment.
func (c *run) judgeRepeats(t *checkState, k *key) {
	if c.moments == nil {
		return
	}
	first := map[int32]*register.Read{}
	for i := range c.key.Reads {
		r := &c.key.Reads[i]
		m, dated := c.moments[r.Op]
		if !dated || r.Ignored {
			continue
		}
		earlier := first[m.op]
		if earlier == nil {
			first[m.op] = r
			continue
		}
		if t.judged.add(r.Op); r.Value == earlier.Value {
			c.creditRepeat(earlier, r)
			continue
		}
		g := c.violationBy(t, unrepeatableRead, r.Op, "")
		if g.ops.add(r.Op); g.newWorst(-int64(r.Op)) {
			g.example = example{
				keys:  []history.Symbol{k.name},
				lines: []line{{op: earlier.Op}, {r.Op, c.expected(k, earlier.Value)}},
				since: &m.op,
				message: fmt.Sprintf("%s read %s and then %s, both as of one %s", c.nodes[r.Node].label(),
					c.reading(k, earlier.Value), c.reading(k, r.Value), clip(string(c.h.Kind(int(m.op))))),
			}
		}
	}
}

// creditRepeat counts two reads that agree as evidence for the checks that would have compared them.
func (c *run) creditRepeat(earlier, r *register.Read) {
	credit := func(name string, tested bool) {
		if t := c.stateOf(name); t != nil && tested {
			t.judged.add(r.Op)
		}
	}
	credit(lostReadsCheck.name, r.Value != register.Absent)
	credit(monotonicCheck.name, r.Value != register.Absent)
	credit(viewsAgreeCheck.name, c.verbs[r.Op] != c.verbs[earlier.Op])
}
