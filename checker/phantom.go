package checker

import (
	"fmt"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const phantomRead = "phantom-read"

// phantomCheck is run by judgeKeys before any other, since it links reads to writes.
var phantomCheck = check{
	name:   phantomRead,
	help:   "no read returns a value that nobody can have written by then",
	finds:  []findingKind{{phantomRead, "returned a value of %s that nobody wrote"}},
	always: true,
}

// judgePhantoms links the loaded key's reads to its writes. It reports those
// that no write explains, and no other check sees them.
func (c *run) judgePhantoms(k *key) {
	c.key.Link(func(r *register.Read) {
		c.lags.raise(r.Op, register.Never)
		if g := c.report(c.phantoms, phantomRead, r.Op, ""); g.newWorst(0) {
			g.example = c.phantom(k, r)
		}
		// No order of any operations explains it.
		if t := c.stateOf(checkLinearizable); t != nil {
			if linear := c.report(t, notLinearizable, r.Op, ""); linear.newWorst(register.Never) {
				linear.example = c.phantom(k, r)
			}
		}
	})
}

func (c *run) phantom(k *key, r *register.Read) example {
	e := example{keys: []history.Symbol{k.name}, lines: []line{{r.Op, "never written"}}}
	why := "no write wrote that"
	for _, at := range k.refs {
		if !c.verbs[at.op].writes() || register.Value(at.value) != r.Value || k.appended {
			continue
		}
		if _, possible := c.write(at); possible {
			why, e.lines[0].note = "it was written only later", "not yet written"
		} else {
			why = "the write of that had no effect, by its outcome"
		}
		e.lines = append(e.lines, line{op: at.op})
		break
	}
	e.message = fmt.Sprintf("%s read %s, but %s", c.nodes[r.Node].label(), c.reading(k, r.Value), why) + c.suggestInitial(k, r.Value, r.Call)
	return e
}

// suggestInitial words a hint if a value was found in a key before any write of
// it was acknowledged. A scenario's keys always start absent.
func (c *run) suggestInitial(k *key, found register.Value, call int64) string {
	if c.Initial != nil || c.h.Header.Scenario != "" || found == register.Absent || k.appended || k.member != history.Null {
		return ""
	}
	for _, at := range k.refs {
		if r := c.h.Row(int(at.op)); c.verbs[at.op].writes() && r.Outcome() == history.OK && c.ran(r.Return) < call {
			return ""
		}
	}
	return fmt.Sprintf("; if every key starts as %[1]s, check with --initial %[1]s", c.word(history.Symbol(found)))
}
