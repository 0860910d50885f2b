package nemesis

import (
	"cmp"
	"context"
	"fmt"

	"github.com/stalemate-dev/stalemate/cluster"
)

// Needs says, by name, what each node must be started with so that a scenario's
// faults can land. A node that it lacks runs unfiltered.
type Needs map[string]cluster.Interception

// Add notes an order that Check accepted. If its node is not known yet, any may be picked.
func (needs Needs) Add(o Order, layout cluster.Layout) {
	k := named(o.Verb)
	if k == nil || k.intercepts == nil {
		return
	}
	need := k.intercepts(o)
	for _, node := range layout.Nodes {
		if o.Node != "" && o.Node != node.Name {
			continue
		}
		needs[node.Name] = needs[node.Name].Union(cluster.Interception{Calls: need.Calls})
		if writer := cmp.Or(layout.DiskWriters[node.Name], node.Name); need.PowerCuts {
			needs[writer] = needs[writer].Union(cluster.Interception{PowerCuts: true})
		}
	}
}

// Union is what serves both needs and other.
func (needs Needs) Union(other Needs) Needs {
	both := Needs{}
	for _, each := range []Needs{needs, other} {
		for node, need := range each {
			both[node] = both[node].Union(need)
		}
	}
	return both
}

// Reset readies a cluster that has just started, or been reused, for its steps.
// No rule is left in force, and all that the nodes have stored counts as durable.
func (needs Needs) Reset(ctx context.Context, c cluster.Cluster, layout cluster.Layout) error {
	for _, node := range layout.Nodes {
		if _, filtered := needs[node.Name]; !filtered {
			continue
		}
		interceptor, err := interceptorOf(c.Node(node.Name))
		if err == nil {
			err = interceptor.ResetCalls(ctx)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", node.Name, err)
		}
	}
	return nil
}
