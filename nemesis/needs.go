package nemesis

import (
	"cmp"
	"context"
	"fmt"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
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
		needs[node.Name] = needs[node.Name].Union(cluster.Interception{Calls: need.Calls, Clock: need.Clock})
		writer := cmp.Or(layout.DiskWriters[node.Name], node.Name)
		if need.PowerCuts {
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

// Met returns nil if a runtime can give the nodes what they need, or else a *cluster.UnsupportedError.
func (needs Needs) Met(ctx context.Context, want cluster.Want) error {
	for _, need := range needs {
		if need.Clock {
			return want.CanSkew(ctx)
		}
	}
	if len(needs) > 0 {
		return want.CanIntercept(ctx)
	}
	return nil
}

// Reset readies a cluster that has just started, or been reused, for its steps.
// No rule is left in force, and all that the nodes have stored counts as durable.
func (needs Needs) Reset(ctx context.Context, c cluster.Cluster, layout cluster.Layout) error {
	return needs.each(c, layout, func(_ string, node cluster.Interceptor) error { return node.ResetCalls(ctx) })
}

// RecordSideEffects writes to the history what the filters have done that no real disk would. Call it when a run is over.
func (needs Needs) RecordSideEffects(ctx context.Context, c cluster.Cluster, layout cluster.Layout, recorder *history.Recorder) error {
	return needs.each(c, layout, func(name string, node cluster.Interceptor) error {
		effects, err := node.TakeSideEffects(ctx)
		for _, e := range effects {
			clock, now := clockOf(recorder, e.From), recorder.Now()
			line := history.Op{Node: name, Kind: history.SideEffect, Outcome: history.OK, Error: e.What}
			recorder.Span(line, min(now, clock(e.From)), min(now, clock(e.Until)))
		}
		return err
	})
}

// each visits the nodes that are filtered.
func (needs Needs) each(c cluster.Cluster, layout cluster.Layout, visit func(name string, node cluster.Interceptor) error) error {
	for _, node := range layout.Nodes {
		if _, filtered := needs[node.Name]; !filtered {
			continue
		}
		interceptor, err := interceptorOf(c.Node(node.Name))
		if err == nil {
			err = visit(node.Name, interceptor)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", node.Name, err)
		}
	}
	return nil
}
