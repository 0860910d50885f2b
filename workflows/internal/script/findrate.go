package script

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workloads"
)

var findRateVerb = Verb{
	Verb: cluster.Verb{
		Name: "find-rate", Args: []string{"WORKLOAD"}, Params: workloads.SearchParams(),
		Help: "search for a workload's highest rate that keeps p99 within a limit",
	},
	Sort: Control, compile: (*compiler).findRate,
}

func (c *compiler) findRate(v Verb, s scenario.Step) (action, error) {
	offer, params, err := c.workload(v, s)
	if err != nil {
		return nil, err
	}
	load, err := offer.Plan(params, c.layout.Nodes)
	if err != nil {
		return nil, err
	}
	search, err := workloads.PlanSearch(load, params)
	if err == nil {
		err = c.addTime(search.Length())
	}
	if err != nil {
		return nil, err
	}
	c.streams++
	place := c.streams
	return c.admitLoad(load, func(ctx context.Context, s *Stage, _ int) error {
		search.Run(ctx, s.client, s.seedFor(place), s.report)
		return nil
	})
}
