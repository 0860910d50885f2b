// Package grammar says what can be told of a system's steps without running
// them: which are routine and which are a bug's ingredients, and which plainer
// step may do for another. The Shape of a shrunk case tells one bug from another.
package grammar

import (
	"slices"
	"strings"
	"unicode"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
)

// The ingredients of a case that needs a race, of one in which a put will not
// do for a delete, and of one that sets a value's size.
const (
	LargeValues = "large values"
	Together    = "together"
	Deletes     = "delete"
)

// Grammar is what can be told of one system's steps without running them.
type Grammar struct {
	Verbs    script.Verbs
	Rewrites []cluster.Rewrite
	// Unasked are the steps that the system also takes by itself, as large values make it.
	Unasked []scenario.Step
	// Pinned are the paths of settings that are neither ingredients nor removed.
	Pinned []string
	// Paths and Hastening are cluster.Space's.
	Paths, Hastening []string
	kindOfKey        func(key string) string
}

// New pins what the space does, and the fields that --set has overridden.
func New(verbs script.Verbs, space cluster.Space, overrides []string) Grammar {
	g := Grammar{Verbs: verbs, Rewrites: space.Rewrites, Pinned: slices.Clone(space.Fixed), Paths: space.Paths, Hastening: space.Hastening, kindOfKey: space.KindOfKey}
	for _, text := range space.Unasked {
		if s, err := scenario.ParseStep(text); err == nil {
			g.Unasked = append(g.Unasked, s)
		}
	}
	for _, setting := range space.Counts {
		g.Pinned = append(g.Pinned, "cluster."+setting)
	}
	for _, override := range overrides {
		path, _, _ := strings.Cut(override, "=")
		g.Pinned = append(g.Pinned, path)
	}
	return g
}

// Role returns the role of a node, whose name is the role and perhaps a number.
func Role(node string) string {
	if rest := strings.TrimRightFunc(node, unicode.IsDigit); rest != node {
		return strings.TrimSuffix(rest, "-")
	}
	return node
}

// Node returns the node that a line is for, if any.
func (g Grammar) Node(s scenario.Step) string {
	if v, _ := g.Verbs.Find(s.Verb); len(s.Args) == 0 || v.Sort == script.Control {
		return ""
	}
	return s.Args[0]
}

// Verb looks up an operation.
func (g Grammar) Verb(name string) (cluster.Verb, bool) {
	if v, _ := g.Verbs.Find(name); v.Sort == script.Operation {
		return v.Verb, true
	}
	return cluster.Verb{}, false
}

// Fault reports whether a line injects or undoes a fault.
func (g Grammar) Fault(s scenario.Step) bool {
	v, _ := g.Verbs.Find(s.Verb)
	return v.Sort == script.Fault || v.Sort == script.Undo
}

// Shared reports whether a line acts on the whole cluster, or waits.
func (g Grammar) Shared(s scenario.Step) bool {
	v, _ := g.Verbs.Find(s.Verb)
	return v.Shared
}

// undoes returns the fault that a line ends, if any.
func (g Grammar) undoes(s scenario.Step) string {
	v, _ := g.Verbs.Find(s.Verb)
	return v.Undoes
}

// Resolved returns a draft with each line as its verb reads it, so that lines can be compared.
func (g Grammar) Resolved(d scenario.Draft) scenario.Draft {
	return d.Edit(func(_ int, s scenario.Step) []scenario.Step {
		_, s, _ = g.Verbs.Resolve(s)
		return []scenario.Step{s}
	})
}

// Reads reports whether a line only reads.
func (g Grammar) Reads(s scenario.Step) bool {
	v, _ := g.Verb(s.Verb)
	return v.ReadOnly || slices.Contains([]history.Kind{history.Get, history.Scan, "await"}, history.Kind(s.Verb))
}

// Keys returns the keys that a line names.
func (g Grammar) Keys(s scenario.Step) (keys []string) {
	v, _ := g.Verb(s.Verb)
	switch v.Operands {
	case cluster.Key, cluster.KeyValue, cluster.Keys:
		return s.Args[1:]
	case cluster.Items:
		for _, item := range s.Args[1:] {
			keys = append(keys, strings.TrimPrefix(item, "-"))
		}
	case cluster.Steps:
		for _, step := range s.Args[1:] {
			keys = append(keys, strings.TrimPrefix(step, "+"))
		}
	}
	return keys
}

