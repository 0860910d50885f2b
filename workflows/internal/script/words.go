package script

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

func findParam(name string, allowed []cluster.Param) (cluster.Param, error) {
	return spell.Find("parameter", name, allowed, func(p cluster.Param) string { return p.Name })
}

func (c *compiler) params(s scenario.Step, allowed []cluster.Param) (params cluster.Params, err error) {
	for _, given := range s.Params {
		p, err := findParam(given.Name, allowed)
		if err != nil {
			return nil, err
		}
		if params.Has(p.Name) {
			return nil, fmt.Errorf("%s is given twice", p.Name)
		}
		text := given.Value
		if p.Type == cluster.Nodes {
			nodes, err := c.nodeList(strings.Split(text, ","))
			if err != nil {
				return nil, err
			}
			text = strings.Join(nodes, ",")
		}
		value, err := p.Parse(text)
		if err != nil {
			return nil, err
		}
		params = append(params, value)
	}
	return params, nil
}

// spend reads how long a step takes, and counts it against the script's limit.
func (c *compiler) spend(text string) (time.Duration, error) {
	value, err := cluster.Param{Name: "the time", Type: cluster.Duration, Max: float64(maxTime)}.Parse(text)
	if err != nil {
		return 0, err
	}
	d := cluster.Params{value}.Duration(value.Name, 0)
	if c.time += d; c.time > maxTime {
		return 0, fmt.Errorf("the steps take too long; the limit is %s", maxTime)
	}
	return d, nil
}

// reference is a node as a step names it: by name or role, or by a selector or
// alias that is resolved when the step runs.
type reference struct {
	name, role      string
	nodes           []string
	selector, alias string
	// as is the alias to give to what it picks.
	as string
}

// known returns the nodes as far as they are known before the run.
func (r reference) known() []string {
	if r.nodes == nil {
		return []string{""}
	}
	return r.nodes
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

func (c *compiler) nodeList(names []string) (nodes []string, err error) {
	for _, name := range names {
		r, err := c.node(name)
		if err != nil {
			return nil, err
		}
		if r.nodes == nil {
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
	case len(r.nodes) > 1:
		return fmt.Errorf("as= names one node, but %s is %d", r.name, len(r.nodes))
	case r.as == "", err == nil && (old.alias == "" || old.role != r.role):
		return fmt.Errorf("as=%s: that name is taken", r.as)
	case err != nil:
		c.references = append(c.references, reference{name: r.as, role: r.role, alias: r.as})
	}
	return nil
}
