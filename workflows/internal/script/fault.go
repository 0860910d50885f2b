package script

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

func faultVerb(fault cluster.Verb, layout cluster.Layout) Verb {
	v := Verb{Verb: fault, Sort: Fault, Undoes: nemesis.Undoes(fault.Name), compile: (*compiler).fault}
	v.Params = append(slices.Clip(fault.Params), asParam)
	v.Shared = true
	for _, own := range layout.Faults {
		if own.Undo == fault.Name {
			v.Undoes = own.Name
		}
	}
	if v.Undoes != "" {
		v.Sort = Undo
	}
	return v
}

var healVerb = Verb{
	Verb: cluster.Verb{Name: "heal", Shared: true, Help: "undo every fault that can be undone"}, Sort: Control,
	compile: func(c *compiler, v Verb, s scenario.Step) (action, error) {
		_, err := c.arguments(v, s)
		return func(ctx context.Context, s *Stage, _ int) error { return s.Heal(ctx) }, err
	},
}

var chaosVerb = Verb{
	Verb: cluster.Verb{Name: "chaos", Shared: true, Args: []string{"DURATION"}, Params: nemesis.ScheduleParams(), Help: "inject and undo random faults for that long"},
	Sort: Control, compile: (*compiler).chaos,
}

func (c *compiler) chaos(v Verb, s scenario.Step) (action, error) {
	c.disturbed = true
	params, err := c.arguments(v, s)
	if err != nil {
		return nil, err
	}
	length, err := c.spend(s.Args[0])
	if err != nil {
		return nil, err
	}
	schedule, err := nemesis.NewSchedule(length, params, c.layout)
	if err != nil {
		return nil, err
	}
	c.streams++
	place := c.streams
	return func(ctx context.Context, s *Stage, _ int) error {
		return s.nemesis.Run(ctx, schedule, s.seedFor(place))
	}, c.admit(schedule.Orders())
}

// fault strikes all of the step's nodes at once.
func (c *compiler) fault(v Verb, s scenario.Step) (action, error) {
	step, err := c.nodeStep(v, s)
	if err != nil {
		return nil, err
	}
	var peer reference
	takes := ""
	if len(v.Args) > 0 && len(step.args) > 0 {
		takes = strings.Trim(v.Args[0], "[]")
	}
	if takes == "PEER" || takes == "PEERS" {
		if peer, err = c.nodes(step.args[0]); err != nil {
			return nil, err
		}
		step.args = step.args[1:]
	}
	if err := c.checkLinks(v.Name, step.target, peer); err != nil {
		return nil, err
	}
	if takes == "PEER" {
		peer = peer.asRoles()
	} else if takes == "PEERS" && peer.within(step.target) {
		return nil, fmt.Errorf("%s is on both sides", peer.name)
	}
	orders := func(nodes, peers []string) (all []nemesis.Order) {
		for _, node := range nodes {
			for _, peer := range peers {
				all = append(all, nemesis.Order{Verb: v.Name, Node: node, Peer: peer, Args: step.args, Params: step.params})
			}
		}
		return all
	}
	c.faultTime += step.params.Duration("timeout", 0)
	if err := c.admit(orders(step.target.known(), peer.known())); err != nil {
		return nil, err
	}
	return func(ctx context.Context, s *Stage, _ int) error {
		resolve := s.resolve
		if v.Name == "join" {
			resolve = s.resolveAll
		}
		nodes, err := resolve(ctx, step.target)
		peers, peerErr := s.resolve(ctx, peer)
		if err := errors.Join(err, peerErr); err != nil {
			return err
		}
		if takes == "PEERS" { // "partition pd-leader pd" parts the leader from the other PDs
			if peers = slices.DeleteFunc(slices.Clone(peers), func(p string) bool { return slices.Contains(nodes, p) }); len(peers) == 0 {
				return fmt.Errorf("%s is on both sides", peer.name)
			}
			peers = []string{strings.Join(peers, ",")}
		}
		var strikes errgroup.Group
		for _, o := range orders(nodes, reference{nodes: peers}.known()) {
			strikes.Go(func() error { return s.nemesis.Apply(ctx, o) })
		}
		return strikes.Wait()
	}, nil
}

func (c *compiler) checkLinks(verb string, targets, peers reference) error {
	for _, target := range targets.each() {
		for _, peer := range peers.each() {
			if err := nemesis.CheckLink(verb, target.role, peer.role, c.layout); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *compiler) admit(orders []nemesis.Order) error {
	for _, o := range orders {
		if err := nemesis.Check(o); err != nil {
			return err
		}
		c.needs.Add(o, c.layout)
		c.partitions = c.partitions || o.Verb == "partition"
		c.leavesTraces = c.leavesTraces || nemesis.LeavesTraces(o.Verb)
		if err := c.plan.Admit(o.Request()); err != nil {
			return err
		}
	}
	return nil
}
