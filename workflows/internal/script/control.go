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
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
	"github.com/stalemate-dev/stalemate/workloads"
)

// The steps of this file name no node: they are about time and load.

func (c *compiler) plain(w words, args ...string) error {
	if err := checkArgs(w.args, w.verb, args...); err != nil {
		return err
	}
	_, err := c.params(w)
	return err
}

func (c *compiler) sleep(w words) (action, error) {
	if err := c.plain(w, "DURATION"); err != nil {
		return nil, err
	}
	d, err := c.spend(w.args[0])
	return func(ctx context.Context, s *Stage, _ int) error { return s.client.Recorder.Sleep(ctx, d) }, err
}

func (c *compiler) heal(w words) (action, error) {
	return func(ctx context.Context, s *Stage, _ int) error { return s.nemesis.Heal(ctx) }, c.plain(w)
}

func (c *compiler) chaos(w words) (action, error) {
	w = w.given(nemesis.ScheduleParams())
	if err := checkArgs(w.args, w.verb, "DURATION"); err != nil {
		return nil, err
	}
	length, err := c.spend(w.args[0])
	if err != nil {
		return nil, err
	}
	params, err := c.params(w, nemesis.ScheduleParams()...)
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

// checkLength refuses a workload that would pass its limits by the current step.
func (c *compiler) checkLength(load startedLoad) error {
	if err := load.CheckLength(c.time - load.since); err != nil {
		return fmt.Errorf("workload %q: %w", load.name, err)
	}
	return nil
}

func (c *compiler) start(w words) (action, error) {
	if len(w.args) == 0 {
		return nil, checkArgs(w.args, w.verb, "WORKLOAD")
	}
	offer, err := spell.Find("workload", w.args[0], c.offers, func(o workloads.Offer) string { return o.Name })
	if err != nil {
		return nil, err
	}
	allowed := append(slices.Clip(offer.Params), cluster.Param{Name: "name"})
	w = w.given(allowed)
	if err := checkArgs(w.args, w.verb, "WORKLOAD"); err != nil {
		return nil, err
	}
	params, err := c.params(w, allowed...)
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
	c.loads = append(c.loads, startedLoad{Workload: load, name: name, at: c.at, since: c.time})
	samples, err := load.Samples()
	for i := 0; err == nil && i < len(samples); i++ {
		err = c.plan.Admit(samples[i])
	}
	c.streams++
	place := c.streams
	return func(_ context.Context, s *Stage, _ int) error {
		stop := load.Start(s.lasting, s.client, s.seedFor(place))
		if _, running := s.loads.LoadOrStore(name, runningLoad{stop: stop, periodic: load.Periodic()}); running {
			stop()
			return errors.New("workload " + name + " was started again before it was stopped")
		}
		return nil
	}, err
}

// stop takes a workload's name, or none for all of them.
func (c *compiler) stop(w words) (action, error) {
	if err := c.plain(w, "[NAME]"); err != nil {
		return nil, err
	}
	if len(w.args) == 0 {
		var err error
		for _, load := range c.loads {
			err = cmp.Or(err, c.checkLength(load))
		}
		c.loads = nil
		return func(_ context.Context, s *Stage, _ int) error { s.Close(); return nil }, err
	}
	i, err := spell.Match("running workload", w.args[0], c.loadNames())
	if err != nil {
		return nil, err
	}
	load := c.loads[i]
	c.loads = slices.Delete(c.loads, i, i+1)
	return func(_ context.Context, s *Stage, _ int) error { s.stop(load.name); return nil }, c.checkLength(load)
}
