package generate

import (
	"slices"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// Trigger is what a shrunk case does up to its last ingredient, which is taken
// to be the step that does the harm. A steered case leaves that step out where
// the same has led up to it, and is free to take it anywhere else. If the case
// needs options, it is enough to leave one of those out.
type Trigger struct {
	// Costly says that its bug takes long to show, so that fewer cases should reach it.
	Costly bool
	// Role, unless empty, is one that a case must have to reach the bug. Other cases keep its options.
	Role    string
	steps   sequence
	options []string
}

type sequence []string

// The symbols of writes. Any other step's is its ingredient, or its verb.
const (
	writesKey   = "write the key"
	writesOther = "write another"
)

// NewTrigger takes a shrunk case and the key of its finding.
func NewTrigger(g grammar.Grammar, d scenario.Draft, key string) (t Trigger) {
	for _, s := range g.Free(d) {
		t.options = append(t.options, "cluster."+s.String())
	}
	if d.Concurrent() || t.options != nil {
		return t // a race seldom goes wrong as it is
	}
	var steps sequence
	for _, s := range d.Lines() {
		if steps = slices.Compact(append(steps, symbols(g, s, key)...)); g.Ingredient(s) != "" && len(steps) > 1 {
			t.steps = slices.Clone(steps)
		}
	}
	return t
}

// OptionsIn reports whether the trigger needs options, and a case has them all.
func (t Trigger) OptionsIn(g grammar.Grammar, d scenario.Draft) bool {
	has := NewTrigger(g, d, "").options
	return t.options != nil && !slices.ContainsFunc(t.options, func(o string) bool { return !slices.Contains(has, o) })
}

// completedBy reports whether one more option gives a case all of the trigger's.
func (t Trigger) completedBy(option string, has map[string]bool) bool {
	return slices.Contains(t.options, option) && !slices.ContainsFunc(t.options, func(o string) bool { return o != option && !has[o] })
}

func symbols(g grammar.Grammar, s scenario.Step, key string) []string {
	keys := g.Keys(s)
	switch ingredient := g.Ingredient(s); {
	case ingredient != "":
		return []string{ingredient}
	case s.Verb == string(history.CatchUp):
		return []string{s.Verb}
	case g.Reads(s), keys == nil:
		return nil
	case slices.Contains(keys, key):
		return []string{writesKey}
	}
	return []string{writesOther}
}

// completedByStep reports whether next completes the trigger, for any key.
func (t sequence) completedByStep(g grammar.Grammar, before []scenario.Step, next scenario.Step) bool {
	if t == nil || t.symbol(g, next, "") != t[len(t)-1] {
		return false
	}
	lines, keys := scenario.Draft{Steps: before}.Lines(), []string{""}
	// A shared run has hundreds of lines and keys. A line has one symbol for all the keys that it does not name.
	keysOf, others := make([][]string, len(lines)), make([]string, len(lines))
	for i, s := range lines {
		keysOf[i], others[i] = g.Keys(s), t.symbol(g, s, "")
		keys = append(keys, keysOf[i]...)
	}
	slices.Sort(keys)
	return slices.ContainsFunc(slices.Compact(keys), func(key string) bool {
		// Going backwards, pass over repeats and the steps that the trigger lacks.
		at := len(t) - 1
		for i, s := range slices.Backward(lines) {
			symbol := others[i]
			if slices.Contains(keysOf[i], key) {
				symbol = t.symbol(g, s, key)
			}
			if symbol == t[at-1] {
				at--
			} else if symbol != "" && symbol != t[at] && symbol != writesOther {
				return false
			}
			if at == 0 {
				return true
			}
		}
		return false
	})
}

// symbol returns what a step, or a plainer form of it, is in the trigger, or "".
func (t sequence) symbol(g grammar.Grammar, s scenario.Step, key string) string {
	for more := true; more && s.Verb != ""; s, more = g.Rewrite(s, false) {
		if own := symbols(g, s, key); own != nil && slices.Contains(t, own[0]) {
			return own[0]
		}
	}
	return ""
}
