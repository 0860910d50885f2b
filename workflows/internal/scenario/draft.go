package scenario

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/tree"
)

// Draft is a scenario that programs edit and compare. An edit returns a new
// draft, and leaves the old one as it was.
type Draft struct {
	// Root has every field but the steps.
	Root  *tree.Node
	Steps []Step
}

// NewDraft returns one of a system, with no steps.
func NewDraft(system string) Draft {
	return Draft{Root: &tree.Node{Kind: tree.Map}}.With(system, "system")
}

// Tree writes the scenario, with its fields in the usual order.
func (d Draft) Tree() *tree.Node {
	root := d.Root.Clone()
	var write func(s Step) *tree.Node
	write = func(s Step) *tree.Node {
		if s.Block == nil {
			return tree.Text(s.String())
		}
		list, block := &tree.Node{Kind: tree.List}, &tree.Node{Kind: tree.Map}
		for _, inner := range s.Block {
			list.Children = append(list.Children, write(inner))
		}
		switch {
		case s.Together:
			block.Put("together", list)
		case s.Times > 0:
			block.Put("repeat", tree.Text(strconv.Itoa(s.Times)))
			block.Put("steps", list)
		default:
			return list
		}
		return block
	}
	root.Put("steps", write(Step{Block: append([]Step{}, d.Steps...)}))
	order := []string{"format", "name", "about", "system", "release", "build", "seed", "timeout", "cluster", "steps", "checks", "known"}
	slices.SortStableFunc(root.Children, func(a, b *tree.Node) int { return slices.Index(order, a.Key) - slices.Index(order, b.Key) })
	return root
}

// All yields every step, a block before what is in it.
func (d Draft) All() iter.Seq[Step] {
	var walk func([]Step, func(Step) bool) bool
	walk = func(steps []Step, yield func(Step) bool) bool {
		return !slices.ContainsFunc(steps, func(s Step) bool { return !yield(s) || !walk(s.Block, yield) })
	}
	return func(yield func(Step) bool) { walk(d.Steps, yield) }
}

// Lines returns the steps that are not blocks, in order.
func (d Draft) Lines() []Step {
	lines := make([]Step, 0, len(d.Steps))
	for s := range d.All() {
		if s.Block == nil {
			lines = append(lines, s)
		}
	}
	return lines
}

// Text returns the steps as they stand in the file, a string for each line of it.
func (d Draft) Text() []string {
	return strings.Split(strings.TrimSuffix(d.Tree().Get("steps").YAML(), "\n"), "\n")
}

// Has reports whether any line has a verb.
func (d Draft) Has(verb string) bool {
	return slices.ContainsFunc(d.Lines(), func(line Step) bool { return line.Verb == verb })
}

// Cases lists in order the numbers of the cases that share the draft. A draft that is one case may have none.
func (d Draft) Cases() (numbers []int) {
	for s := range d.All() {
		if s.Case > 0 && !slices.Contains(numbers, s.Case) {
			numbers = append(numbers, s.Case)
		}
	}
	slices.Sort(numbers)
	return numbers
}

// CountCases returns how many cases the draft is.
func (d Draft) CountCases() int64 { return int64(max(1, len(d.Cases()))) }

// OnlyCases leaves out the lines of all other cases.
func (d Draft) OnlyCases(numbers ...int) Draft {
	return d.Without(func(_ int, line Step) bool { return line.Case != 0 && !slices.Contains(numbers, line.Case) })
}

// Concurrent reports whether any two of its operations can overlap.
func (d Draft) Concurrent() bool {
	for s := range d.All() {
		if s.Together || s.Verb == "start" || s.Verb == "find-rate" {
			return true
		}
	}
	return false
}

// Edit replaces each line with what change returns for it and its index.
func (d Draft) Edit(change func(i int, line Step) []Step) Draft {
	i := -1
	return d.rebuild(func(s Step) []Step {
		if s.Block != nil {
			return []Step{s}
		}
		i++
		return change(i, s)
	})
}

// EditBlocks replaces each block, inner ones first, with what change returns.
func (d Draft) EditBlocks(change func(block Step) []Step) Draft {
	return d.rebuild(func(s Step) []Step {
		if s.Block == nil {
			return []Step{s}
		}
		return change(s)
	})
}

// Without leaves out the lines that match.
func (d Draft) Without(match func(i int, line Step) bool) Draft {
	return d.Edit(func(i int, s Step) []Step {
		if match(i, s) {
			return nil
		}
		return []Step{s}
	})
}

// rebuild also drops the blocks that have lost their point.
func (d Draft) rebuild(change func(Step) []Step) Draft {
	var list func(steps []Step, branches bool) []Step
	list = func(steps []Step, branches bool) (kept []Step) {
		for _, s := range steps {
			var parts []Step
			if s.Block == nil {
				parts = change(s)
			} else if s.Block = list(s.Block, s.Together); s.Times > 0 && len(s.Block) > 0 || s.Together && len(s.Block) > 1 {
				parts = change(s)
			} else {
				parts = s.Block
			}
			if branches && len(parts) > 1 {
				kept = append(kept, Step{Block: parts})
			} else {
				kept = append(kept, flat(parts, branches)...)
			}
		}
		return kept
	}
	d.Steps = list(d.Steps, false)
	return d
}

// flat opens plain lists, unless they are branches of a "together".
func flat(steps []Step, branches bool) (all []Step) {
	for _, s := range steps {
		if s.Block != nil && !s.Together && s.Times == 0 && !branches {
			all = append(all, flat(s.Block, false)...)
		} else {
			all = append(all, s)
		}
	}
	return all
}

// Setting is one value under "cluster:".
type Setting struct {
	Path  []string
	Value string
}

// Name is the setting's path, with dots.
func (s Setting) Name() string { return strings.Join(s.Path, ".") }

func (s Setting) String() string { return s.Name() + "=" + s.Value }

// Settings lists the values under "cluster:".
func (d Draft) Settings() (all []Setting) {
	var walk func(n *tree.Node, path []string)
	walk = func(n *tree.Node, path []string) {
		for _, child := range n.Children {
			at := append(slices.Clip(path), child.Key)
			if child.Kind == tree.Map && len(child.Children) > 0 {
				walk(child, at)
			} else {
				all = append(all, Setting{Path: at, Value: child.Flow()})
			}
		}
	}
	if n := d.Root.Get("cluster"); n != nil {
		walk(n, nil)
	}
	return all
}

// With sets the field at a path to a text. An empty text removes it, and the
// maps that are then empty.
func (d Draft) With(text string, path ...string) Draft {
	var put func(n *tree.Node, path []string)
	put = func(n *tree.Node, path []string) {
		child := tree.Text(text)
		if len(path) > 1 {
			if child = n.Get(path[0]); child == nil || child.Kind != tree.Map {
				child = &tree.Node{Kind: tree.Map}
			}
			put(child, path[1:])
		}
		if child.Text == "" && len(child.Children) == 0 {
			child = nil
		}
		n.Put(path[0], child)
	}
	d.Root = d.Root.Clone()
	put(d.Root, path)
	return d
}

// WithSetting is With for a setting.
func (d Draft) WithSetting(s Setting, text string) Draft {
	return d.With(text, append([]string{"cluster"}, s.Path...)...)
}
