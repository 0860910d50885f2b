package server

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

const (
	maxGraphs = 1024
	// maxFrames is how many frames a graph keeps while nobody reads it.
	maxFrames = 256
)

// cache has one snapshot of each open graph, and knows which are out of date.
type cache struct {
	fetch func(context.Context, wire.Fetch) (wire.Contents, error)
	// opened tells the stream of a graph to register, and answered that it has.
	opened, answered node.Signal

	mu     sync.Mutex
	graphs map[string]*cached
	// order has the graphs' names as they were opened.
	order []string
}

type cached struct {
	// loading lets one request fetch while the others wait for what it brings.
	loading *semaphore.Weighted
	// registered says that PD has answered the graph's Open.
	registered bool
	snapshot   *snapshot
	// heard is the highest revision known to exist. A snapshot below it is invalid.
	heard uint64
	// frames are those that go past the snapshot, in order.
	frames []wire.Frame
}

func (c *cache) names() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.order)
}

func (c *cache) invalidated() (rev uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, g := range c.graphs {
		rev = max(rev, g.heard)
	}
	return rev
}

func (c *cache) invalidate(frame wire.Frame) {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.graphs[frame.Graph]
	g.heard = max(g.heard, frame.Rev)
	if len(g.frames) < maxFrames {
		g.frames = append(g.frames, frame)
	} else {
		g.frames = []wire.Frame{{Rev: frame.Rev, Gap: true}}
	}
}

// registered takes a handshake's records. A graph that has not moved keeps its
// snapshot; a new incarnation always has a new revision.
func (c *cache) registered(records map[string]wire.Record) {
	defer c.answered.Notify()
	c.mu.Lock()
	defer c.mu.Unlock()
	for name, record := range records {
		g := c.graphs[name]
		g.registered = true
		if record.Rev > g.heard {
			g.heard, g.frames = record.Rev, []wire.Frame{{Rev: record.Rev, Gap: true}}
		}
	}
}

// heardOf invalidates a snapshot as soon as a commit is answered, so that a Server reads
// its own writes even while their frame waits for its window.
func (c *cache) heardOf(graph string, rev uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	g := c.graphs[graph]
	g.heard = max(g.heard, rev)
}

// open registers a graph with PD before its first read. One that does not exist
// is registered too, so that the Server hears of its creation.
func (c *cache) open(ctx context.Context, name string) (*cached, error) {
	c.mu.Lock()
	g := c.graphs[name]
	if g == nil && len(c.order) < maxGraphs {
		g = &cached{loading: semaphore.NewWeighted(1)}
		c.graphs[name], c.order = g, append(c.order, name)
		c.opened.Notify()
	}
	c.mu.Unlock()
	if g == nil {
		return nil, fmt.Errorf("too many graphs are open; the limit is %d", maxGraphs)
	}
	return g, c.answered.Await(ctx, func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		return g.registered
	})
}

// pin returns a snapshot that has every change heard of before the call or, if
// current, every change committed before it.
func (c *cache) pin(ctx context.Context, name string, current bool) (*snapshot, error) {
	g, err := c.open(ctx, name)
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	have, need := g.snapshot, g.heard
	c.mu.Unlock()
	if !current {
		if have.covers(need) {
			return have, nil
		}
		if err := g.loading.Acquire(ctx, 1); err != nil {
			return nil, context.Cause(ctx)
		}
		defer g.loading.Release(1)
	}
	c.mu.Lock()
	have, request := g.snapshot, g.lacks()
	c.mu.Unlock()
	if !current && have.covers(need) {
		return have, nil
	}
	request.Graph, request.Current = name, current
	contents, err := c.fetch(ctx, request)
	if err != nil {
		return nil, err
	}
	next, err := have.with(name, contents)
	if err != nil {
		return nil, err
	}
	c.install(g, next)
	return next, nil
}

// lacks returns the keys that the frames name, if they follow on from the snapshot
// without a gap.
func (g *cached) lacks() wire.Fetch {
	full := wire.Fetch{AtLeast: g.heard, Full: true}
	if g.snapshot == nil {
		return full
	}
	request := wire.Fetch{AtLeast: g.heard, Since: g.snapshot.Rev}
	for _, frame := range g.frames {
		if frame.Rev <= request.Since {
			continue
		}
		if frame.Gap || frame.From > request.Since {
			return full
		}
		request.Keys, request.Since = append(request.Keys, frame.Keys...), frame.Rev
	}
	return request
}

// install never goes back, however fetches overtake each other.
func (c *cache) install(g *cached, next *snapshot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !g.snapshot.covers(next.Rev) {
		g.snapshot, g.heard = next, max(g.heard, next.Rev)
	}
	g.frames = slices.DeleteFunc(g.frames, func(frame wire.Frame) bool { return frame.Rev <= next.Rev })
}
