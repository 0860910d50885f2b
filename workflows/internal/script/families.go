package script

import (
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// eachFamily in a step's arguments repeats the step for each column family, with that family's prefix.
const eachFamily = "{each-family}"

// lineForEachFamily is line, for a step that may have eachFamily in it.
func (c *compiler) lineForEachFamily(s scenario.Step) (action, error) {
	if !slices.ContainsFunc(s.Args, func(arg string) bool { return strings.Contains(arg, eachFamily) }) {
		return c.line(s)
	}
	prefixes := c.layout.FamilyPrefixes
	if prefixes == nil {
		prefixes = []string{""}
	}
	var actions []action
	for _, prefix := range prefixes {
		one := s
		one.Args = make([]string, len(s.Args))
		for i, arg := range s.Args {
			one.Args[i] = strings.ReplaceAll(arg, eachFamily, prefix)
		}
		act, err := c.line(one)
		if err != nil {
			return nil, err
		}
		actions = append(actions, act)
	}
	c.steps -= len(prefixes) - 1
	return inOrder(actions), nil
}
