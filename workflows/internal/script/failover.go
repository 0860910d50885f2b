package script

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

const failoverGap = 50 * time.Millisecond

var errReplaced = errors.New("another node leads")

var awaitFailoverVerb = Verb{
	Verb: cluster.Verb{
		Name: "await-failover", Shared: true, Args: []string{"NODE"}, Help: "wait until another node of the node's role says that it leads",
		Params: []cluster.Param{
			{Name: "timeout", Help: "how long to wait", Type: cluster.Duration, Min: float64(time.Millisecond), Max: float64(time.Hour)},
			{Name: "expect", Help: "with any, the steps go on even if none does", Choices: []string{string(history.OK), string(history.Any)}},
		},
	},
	Sort: Control, compile: (*compiler).awaitFailover,
}

func (c *compiler) awaitFailover(v Verb, s scenario.Step) (action, error) {
	params, err := c.arguments(v, s)
	if err != nil {
		return nil, err
	}
	old, err := c.node(s.Args[0])
	if err != nil {
		return nil, err
	}
	if len(old.nodes) > 1 || !slices.ContainsFunc(c.layout.Selectors, func(s cluster.Selection) bool { return s.Role == old.role }) {
		return nil, fmt.Errorf("%s is not one node of a role that has a leader", old.name)
	}
	limit := params.Duration("timeout", cmp.Or(c.layout.Recovery, c.layout.Timeout))
	return func(ctx context.Context, s *Stage, _ int) error {
		nodes, err := s.resolveAll(ctx, old)
		if err != nil || s.awaitSuccessor(ctx, nodes[0], old.role, limit) || params.Text("expect", "") == string(history.Any) {
			return err
		}
		return fmt.Errorf("no other node than %s led within %s", nodes[0], limit)
	}, nil
}

// awaitSuccessor asks each node by itself, so that a silent one holds up no other.
func (s *Stage) awaitSuccessor(ctx context.Context, old, role string, limit time.Duration) (found bool) {
	reporter, reports := s.cluster.(cluster.LeaderReporter)
	ctx, cancel := s.client.Recorder.WithTimeout(ctx, limit, context.DeadlineExceeded)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var asking sync.WaitGroup
	for _, node := range s.members(role) {
		asking.Go(func() {
			for more := reports && node != old; more; more = pace.Sleep(ctx, failoverGap) == nil {
				if groups, _ := reporter.Leads(ctx, node); len(groups) > 0 {
					stop(errReplaced)
				}
			}
		})
	}
	asking.Wait()
	return errors.Is(context.Cause(ctx), errReplaced)
}
