package script

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
	"github.com/stalemate-dev/stalemate/workloads"
)

// compiler follows the steps in order, so it knows which workloads and aliases
// each can refer to.
type compiler struct {
	system     cluster.System
	plan       cluster.Plan
	layout     cluster.Layout
	verbs      []verb
	offers     []workloads.Offer
	references []reference

	// at is where the current step is written.
	at    tree.Pos
	loads []startedLoad
	// batches has nil for a batch that was compiled once, and then its action.
	batches map[*tree.Node]action
	// streams counts the workloads and schedules, to seed each differently.
	streams int
	steps   int
	time    time.Duration
}

type verb struct {
	name    string
	compile func(words) (action, error)
}

func newCompiler(system cluster.System, plan cluster.Plan) *compiler {
	c := &compiler{system: system, plan: plan, layout: plan.Layout(), offers: workloads.Offers(system.Verbs())}
	c.references, c.batches = references(c.layout), map[*tree.Node]action{}
	c.verbs = []verb{{"sleep", c.sleep}, {"start", c.start}, {"stop", c.stop}, {"heal", c.heal}, {"chaos", c.chaos}}
	for _, v := range system.Verbs() {
		c.verbs = append(c.verbs, verb{v.Name, func(w words) (action, error) { return c.operation(v, w) }})
		if v.Name == string(history.Get) {
			c.verbs = append(c.verbs, verb{"await", func(w words) (action, error) { return c.await(v, w) }})
		}
	}
	for _, v := range nemesis.Verbs(c.layout) {
		c.verbs = append(c.verbs, verb{v.Name, func(w words) (action, error) { return c.fault(v, w) }})
	}
	return c
}

func (c *compiler) line(text string) (action, error) {
	w, err := split(text)
	if err != nil {
		return nil, err
	}
	v, err := spell.Find("verb", w.verb, c.verbs, func(v verb) string { return v.name })
	if err != nil {
		return nil, err
	}
	c.steps++
	w.verb = v.name
	return v.compile(w)
}

// nodeStep is the part that operations and faults share.
type nodeStep struct {
	target reference
	args   []string
	params cluster.Params
}

func (c *compiler) nodeStep(v cluster.Verb, w words, allowed []cluster.Param) (step nodeStep, err error) {
	allowed = append(slices.Clip(allowed), asParam)
	if w = w.given(allowed); len(v.Args) > 0 && v.Args[len(v.Args)-1] == "DURATION" {
		w.args = joinDuration(w.args, len(v.Args))
	}
	if v.Operands != cluster.Words && len(w.args) == 1 && len(w.params) > 0 { // no key
		if _, err := findParam(w.params[0][0], allowed); err != nil {
			return step, fmt.Errorf(`%w (quote a key that has "=" in it)`, err)
		}
	}
	if v.Operands == cluster.Words || len(w.args) == 0 {
		operands := [][]string{v.Args, {"KEY"}, {"KEY"}, {"[PREFIX]"}, {"KEY..."}}[v.Operands]
		if err := checkArgs(w.args, w.verb, append([]string{"NODE"}, operands...)...); err != nil {
			return step, err
		}
	}
	if step.target, err = c.node(w.args[0]); err != nil {
		return step, err
	}
	if !v.Takes(step.target.role) {
		return step, fmt.Errorf("%s does not take %s; only a %s does", step.target.name, w.verb, strings.Join(v.Roles, " or "))
	}
	if step.params, err = c.params(w, allowed...); err != nil {
		return step, err
	}
	step.args = w.args[1:]
	return step, c.name(&step.target, step.params)
}

func (c *compiler) operation(v cluster.Verb, w words) (action, error) {
	return c.calls(v, w, workloads.StepParams(v), func(ctx context.Context, s *Stage, client int, call workloads.Call) {
		s.client.Step(ctx, client, call)
	})
}

func (c *compiler) await(get cluster.Verb, w words) (action, error) {
	return c.calls(get, w, workloads.AwaitParams(get), func(ctx context.Context, s *Stage, client int, call workloads.Call) {
		s.client.Await(ctx, client, call)
	})
}

// calls makes the call on each of the step's nodes in turn.
func (c *compiler) calls(v cluster.Verb, w words, allowed []cluster.Param, do func(context.Context, *Stage, int, workloads.Call)) (action, error) {
	step, err := c.nodeStep(v, w, allowed)
	if err != nil {
		return nil, err
	}
	on := func(node string) workloads.Call {
		return workloads.Call{Verb: v, Node: node, Args: step.args, Params: step.params}
	}
	for _, node := range step.target.known() {
		req, err := on(node).Check()
		if err == nil {
			req.Role = step.target.role
			err = c.plan.Admit(req)
		}
		if err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context, s *Stage, client int) error {
		nodes, err := s.resolve(ctx, step.target)
		for _, node := range nodes {
			do(ctx, s, client, on(node))
		}
		return err
	}, nil
}

// fault strikes all of the step's nodes at once.
func (c *compiler) fault(v cluster.Verb, w words) (action, error) {
	step, err := c.nodeStep(v, w, v.Params)
	if err != nil {
		return nil, err
	}
	var peer reference
	if len(v.Args) > 0 && strings.Trim(v.Args[0], "[]") == "PEER" && len(step.args) > 0 {
		if peer, err = c.node(step.args[0]); err != nil {
			return nil, err
		}
		step.args = step.args[1:]
	}
	if err := nemesis.CheckLink(v.Name, step.target.role, peer.role, c.layout); err != nil {
		return nil, err
	}
	// A role is one peer, or the idle links among its nodes' would have no proof.
	if len(peer.nodes) > 1 {
		peer.nodes = []string{peer.role}
	}
	orders := func(nodes, peers []string) (all []nemesis.Order) {
		for _, node := range nodes {
			for _, peer := range peers {
				all = append(all, nemesis.Order{Verb: v.Name, Node: node, Peer: peer, Args: step.args, Params: step.params})
			}
		}
		return all
	}
	if err := c.admit(orders(step.target.known(), peer.known())); err != nil {
		return nil, err
	}
	return func(ctx context.Context, s *Stage, _ int) error {
		nodes, err := s.resolve(ctx, step.target)
		peers, peerErr := s.resolve(ctx, peer)
		if err := errors.Join(err, peerErr); err != nil {
			return err
		}
		var strikes errgroup.Group
		for _, o := range orders(nodes, reference{nodes: peers}.known()) {
			strikes.Go(func() error { return s.nemesis.Apply(ctx, o) })
		}
		return strikes.Wait()
	}, nil
}

func (c *compiler) admit(orders []nemesis.Order) error {
	for _, o := range orders {
		if err := nemesis.Check(o); err != nil {
			return err
		}
		if err := c.plan.Admit(o.Request()); err != nil {
			return err
		}
	}
	return nil
}
