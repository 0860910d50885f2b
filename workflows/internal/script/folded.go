package script

import (
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
)

// checkFolded refuses a step that runs on into a line that is itself a step.
// YAML joins the two when a dash is forgotten, and the second becomes keys.
func (c *compiler) checkFolded(n *tree.Node, round int) error {
	for i, text := range n.Folded {
		text = strings.TrimPrefix(text, "- ")
		if i > 0 && c.isStep(inRound(text, round)) {
			return tree.Pos{File: n.File, Line: n.Line + i}.Errorf(
				`%.60q is read as part of the step above; start it with "- ", in line with that step's dash`, text)
		}
	}
	return nil
}

// isStep compiles a line on trial, and leaves the compiler and its plan as they were.
func (c *compiler) isStep(text string) bool {
	trial := newCompiler(c.system, admitsAll{c.plan})
	trial.loads, trial.references = slices.Clone(c.loads), slices.Clone(c.references)
	_, err := trial.line(text)
	return err == nil
}

type admitsAll struct{ cluster.Plan }

func (admitsAll) Admit(cluster.Request) error { return nil }