// KindOf returns the kind of a key, or "" if there is no key or the system has only one kind.
func (g Grammar) KindOf(key string) string {
	if g.kindOfKey == nil || key == "" {
		return ""
	}
	return g.kindOfKey(key)
}

// KindsIn lists the kinds of the keys that a draft's steps and workloads use.
func (g Grammar) KindsIn(d scenario.Draft) (kinds []string) {
	for _, line := range d.Lines() {
		keys := g.Keys(line)
		if line.Verb == "start" {
			keys = []string{line.Param("prefix") + "k"}
		}
		for _, key := range keys {
			kinds = append(kinds, g.KindOf(key))
		}
	}
	return kinds
}

// routine operations are in nearly every case, and so tell no bug from another.
// Nor does a step that names no node, unless it starts load or faults.
var routine = []history.Kind{
	history.Put, history.Create, history.Append, history.Delete, history.Batch, history.Get, history.Scan, history.CatchUp,
	"await",
}

// Ingredient names what a line does, without its keys, numbers and parameters,
// or returns "" if that is routine.
func (g Grammar) Ingredient(s scenario.Step) string {
	switch {
	case s.Block != nil, slices.Contains(routine, history.Kind(s.Verb)), g.undoes(s) != "" && s.Verb != "restart":
		return ""
	case s.Verb == "start", s.Verb == "find-rate":
		return s.Verb + " " + s.Args[0]
	case s.Verb == "chaos":
		return s.Verb
	case g.Node(s) == "":
		return ""
	}
	words := []string{s.Verb, Role(s.Args[0])}
	if g.Fault(s) {
		for _, arg := range s.Args[1:] {
			if strings.IndexFunc(strings.TrimLeft(arg, "+-"), unicode.IsDigit) != 0 {
				words = append(words, Role(arg))
			}
		}
	}
	return strings.Join(words, " ")
}

// paramIngredient is "" unless the parameter changes what an operation does.
func (g Grammar) paramIngredient(s scenario.Step, p scenario.Param) string {
	v, operation := g.Verb(s.Verb)
	switch {
	case operation && p.Name == "value-size":
		return LargeValues
	case p.Name == "expect" && p.Value != string(history.Any),
		slices.ContainsFunc(v.Params, func(q cluster.Param) bool { return q.Name == p.Name && q.Type == cluster.Bool }):
		return p.Name + "=" + p.Value
	case operation && slices.Contains(g.Paths, p.Name):
		return WithoutNumber(p.Name + "=" + p.Value)
	}
	return ""
}

// WithoutNumber turns "page=500" into "page", and leaves "via=range" as it is.
func WithoutNumber(param string) string { return strings.TrimRight(param, "=0123456789") }

// Pins reports whether the field at a path, with dots, is pinned.
func (g Grammar) Pins(path string) bool {
	return slices.ContainsFunc(g.Pinned, func(pinned string) bool {
		return strings.HasPrefix(strings.ToLower(path+"."), strings.ToLower(pinned+"."))
	})
}

// Free returns the settings that are not pinned.
func (g Grammar) Free(d scenario.Draft) []scenario.Setting {
	return slices.DeleteFunc(d.Settings(), func(s scenario.Setting) bool { return g.Pins("cluster." + s.Name()) })
}

// Shape is the sorted set of a case's ingredients: its steps that are not
// routine, its parameters and its settings.
type Shape []string

func (s Shape) String() string { return strings.Join(s, ", ") }

// Shape lists the steps, parameters and settings of a draft that are not routine.
func (g Grammar) Shape(d scenario.Draft) (shape Shape) {
	for s := range d.All() {
		shape = append(shape, g.Ingredient(s))
		if s.Together {
			shape = append(shape, Together)
		}
		if g.deletesAsWrites(s).String() != s.String() {
			shape = append(shape, Deletes)
		}
		for _, p := range s.Params {
			shape = append(shape, g.paramIngredient(s, p))
		}
	}
	for _, s := range g.Free(d) {
		shape = append(shape, s.String())
	}
	slices.Sort(shape)
	return slices.DeleteFunc(slices.Compact(shape), func(ingredient string) bool { return ingredient == "" })
}

