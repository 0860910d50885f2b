package client

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// greetingKey is read by a node's driver whenever the node has started.
	greetingKey = "stalemate"
	// slowStart is how much longer than an operation that read may take, since the driver may be starting.
	slowStart = 15 * time.Second
)

// drivers has one process for each node, so that a driver which waits for a paused
// node holds up no other. If any of them misbehaves, none of their replies is trusted.
type drivers struct {
	watch Watch
	site  *cluster.Site
	// trusted ends, with the reason as its cause, at the first misbehaviour.
	trusted  context.Context
	distrust context.CancelCauseFunc

	mu     sync.RWMutex
	byNode map[string]*driver
}

func (ds *drivers) of(t Target) *driver {
	ds.mu.RLock()
	defer ds.mu.RUnlock()
	return ds.byNode[t.Name]
}

func (ds *drivers) all() []*driver {
	ds.mu.RLock()
	defer ds.mu.RUnlock()
	return slices.Collect(maps.Values(ds.byNode))
}

// Connect starts the driver of a node that serves, if the node needs one and has none. It waits
// for the driver's first answer, so that no operation is charged for the driver's start.
func (c *Client) Connect(ctx context.Context, t Target) error {
	if !c.file.Client.Drives(t.Role) || c.drivers.of(t) != nil {
		return nil
	}
	d, err := startDriver(&c.drivers, t, c.file.Client)
	if err != nil {
		return fmt.Errorf("the driver for %s: %w", t.Name, err)
	}
	c.drivers.mu.Lock()
	if c.drivers.byNode == nil {
		c.drivers.byNode = map[string]*driver{}
	}
	c.drivers.byNode[t.Name] = d
	c.drivers.mu.Unlock()
	c.Greet(ctx, t)
	return context.Cause(c.drivers.trusted)
}

// Greet has a node's driver read a key until that succeeds, for about the time of one operation.
// That takes up the driver's own start, and a connection that it kept to the node's last process.
func (c *Client) Greet(ctx context.Context, t Target) {
	get := c.file.Client.Verbs.Find(string(history.Get))
	if get == nil || !get.Driven() || !t.Role.Takes(get.Name) {
		return
	}
	req := cluster.Request{Op: history.Op{Node: t.Name, Kind: history.Get, Key: c.site.Prefix + greetingKey}}
	for began := time.Now(); c.drivers.trusted.Err() == nil; {
		waiting, cancel := c.drivers.watch.Recorder.WithTimeout(ctx, c.file.Timeout+slowStart, errors.New("timed out"))
		reply := c.drivers.of(t).do(waiting, t.Address(get.Port), req)
		cancel()
		follows := reply.Outcome == history.Refused && t.Role.OnlyLeaderTakes(history.Get)
		if reply.Outcome == history.OK || follows || time.Since(began) > c.file.Timeout || pace.Sleep(ctx, time.Since(began)/4) != nil {
			return
		}
	}
}

// Trusted ends if a driver misbehaves, and its cause says how.
func (c *Client) Trusted() context.Context { return c.drivers.trusted }

// Waiting reports whether a driver still owes a reply.
func (c *Client) Waiting() bool { return slices.ContainsFunc(c.drivers.all(), (*driver).waiting) }

// Settle ends the drivers after the last operation, and returns why they cannot be
// trusted, if so. Nothing but a driver's own fault may keep it from answering by now.
func (c *Client) Settle(ctx context.Context) error {
	patient, cancel := c.drivers.watch.Recorder.WithTimeout(ctx, patience, errHangs)
	defer cancel()
	for c.Waiting() && c.drivers.trusted.Err() == nil && patient.Err() == nil {
		_ = pace.Sleep(patient, 2*time.Millisecond)
	}
	var ending sync.WaitGroup
	for _, d := range c.drivers.all() {
		if d.waiting() && errors.Is(context.Cause(patient), errHangs) {
			d.blame(errHangs)
		}
		ending.Go(d.close)
	}
	ending.Wait()
	return context.Cause(c.drivers.trusted)
}
