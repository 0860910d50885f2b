package script

import (
	"context"
	"errors"
	"fmt"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workloads"
)

func operationVerb(own cluster.Verb) Verb {
	v := Verb{Verb: own, Sort: Operation, issues: own}
	v.Params = append(workloads.StepParams(own), asParam)
	v.compile = func(c *compiler, v Verb, s scenario.Step) (action, error) {
		return c.calls(v, s, func(ctx context.Context, s *Stage, client int, call workloads.Call) {
			op := s.client.Step(ctx, client, call)
			s.Calls.keep(op.ID, call)
			s.noteSilence(op)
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
		nodes, err := s.resolveForCall(ctx, step)
		for _, node := range nodes {
			for i := 0; i < len(operands) && (i == 0 || ctx.Err() == nil); i++ {
				do(ctx, s, client, on(node, operands[i]))
				if s.isSilent() {
					return fmt.Errorf("every step for over %s has timed out, and the rest would only wait in turn", longestSilence)
				}
			}
		}
		return err
	}, nil
}

// resolveForCall is resolve, but an operation that may fail waits only its own time for a selector.
// It then goes to the first member of the role, whose answer the history can show.
func (s *Stage) resolveForCall(ctx context.Context, step nodeStep) ([]string, error) {
	if step.target.selector == "" || step.params.Text("expect", "") != string(history.Any) {
		return s.resolve(ctx, step.target)
	}
	waiting, cancel := s.client.Recorder.WithTimeout(ctx, step.params.Duration("timeout", s.client.Timeout), errors.New(history.TimedOut))
	defer cancel()
	nodes, err := s.resolve(waiting, step.target)
	if members := s.members(step.target.role); err != nil && ctx.Err() == nil && members != nil {
		return s.resolve(ctx, reference{nodes: members[:1], as: step.target.as})
	}
	return nodes, err
}

// members lists the nodes of a role that are part of the cluster now.
func (s *Stage) members(role string) (nodes []string) {
	for _, node := range s.auditing.Layout.Nodes {
		if node.Role == role && cluster.IsMember(s.cluster, node.Name) {
			nodes = append(nodes, node.Name)
		}
	}
	return nodes
}
