package script

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workloads"
)

func operationVerb(own cluster.Verb) Verb {
	v := Verb{Verb: own, Sort: Operation, issues: own}
	v.Params = append(workloads.StepParams(own), asParam)
	v.compile = func(c *compiler, v Verb, s scenario.Step) (action, error) {
		return c.calls(v, s, func(ctx context.Context, s *Stage, client int, call workloads.Call) {
			s.Calls.keep(s.client.Step(ctx, client, call).ID, call)
		})
	}
	return v
}

func awaitVerb(get cluster.Verb) Verb {
	v := Verb{Verb: get, Sort: Operation, issues: get}
	v.Name, v.Params = "await", append(workloads.AwaitParams(get), asParam)
	v.Help = "repeat a get until it shows the key's last acknowledged write"
	v.compile = func(c *compiler, v Verb, s scenario.Step) (action, error) {
		return c.calls(v, s, func(ctx context.Context, s *Stage, client int, call workloads.Call) {
			s.client.Await(ctx, client, call)
		})
	}
	return v
}

// calls makes the call on each of the step's nodes in turn.
func (c *compiler) calls(v Verb, s scenario.Step, do func(context.Context, *Stage, int, workloads.Call)) (action, error) {
	step, err := c.nodeStep(v, s)
	if err != nil {
		return nil, err
	}
	operands, err := c.expandCalls(v, step.args)
	if err == nil && v.Operands == cluster.Words {
		s.Args = append(s.Args[:1:1], operands[0]...)
		err = v.checkArgs(s)
	}
	if err != nil {
		return nil, err
	}
	on := func(node string, args []string) workloads.Call {
		return workloads.Call{Verb: v.issues, Node: node, Args: args, Params: step.params}
	}
	for _, node := range step.target.known() {
		for _, args := range operands {
			req, err := on(node, args).Check()
			if err == nil {
				req.Role = step.target.role
				err = c.plan.Admit(req)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return func(ctx context.Context, s *Stage, client int) error {
		nodes, err := s.resolve(ctx, step.target)
		for _, node := range nodes {
			for i := 0; i < len(operands) && (i == 0 || ctx.Err() == nil); i++ {
				do(ctx, s, client, on(node, operands[i]))
			}
		}
		return err
	}, nil
}
