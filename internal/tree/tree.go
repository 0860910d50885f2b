// Package tree holds a YAML document as plain text with positions. Scalars keep
// their spelling, so release 11.10 does not become the number 11.1, and every
// error can name its line.
//
// It is kept over the YAML library's own nodes because a search edits a scenario
// for every case, and BenchmarkEditACase does that five times as fast on this tree.
package tree

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/textfile"
)

// Kind is a node's shape.
type Kind int

// The shapes.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

func (k Kind) String() string {
	return [...]string{"nothing", "a single value", "a list", "names with values"}[k]
}

// Pos is a line of a file or, with no line, a flag of the command line.
type Pos struct {
	File string
	Line int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d", p.File, p.Line)
}

// Wrap puts the position in front of an error, if there is one.
func (p Pos) Wrap(err error) error {
	if err == nil {
		return nil
	}
	return &Error{At: p, Err: err}
}

// Error is a mistake and where it is.
type Error struct {
	At  Pos
	Err error
}

// Error escapes control characters, since a mistake often quotes the user's text.
func (e *Error) Error() string { return textfile.Printable(fmt.Sprintf("%s: %v", e.At, e.Err)) }

func (e *Error) Unwrap() error { return e.Err }

// Errorf makes an error at the position.
func (p Pos) Errorf(format string, args ...any) error { return p.Wrap(fmt.Errorf(format, args...)) }

// Node is one value. A nil *Node reads as Null.
type Node struct {
	Pos
	Kind Kind
	// Key is its name, inside a Map.
	Key  string
	Text string
	// Folded has the lines of a scalar without quotes, if it spans several.
	Folded []string
	// Children are a List's or Map's, in order.
	Children []*Node
}

// Text returns a scalar with no position.
func Text(text string) *Node { return &Node{Kind: Scalar, Text: text} }

// Empty reports whether there is no value.
func (n *Node) Empty() bool { return n == nil || n.Kind == Null }

// Get returns a map's child, by its exact name or else in any letter case.
func (n *Node) Get(key string) *Node {
	if i := n.index(key); i >= 0 {
		return n.Children[i]
	}
	return nil
}

func (n *Node) index(key string) int {
	if n == nil || n.Kind != Map {
		return -1
	}
	if i := slices.IndexFunc(n.Children, func(c *Node) bool { return c.Key == key }); i >= 0 {
		return i
	}
	return slices.IndexFunc(n.Children, func(c *Node) bool { return strings.EqualFold(c.Key, key) })
}

// Put sets a map's child; nil removes it.
func (n *Node) Put(key string, child *Node) {
	i := n.index(key)
	switch {
	case child == nil && i >= 0:
		n.Children = slices.Delete(n.Children, i, i+1)
	case child == nil:
	case i >= 0:
		child.Key, n.Children[i] = n.Children[i].Key, child
	default:
		child.Key, n.Children = key, append(n.Children, child)
	}
}

// Nearest follows a path as far as it leads.
func (n *Node) Nearest(path ...string) *Node {
	for _, key := range path {
		child := n.Get(key)
		if child == nil {
			break
		}
		n = child
	}
	return n
}

// Clone copies the node and all below it.
func (n *Node) Clone() *Node {
	if n == nil {
		return nil
	}
	c := *n
	c.Children = slices.Clone(n.Children)
	for i, child := range c.Children {
		c.Children[i] = child.Clone()
	}
	return &c
}

// Expect fails unless the node is Null or of the kind.
func (n *Node) Expect(kind Kind) error {
	if n.Empty() || n.Kind == kind {
		return nil
	}
	if n.Key == "" {
		return n.Errorf("expected %s, found %s", kind, n.Kind)
	}
	return n.Errorf("%s takes %s, not %s", n.Key, kind, n.Kind)
}

// Fields returns a map's children in the order of names, nil where one is left
// out. Letter case and "_" for "-" do not matter; any other name is an error.
func (n *Node) Fields(names ...string) ([]*Node, error) {
	fields := make([]*Node, len(names))
	if err := n.Expect(Map); err != nil || n.Empty() {
		return fields, err
	}
	for _, child := range n.Children {
		i, err := spell.Match("field", strings.ReplaceAll(child.Key, "_", "-"), names)
		if err != nil {
			return nil, child.Wrap(err)
		}
		if fields[i] != nil {
			return nil, child.repeats(names[i], fields[i])
		}
		child.Key, fields[i] = names[i], child
	}
	return fields, nil
}

func (n *Node) repeats(name string, first *Node) error {
	return n.Errorf("%s is given twice; the first is at %s", name, first.Pos)
}

// Distinct is for maps whose names match as in Fields. It fails if a map down to
// that many levels has a name twice, but lets --set replace a name of the file.
func (n *Node) Distinct(levels int) error {
	if n == nil || levels == 0 {
		return nil
	}
	var kept []*Node
	places := map[string]int{}
	for _, child := range n.Children {
		if err := child.Distinct(levels - 1); err != nil {
			return err
		}
		name := strings.ToLower(strings.ReplaceAll(child.Key, "_", "-"))
		switch i, seen := places[name]; {
		case n.Kind == List || !seen:
			places[name], kept = len(kept), append(kept, child)
		case child.Pos == kept[i].Pos || child.Line > 0:
			return child.repeats(name, kept[i])
		default:
			kept[i] = child
		}
	}
	if len(kept) < len(n.Children) {
		n.Children = kept
	}
	return nil
}