// deletesAsWrites makes a line write the keys that it deletes.
func (g Grammar) deletesAsWrites(s scenario.Step) scenario.Step {
	if s.Verb == string(history.Delete) {
		s.Verb = string(history.Put)
	} else if v, _ := g.Verb(s.Verb); v.Operands == cluster.Items {
		s.Args = append(s.Args[:1:1], g.Keys(s)...)
	}
	return s
}

// Rewrite returns the line with a plainer verb, or with none if it is to be
// left out. beside says that the case has other ingredients.
func (g Grammar) Rewrite(s scenario.Step, beside bool) (plainer scenario.Step, ok bool) {
	for _, r := range g.Rewrites {
		verb, role, _ := strings.Cut(r.From, " ")
		if verb == s.Verb && (role == "" || role == Role(g.Node(s))) && (beside || !r.Beside) {
			// Later steps may use the name that this one gives to its node.
			alias := slices.DeleteFunc(slices.Clone(s.Params), func(p scenario.Param) bool { return p.Name != "as" })
			return scenario.Step{Verb: r.To, Args: s.Args, Params: alias, Case: s.Case}, true
		}
	}
	return s, false
}

// Plainest rewrites each line as far as it goes.
func (g Grammar) Plainest(d scenario.Draft) scenario.Draft {
	for _, last := range []bool{false, true} {
		beside := last && len(g.Shape(d)) > 1
		d = d.Edit(func(_ int, s scenario.Step) []scenario.Step {
			for more := true; more; {
				s, more = g.Rewrite(s, beside)
				if s.Verb == "" {
					return nil
				}
			}
			return g.withSmallValues(s)
		})
	}
	return d
}

// withSmallValues gives a line small values, and follows it with what large ones may have set off.
func (g Grammar) withSmallValues(s scenario.Step) []scenario.Step {
	small := slices.DeleteFunc(slices.Clone(s.Params), func(p scenario.Param) bool { return g.paramIngredient(s, p) == LargeValues })
	if len(small) == len(s.Params) {
		return []scenario.Step{s}
	}
	s.Params = small
	return append([]scenario.Step{s}, g.Unasked...)
}

// Only keeps the ingredients that are in a shape. With rewrite, a line with
// another is made plainer if that brings it into the shape, or makes it routine.
func (g Grammar) Only(d scenario.Draft, shape Shape, rewrite bool) scenario.Draft {
	wanted := func(ingredient string) bool { return ingredient == "" || slices.Contains(shape, ingredient) }
	for _, s := range g.Free(d) {
		if !wanted(s.String()) {
			d = d.WithSetting(s, "")
		}
	}
	if !wanted(Together) {
		d = d.EditBlocks(func(b scenario.Step) []scenario.Step {
			b.Together = false
			return []scenario.Step{b}
		})
	}
	return d.Edit(func(_ int, s scenario.Step) []scenario.Step {
		for !wanted(g.Ingredient(s)) {
			var ok bool
			if s, ok = g.Rewrite(s, len(shape) > 1); !ok || !rewrite || s.Verb == "" {
				return nil
			}
		}
		if !wanted(Deletes) {
			s = g.deletesAsWrites(s)
		}
		steps := []scenario.Step{s}
		if rewrite && !wanted(LargeValues) {
			steps = slices.DeleteFunc(g.withSmallValues(s), func(s scenario.Step) bool { return !wanted(g.Ingredient(s)) })
		}
		steps[0].Params = slices.DeleteFunc(slices.Clone(s.Params), func(p scenario.Param) bool { return !wanted(g.paramIngredient(s, p)) })
		return steps
	})
}

// Tidy leaves out the steps that undo a fault which is not there, since those
// would end the run. It also counts the faults that are never undone.
func (g Grammar) Tidy(d scenario.Draft) (tidy scenario.Draft, lasting int) {
	inForce := map[string]int{}
	tidy = d.Without(func(_ int, s scenario.Step) bool {
		switch fault := g.undoes(s); {
		case s.Verb == "heal":
			idle := len(inForce) == 0
			clear(inForce)
			return idle
		case fault != "":
			idle := inForce[fault] == 0
			inForce[fault] = max(0, inForce[fault]-1)
			return idle && s.Verb != "restart" // which kills first, if it has to
		case g.Fault(s):
			inForce[s.Verb]++
		}
		return false
	})
	for _, n := range inForce {
		lasting += n
	}
	return tidy, lasting
}
