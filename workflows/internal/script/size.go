package script

import (
	"github.com/dustin/go-humanize"

	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
)

// size is how large a script is with its repeats written out.
type size struct{ steps, bytes int }

// measure refuses a script that is too large without expanding it.
func measure(n *tree.Node, depth int) (total size, err error) {
	if text, ok := line(n); ok {
		return size{steps: 1, bytes: len(text)}, nil
	}
	if depth > maxNesting {
		return total, n.Errorf("steps are nested too deeply; the limit is %d levels", maxNesting)
	}
	b, err := parseBlock(n)
	if err != nil {
		return total, err
	}
	for _, step := range b.steps {
		inside, err := measure(step, depth+1)
		if err != nil {
			return total, err
		}
		if total.steps += max(1, inside.steps) * b.times; total.steps > maxSteps {
			return total, n.Errorf("too many steps, counting repeats; the limit is %d", maxSteps)
		}
		if total.bytes += inside.bytes * b.times; total.bytes > maxText {
			return total, n.Errorf("the steps are too long, counting repeats; the limit is %s of text. For load, start a workload",
				humanize.IBytes(maxText))
		}
	}
	return total, nil
}
