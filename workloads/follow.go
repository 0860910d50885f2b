package workloads

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// A selector is resolved again after followInterval, and sooner after a failure, but not within followGap.
const (
	followInterval = 500 * time.Millisecond
	followGap      = 50 * time.Millisecond
)

// followed is a selector that load is sent to. Load never waits for it: until another node is
// known, operations go to the last one and fail there, so the history shows the outage.
type followed struct {
	node atomic.Pointer[string]
	// failed is signalled when an operation on the node has not succeeded.
	failed chan struct{}
	stop   func()
}

// Follow resolves a selector, such as "leader", and keeps that up to date until Unfollow, or until ctx
// ends. A workload may then name the selector as it would a node.
func (c *Client) Follow(ctx context.Context, selector string) error {
	picker := c.Cluster.(cluster.Selector)
	first, err := picker.Select(ctx, selector)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	f := &followed{failed: make(chan struct{}, 1), stop: func() { cancel(); <-done }}
	f.node.Store(&first)
	if _, already := c.following.LoadOrStore(selector, f); already {
		cancel()
		return nil
	}
	go func() {
		defer close(done)
		for pace.Sleep(ctx, followGap) == nil {
			select {
			case <-f.failed:
			case <-time.After(followInterval):
			case <-ctx.Done():
				return
			}
			if node, err := picker.Select(ctx, selector); err == nil {
				f.node.Store(&node)
			}
		}
	}()
	return nil
}

// Unfollow stops following every selector. No workload may be running.
func (c *Client) Unfollow() {
	for selector := range c.following.Range {
		if f, found := c.following.LoadAndDelete(selector); found {
			f.(*followed).stop()
		}
	}
}

// locate returns the node that a workload's name for one stands for now.
func (c *Client) locate(name string) (node string) {
	if f, follows := c.following.Load(name); follows {
		return *f.(*followed).node.Load()
	}
	return name
}

// lookAgain says that an operation which was sent by a name has not succeeded.
func (c *Client) lookAgain(name string) {
	if f, follows := c.following.Load(name); follows {
		select {
		case f.(*followed).failed <- struct{}{}:
		default:
		}
	}
}
