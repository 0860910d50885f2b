package script

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// reference is a node as a step names it: by name or role, or by a selector or
// alias that is resolved when the step runs.
type reference struct {
	name, role      string
	nodes           []string
	selector, alias string
	// as is the alias to give to what it picks.
	as string
	// parts are those of a list with commas, which has only a name besides.
	parts []reference
}

// each returns the parts of a list, or else the reference itself.
func (r reference) each() []reference {
	if r.parts != nil {
		return r.parts
	}
	return []reference{r}
}

// asRoles makes a role one peer. Otherwise the idle links among its nodes' would have no proof.
func (r reference) asRoles() reference {
	if len(r.nodes) > 1 {
		r.nodes = []string{r.role}
	}
	r.parts = slices.Clone(r.parts)
	for i, part := range r.parts {
		r.parts[i] = part.asRoles()
	}
	return r
}

// within reports whether all of r's nodes are certain to be among other's.
func (r reference) within(other reference) bool {
	others := other.known()
	return r.name == other.name || !slices.ContainsFunc(r.known(), func(node string) bool { return node == "" || !slices.Contains(others, node) })
}

// known returns the nodes as far as they are known before the run.
func (r reference) known() (nodes []string) {
	for _, part := range r.each() {
		if nodes = append(nodes, part.nodes...); part.nodes == nil {
			nodes = append(nodes, "")
		}
	}
	return nodes
}

func references(layout cluster.Layout) (refs []reference) {
	for _, node := range layout.Nodes {
		refs = append(refs, reference{name: node.Name, role: node.Role, nodes: []string{node.Name}})
	}
	for _, node := range layout.Nodes {
		i := slices.IndexFunc(refs, func(r reference) bool { return r.name == node.Role })
		if i < 0 {
			refs = append(refs, reference{name: node.Role, role: node.Role, nodes: []string{node.Name}})
		} else if i >= len(layout.Nodes) {
			refs[i].nodes = append(refs[i].nodes, node.Name)
		}
	}
	for _, s := range layout.Selectors {
		refs = append(refs, reference{name: s.Name, role: s.Role, selector: s.Name})
	}
	return refs
}

func (c *compiler) node(word string) (reference, error) {
	return spell.Find("node", word, c.references, func(r reference) string { return r.name })
}

// nodes is node for a word that may be a list with commas.
func (c *compiler) nodes(word string) (reference, error) {
	if !strings.Contains(word, ",") {
		return c.node(word)
	}
	list := reference{name: word}
	for name := range strings.SplitSeq(word, ",") {
		part, err := c.node(name)
		if err != nil {
			return list, err
		}
		list.parts = append(list.parts, part)
	}
	return list, nil
}

// nodeList keeps the names of selectors, if the step can follow those.
func (c *compiler) nodeList(names []string, follows bool) (nodes []string, err error) {
	for _, name := range names {
		r, err := c.node(name)
		if err != nil {
			return nil, err
		}
		if r.selector != "" && follows {
			r.nodes = []string{r.selector}
		} else if r.nodes == nil {
			return nil, fmt.Errorf("%s can change while the step lasts; name a node or a role", name)
		}
		nodes = append(nodes, r.nodes...)
	}
	return nodes, nil
}

var asParam = cluster.Param{Name: "as", Help: "a name for the node, for later steps"}

// name makes as= usable in later steps.
func (c *compiler) name(r *reference, params cluster.Params) error {
	if !params.Has(asParam.Name) {
		return nil
	}
	r.as = strings.ToLower(params.Text(asParam.Name, ""))
	old, err := c.node(r.as)
	switch {
	case len(r.known()) > 1:
		return fmt.Errorf("as= names one node, but %s is %d", r.name, len(r.known()))
	case r.as == "", err == nil && (old.alias == "" || old.role != r.role):
		return fmt.Errorf("as=%s: that name is taken", r.as)
	case err != nil:
		c.references = append(c.references, reference{name: r.as, role: r.role, alias: r.as})
	}
	return nil
}
