package scenario

import (
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/stalemate-dev/stalemate/internal/tree"
)

// The limits on a scenario's steps. Steps and text count each repeat.
const (
	maxSteps    = 100_000
	maxText     = 128 << 20
	maxNesting  = 8
	maxBranches = 256
)

// size is how large some steps are with their repeats written out.
type size struct{ steps, bytes int }

// parseSteps reads a line or a block, and refuses one that is too large without expanding it.
func parseSteps(n *tree.Node, depth int) (s Step, total size, err error) {
	if text, ok := line(n); ok {
		s, err = ParseStep(text)
		s.At, s.Folded = n.Pos, n.Folded
		return s, size{steps: 1, bytes: len(text)}, n.Wrap(err)
	}
	if depth > maxNesting {
		return s, total, n.Errorf("steps are nested too deeply; the limit is %d levels", maxNesting)
	}
	s, list, err := parseBlock(n)
	if err != nil {
		return s, total, err
	}
	s.At, s.Block = n.Pos, make([]Step, len(list))
	for i, child := range list {
		var inside size
		if s.Block[i], inside, err = parseSteps(child, depth+1); err != nil {
			return s, total, err
		}
		total.steps += max(1, inside.steps) * max(1, s.Times)
		if total.steps > maxSteps {
			return s, total, n.Errorf("too many steps, counting repeats; the limit is %d", maxSteps)
		}
		total.bytes += inside.bytes * max(1, s.Times)
		if total.bytes > maxText {
			return s, total, n.Errorf("the steps are too long, counting repeats; the limit is %s of text. For load, start a workload",
				humanize.IBytes(maxText))
		}
	}
	return s, total, nil
}

// line returns a one-line step's text. YAML reads "scan secondary-0 a:" as a
// map, so that is put back together.
func line(n *tree.Node) (string, bool) {
	if n.Kind == tree.Map && len(n.Children) == 1 {
		if c := n.Children[0]; strings.Contains(c.Key, " ") && len(c.Children) == 0 {
			return c.Key + ": " + c.Text, true
		}
	}
	return n.Text, n.Kind == tree.Scalar || n.Kind == tree.Null
}

// parseBlock returns what sort of block a node is, and the nodes of its steps.
func parseBlock(n *tree.Node) (b Step, steps []*tree.Node, err error) {
	if n.Kind == tree.List {
		return b, n.Children, nil
	}
	fields, err := n.Fields("together", "repeat", "steps")
	if err != nil {
		return b, nil, err
	}
	together, times, list := fields[0], fields[1], fields[2]
	switch {
	case together != nil && len(n.Children) == 1:
		b.Together, list = true, together
	case times != nil && together == nil:
		if times.Kind == tree.Map && list == nil {
			if fields, err = times.Fields("times", "steps"); err != nil {
				return b, nil, err
			}
			times, list = fields[0], fields[1]
		}
		if err := (tree.Decoder{}).Decode(times, &b.Times); err != nil {
			return b, nil, err
		}
		if b.Times < 1 || b.Times > maxSteps {
			return b, nil, n.Errorf("repeat is %d; the limit is 1 to %d", b.Times, maxSteps)
		}
	}
	if !b.Together && b.Times == 0 || list.Empty() || list.Kind != tree.List || len(list.Children) == 0 {
		return b, nil, n.Errorf(`write "together:" and a list of steps, or "repeat: N" and "steps:" with a list`)
	}
	if b.Together && len(list.Children) > maxBranches {
		return b, nil, n.Errorf("%d steps together; the limit is %d", len(list.Children), maxBranches)
	}
	return b, list.Children, nil
}
