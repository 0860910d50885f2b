package checker

import (
	"fmt"

	"github.com/stalemate-dev/stalemate/internal/words"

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
		t.judged.add(r.Op)
		if r.Value == earlier.Value {
			c.creditRepeat(earlier, r)
			continue
		}
		if g := c.report(t, unrepeatableRead, r.Op, ""); g.newWorst(-int64(r.Op)) {
			g.example = example{
				keys:  []history.Symbol{k.name},
				lines: []line{{op: earlier.Op}, {r.Op, c.expected(k, earlier.Value)}},
				since: &m.op,
				message: fmt.Sprintf("%s read %s and then %s, both as of one %s", c.nodes[r.Node].label(),
					c.reading(k, earlier.Value), c.reading(k, r.Value), words.Clip(string(c.h.Kind(int(m.op))))),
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
