package script

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
)

const (
	// slice is short beside a machine's changes of speed, and long beside the switch between two sides.
	slice = 50 * time.Millisecond
	// firstSlice only gets the load going, since the other sides may have yet to start.
	firstSlice    = 5 * time.Millisecond
	freezeTimeout = time.Minute
)

// sleepInSlices passes after the last slice too, so that every side has been measured before any goes on.
func (s *Stage) sleepInSlices(ctx context.Context, d time.Duration) (err error) {
	ran, _ := s.client.Recorder.Running()
	for end, next := ran+int64(d), firstSlice; ran < end && err == nil; next = slice {
		if err = s.client.Recorder.Sleep(ctx, min(next, time.Duration(end-ran))); err == nil {
			err = s.standAside(context.WithoutCancel(ctx))
		}
		ran, _ = s.client.Recorder.Running()
	}
	return err
}

// standAside freezes the nodes during the others' turns. Their work in the background, such as a
// compaction, would otherwise be done for free, and at the others' cost.
func (s *Stage) standAside(ctx context.Context) (err error) {
	var nodes []cluster.Node
	for _, n := range s.auditing.Layout.Nodes {
		if node := s.cluster.Node(n.Name); node != nil {
			nodes = append(nodes, node)
		}
	}
	each := func(do func(cluster.Pauser, context.Context) error) error {
		ctx, cancel := context.WithTimeout(ctx, freezeTimeout)
		defer cancel()
		var all errgroup.Group
		for _, node := range nodes {
			all.Go(func() error {
				// A node that has crashed is a finding, and no reason to stop.
				if err := do(cluster.PauserOf(node), ctx); err != nil && node.Process().Running() {
					return fmt.Errorf("taking turns with the other side: %w", err)
				}
				return nil
			})
		}
		return all.Wait()
	}
	s.client.StandAside(func() {
		err = each(cluster.Pauser.Pause)
		s.Pass()
		err = cmp.Or(err, each(cluster.Pauser.Resume))
	})
	return err
}
