package script

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workloads"
)

// loadVerb is the load step, which fills keys through the system's verb write.
func loadVerb(load, write cluster.Verb) Verb {
	return Verb{Verb: load, Sort: Operation, issues: write, compile: (*compiler).load}
}

func (c *compiler) load(v Verb, s scenario.Step) (action, error) {
	c.measures = true
	nodes := c.plan.Layout().Nodes
	firstWriter := slices.IndexFunc(nodes, func(n history.Node) bool { return v.issues.Takes(n.Role) })
	if len(s.Args) == 0 && firstWriter >= 0 {
		s.Args = []string{cmp.Or(v.Leader, nodes[firstWriter].Name)}
	}
	step, err := c.nodeStep(v, s)
	if err != nil {
		return nil, err
	}
	if len(step.target.nodes) > 1 {
		return nil, fmt.Errorf("load takes one node, but %s is %d", step.target.name, len(step.target.nodes))
	}
	plan := func(node string) (workloads.Load, error) {
		return workloads.PlanLoad(workloads.Call{Verb: v.issues, Node: node, Params: step.params})
	}
	load, err := plan(step.target.known()[0])
	if err != nil {
		return nil, err
	}
	samples, err := load.Samples()
	for i := 0; err == nil && i < len(samples); i++ {
		samples[i].Role = step.target.role
		err = c.plan.Admit(samples[i])
	}
	return func(ctx context.Context, s *Stage, client int) error {
		nodes, err := s.resolve(ctx, step.target)
		if err != nil {
			return err
		}
		load, err := plan(nodes[0])
		op := s.client.Load(ctx, client, load, func(done, of int) {
			s.report(fmt.Sprintf("%s of %s keys", humanize.Comma(int64(done)), humanize.Comma(int64(of))))
		})
		s.Calls.keep(op.ID, workloads.Call{Params: step.params})
		return err
	}, err
}

// report says how far the latest step has got.
func (s *Stage) report(progress string) {
	if current := s.current.Load(); current != nil {
		next := *current
		next.progress = progress
		s.current.CompareAndSwap(current, &next)
	}
}
