package script

import (
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// checkFolded refuses a step that runs on into a line that is itself a step.
// YAML joins the two when a dash is forgotten, and the second becomes keys.
func (c *compiler) checkFolded(s *scenario.Step, round int) error {
	for i, text := range s.Folded {
		text = strings.TrimPrefix(text, "- ")
		if next, err := scenario.ParseStep(text); i > 0 && err == nil && c.accepts(next.InRound(round)) {
			return tree.Pos{File: s.At.File, Line: s.At.Line + i}.Errorf(
				`%.60q is read as part of the step above; start it with "- ", in line with that step's dash`, text)
		}
	}
	return nil
}

// accepts compiles a line on trial, and leaves the compiler and its plan as they were.
func (c compiler) accepts(s scenario.Step) bool {
	c.plan, c.loads, c.references = admitsAll{c.plan}, slices.Clone(c.loads), slices.Clone(c.references)
	_, err := c.line(s)
	return err == nil
}

type admitsAll struct{ cluster.Plan }

func (admitsAll) Admit(cluster.Request) error { return nil }
