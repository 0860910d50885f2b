package script

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

var sleepVerb = Verb{
	Verb: cluster.Verb{Name: "sleep", Shared: true, Args: []string{"DURATION"}, Help: "wait, while workloads and faults go on"}, Sort: Control,
	compile: func(c *compiler, v Verb, s scenario.Step) (action, error) {
		if _, err := c.arguments(v, s); err != nil {
			return nil, err
		}
		d, err := c.spend(s.Args[0])
		underLoad := len(c.loads) > 0
		c.sleepsUnderLoad = c.sleepsUnderLoad || underLoad
		return func(ctx context.Context, s *Stage, _ int) error {
			if underLoad && s.Pass != nil {
				return s.sleepInSlices(ctx, d)
			}
			return s.client.Recorder.Sleep(ctx, d)
		}, err
	},
}
