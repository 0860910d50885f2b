package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workloads"
)

var (
	startVerb = Verb{
		Verb: cluster.Verb{Name: "start", Args: []string{"WORKLOAD"}, Params: []cluster.Param{{Name: "name"}}, Help: "start a workload in the background"},
		Sort: Control, compile: (*compiler).start,
	}
	stopVerb = Verb{
		Verb: cluster.Verb{Name: "stop", Args: []string{"[NAME]"}, Help: "stop one workload, or all"},
		Sort: Control, compile: (*compiler).stop,
	}
)

// startedLoad is a workload that the steps so far have started and not stopped.
type startedLoad struct {
	*workloads.Workload
	name string
	at   tree.Pos
	// since is the script's time at its start.
	since time.Duration
}

func (c *compiler) loadNames() (names []string) {
	for _, load := range c.loads {
		names = append(names, load.name)
	}
	return names
}

// checkLength refuses a workload that would pass its limits by the current step, at which it ends.
func (c *compiler) checkLength(load startedLoad) error {
	if err := load.CheckLength(c.time - load.since); err != nil {
		return fmt.Errorf("workload %q: %w", load.name, err)
	}
	c.size = c.size.Plus(load.Size(c.time - load.since))
	return nil
}

// workload finds the workload that a line names, and parses its parameters together with the verb's.
func (c *compiler) workload(v Verb, s scenario.Step) (offer workloads.Offer, params cluster.Params, err error) {
	if len(s.Args) == 0 {
		return offer, nil, v.checkArgs(s)
	}
	if offer, err = spell.Find("workload", s.Args[0], c.offers, func(o workloads.Offer) string { return o.Name }); err == nil {
		v.Params = slices.Concat(offer.Params, v.Params)
		params, err = c.arguments(v, s.Resolve(v.Args, v.Params))
	}
	return offer, params, err
}

// admitLoad shows the plan a workload's first requests. It returns an action that finds the nodes
// which the workload's selectors pick, has the client follow those, and then does begin.
func (c *compiler) admitLoad(load *workloads.Workload, begin action) (action, error) {
	roles := map[string]string{}
	for _, call := range load.Calls() {
		r, err := c.node(call.Node)
		switch {
		case err != nil:
			return nil, err
		case !call.Verb.Takes(r.role):
			return nil, fmt.Errorf("%s does not take %s", r.name, call.Verb.Name)
		case r.selector != "":
			roles[r.selector] = r.role
		}
	}
	samples, err := load.Samples()
	for i := 0; err == nil && i < len(samples); i++ {
		if role, selected := roles[samples[i].Node]; selected {
			samples[i].Node, samples[i].Role = "", role
		}
		err = c.plan.Admit(samples[i])
	}
	return func(ctx context.Context, s *Stage, client int) error {
		for selector := range roles {
			if err := s.client.Follow(s.lasting, selector); err != nil {
				return fmt.Errorf("finding %s: %w", selector, err)
			}
		}
		return begin(ctx, s, client)
	}, err
}

func (c *compiler) start(v Verb, s scenario.Step) (action, error) {
	offer, params, err := c.workload(v, s)
	if err != nil {
		return nil, err
	}
	name := strings.ToLower(params.Text("name", offer.Name))
	if slices.Contains(c.loadNames(), name) {
		return nil, fmt.Errorf("a workload named %q is running; give this one another name=", name)
	}
	if len(c.loads) == maxLoads {
		return nil, fmt.Errorf("too many workloads at once; the limit is %d", maxLoads)
	}
	load, err := offer.Plan(params, c.layout.Nodes)
	if err != nil {
		return nil, err
	}
	c.loads = append(c.loads, startedLoad{Workload: load, name: name, at: s.At, since: c.time})
	c.measures = c.measures || load.Measures()
	c.streams++
	place := c.streams
	return c.admitLoad(load, func(_ context.Context, s *Stage, _ int) error {
		stop := load.Start(s.lasting, s.client, s.seedFor(place))
		if _, running := s.loads.LoadOrStore(name, runningLoad{stop: stop, periodic: load.Periodic()}); running {
			stop()
			return errors.New("workload " + name + " was started again before it was stopped")
		}
		return nil
	})
}

// stop takes a workload's name, or none for all of them.
func (c *compiler) stop(v Verb, s scenario.Step) (action, error) {
	if _, err := c.arguments(v, s); err != nil {
		return nil, err
	}
	if len(s.Args) == 0 {
		var err error
		for _, load := range c.loads {
			err = cmp.Or(err, c.checkLength(load))
		}
		c.loads = nil
		return func(_ context.Context, s *Stage, _ int) error { s.Close(); return nil }, err
	}
	i, err := spell.Match("running workload", s.Args[0], c.loadNames())
	if err != nil {
		return nil, err
	}
	load := c.loads[i]
	c.loads = slices.Delete(c.loads, i, i+1)
	return func(_ context.Context, s *Stage, _ int) error { s.stop(load.name); return nil }, c.checkLength(load)
}
