package scenario

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

// anyStep stands for every step that has the parameter.
const anyStep = "*"

// applyOverride is tree.Node.Set, and also takes steps.NAME.PARAMETER=VALUE.
func applyOverride(root *tree.Node, override string) error {
	field, text, hasValue := strings.Cut(override, "=")
	path := strings.Split(field, ".")
	if !hasValue || len(path) != 3 || !strings.EqualFold(path[0], "steps") {
		return root.Set(override)
	}
	if _, err := strconv.Atoi(path[1]); err == nil {
		return root.Set(override)
	}
	at := tree.Pos{File: "--set " + override}
	value, err := tree.Parse(at.File, text)
	if err != nil {
		return err
	}
	if value.Kind != tree.Scalar || !paramName.MatchString(path[2]) {
		return at.Errorf("write steps.NAME.PARAMETER=VALUE, as in steps.catch-up.every=50ms")
	}
	return setParameter(root.Get("steps"), strings.ToLower(path[1]), param(path[2], value.Text), at)
}

// setParameter sets p in each line below steps that has the name.
func setParameter(steps *tree.Node, name string, p Param, at tree.Pos) error {
	var known []string
	found := false
	eachLine(steps, func(n *tree.Node, s Step) {
		has := slices.ContainsFunc(s.Params, func(own Param) bool { return strings.EqualFold(own.Name, p.Name) })
		known = append(known, s.names()...)
		if slices.Contains(s.names(), name) || name == anyStep && has {
			found, n.Text, n.Pos, n.Folded = true, s.With(p.Name, p.Value).String(), at, nil
		}
	})
	switch {
	case found:
		return nil
	case name == anyStep || known == nil:
		return at.Errorf("no step has %s=", p.Name)
	}
	slices.Sort(known)
	_, err := spell.Match("step", name, slices.Compact(known))
	return at.Wrap(err)
}

// eachLine leaves out the lines that are wrong, which parseSteps reports.
func eachLine(n *tree.Node, visit func(*tree.Node, Step)) {
	if n == nil {
		return
	}
	for _, child := range n.Children {
		if child.Kind != tree.Scalar {
			eachLine(child, visit)
		} else if s, err := ParseStep(child.Text); err == nil && n.Kind == tree.List {
			visit(child, s)
		}
	}
}

// names are those by which an override picks a line: its verb, or the kind and the name of the workload that it starts.
func (s Step) names() []string {
	if s.Verb != "start" || len(s.Args) == 0 {
		return []string{s.Verb}
	}
	return strings.Fields(strings.ToLower(s.Args[0] + " " + s.Param("name")))
}
