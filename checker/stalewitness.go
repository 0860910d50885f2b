package checker

import (
	"fmt"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

const noOrder = "no order of these operations allows it"

// example words a witness, once porcupine has confirmed it. The conflict is nil
// if a search found it.
func (s *staleness) example(k *key, w register.Witness, c *register.Conflict) example {
	return example{keys: []history.Symbol{k.name}, confirm: func(e *example) bool {
		switch s.confirmer().Confirm(&w, s.allowance) {
		case register.Legal:
			s.reportDisagreement(s.name, s.h.Text(k.name))
			return false
		case register.Illegal:
			s.porcupine.Witnesses++
		}
		e.lines = witnessLines(w.History)
		note := noOrder
		if s.h.Kind(int(w.Blamed)) == history.Create {
			note = "expected fail"
		} else if w.Newer != nil && (c == nil || !c.Contested) {
			note = s.expected(k, w.Newer.Value)
		}
		e.lines = append(e.lines, line{w.Blamed, note})
		for i := range w.Reads {
			e.lines = append(e.lines, line{op: s.catchUpOf(&w.Reads[i])})
		}
		e.message = s.message(k, w, c)
		if r := blamedRead(w); r != nil && w.Newer != nil && note != noOrder {
			e.missed = new(s.traceMissed(k, w.Newer, r))
			if e.missed.lost {
				e.message = s.lostMessage(k, r, w.Newer)
			}
		}
		return true
	}}
}

func (s *staleness) message(k *key, w register.Witness, c *register.Conflict) string {
	node := s.nodes[s.nodeOf(s.h.Row(int(w.Blamed)))].label()
	r := blamedRead(w)
	var m strings.Builder
	switch {
	case r == nil && s.h.Kind(int(w.Blamed)) == history.Create:
		fmt.Fprintf(&m, "%s created %s, which no order of the operations leaves absent", node, s.word(k.name))
	case r == nil:
		fmt.Fprintf(&m, "a compare-and-set of %s succeeded on %s, which no order of the operations allows", s.word(k.name), node)
		m.WriteString(s.suggestInitial(k, register.Value(s.h.From(int(w.Blamed))), s.ran(s.h.Row(int(w.Blamed)).Call)))
	case c != nil && c.Contested:
		fmt.Fprintf(&m, "%s read %s, and another read shows that the overlapping write came later; both cannot be right",
			node, s.reading(k, r.Value))
	case c == nil && (w.Newer == nil || w.Size() > 3):
		fmt.Fprintf(&m, "%s read %s, which no order of the operations allows", node, s.reading(k, r.Value))
	default:
		overwritten := w.Newer.Return
		if c != nil {
			overwritten = c.Overwritten
		}
		fmt.Fprintf(&m, "%s read %s, %s after it was known to be %s", node, s.reading(k, r.Value),
			words.Duration(max(0, r.Call-overwritten)), s.state(k, w.Newer.Value))
	}
	if r != nil && s.allowance.Bound > 0 && !r.Fresh && !r.Audit {
		fmt.Fprintf(&m, "; the bound is %s", s.check.value)
	}
	if w.Partial {
		m.WriteString(" (the witness could not be cut short enough to show in full)")
	}
	return m.String()
}
