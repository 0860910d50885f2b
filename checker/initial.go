package checker

import (
	"fmt"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

// setInitial finds the symbol of what every key starts as. A value that the
// history never mentions gets the first symbol past the history's own.
func (ix *index) setInitial(value *string) {
	if value == nil {
		return
	}
	ix.initialText = *value
	for ix.initial = 1; int(ix.initial) < ix.h.Symbols(); ix.initial++ {
		if ix.h.Text(ix.initial) == *value {
			return
		}
	}
}

// startOf returns the write that begins a key. A set of members starts empty.
func (ix *index) startOf(k *key) register.Write {
	w := register.Initial
	if !k.appended && k.member == history.Null {
		w.Value = register.Value(ix.initial)
	}
	return w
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
