package pd

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/flaw"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

// These bound what a stream holds for a Server that has stopped reading.
const (
	maxFrameKeys = 4096
	maxAlives    = 256
)

// outbox is what one stream has yet to send, and decides in which order.
type outbox struct {
	window time.Duration
	flaw   flaw.Flaw
	filled node.Signal

	mu sync.Mutex
	// arrivals numbers frames and Alives as they come.
	arrivals  uint64
	frames    map[string]*heldFrame
	alives    []heldAlive
	snapshots []wire.Snapshot
	// quietUntil is when each graph may have its next frame.
	quietUntil map[string]time.Time
	// sentRev is the highest revision in any frame that has left.
	sentRev uint64
}

type heldFrame struct {
	wire.Frame
	keys    map[string]bool
	arrival uint64
}

type heldAlive struct {
	wire.Echo
	arrival uint64
}

func newOutbox(window time.Duration, broken flaw.Flaw) *outbox {
	return &outbox{window: window, flaw: broken, frames: map[string]*heldFrame{}, quietUntil: map[string]time.Time{}}
}

func (o *outbox) add(edit func()) {
	defer o.filled.Notify()
	o.mu.Lock()
	defer o.mu.Unlock()
	o.arrivals++
	edit()
}

// merge adds a change to its graph's next frame.
func (o *outbox) merge(change wire.Frame) {
	o.add(func() {
		held := o.frames[change.Graph]
		if held == nil {
			held = &heldFrame{Frame: wire.Frame{Graph: change.Graph, From: change.From}, keys: map[string]bool{}, arrival: o.arrivals}
			o.frames[change.Graph] = held
		}
		for _, key := range change.Keys {
			held.keys[key] = true
		}
		held.Rev = max(held.Rev, change.Rev)
		if held.Gap = held.Gap || change.Gap || len(held.keys) > maxFrameKeys; held.Gap {
			clear(held.keys)
		}
	})
}

// alive queues an Alive behind every frame that is held now. It waits for their
// windows rather than hurry them, which would break the limit on frames.
func (o *outbox) alive(echo wire.Echo) {
	o.add(func() {
		if o.alives = append(o.alives, heldAlive{echo, o.arrivals}); len(o.alives) > maxAlives {
			o.alives = o.alives[1:]
		}
	})
}

func (o *outbox) snapshot(records map[string]wire.Record) {
	o.add(func() { o.snapshots = append(o.snapshots, wire.Snapshot{Records: records}) })
}

// lag is how far a Server that has heard of a revision is behind its frames.
func (o *outbox) lag(invalidated uint64) int64 {
	o.mu.Lock()
	defer o.mu.Unlock()
	return int64(o.sentRev - min(o.sentRev, invalidated))
}

// take returns the next message if one may go now, or else when a held frame
// may. That time is zero if none is held.
func (o *outbox) take(now time.Time) (message *wire.Down, retry time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.snapshots) > 0 {
		message, o.snapshots = &wire.Down{Snapshot: &o.snapshots[0]}, o.snapshots[1:]
		return message, retry
	}
	if len(o.alives) > 0 && !o.waitsForFrame(o.alives[0]) {
		message, o.alives = &wire.Down{Alive: &o.alives[0].Echo}, o.alives[1:]
		return message, retry
	}
	var next *heldFrame
	for graph, held := range o.frames {
		if due := o.quietUntil[graph]; next == nil || due.Before(retry) {
			next, retry = held, due
		}
	}
	if next == nil || retry.After(now) {
		return nil, retry
	}
	delete(o.frames, next.Graph)
	o.quietUntil[next.Graph], o.sentRev = now.Add(o.window), max(o.sentRev, next.Rev)
	next.Keys = slices.Sorted(maps.Keys(next.keys))
	return &wire.Down{Frame: &next.Frame}, time.Time{}
}

func (o *outbox) waitsForFrame(alive heldAlive) bool {
	// FLAW: an Alive overtakes a frame that is waiting for its window.
	if o.flaw == flaw.AliveBeforeFrames {
		return false
	}
	for _, held := range o.frames {
		if held.arrival < alive.arrival {
			return true
		}
	}
	return false
}

// next waits for a message that may go.
func (o *outbox) next(ctx context.Context) (*wire.Down, error) {
	for ctx.Err() == nil {
		filled := o.filled.Next()
		message, retry := o.take(time.Now())
		if message != nil {
			return message, nil
		}
		var due <-chan time.Time
		if !retry.IsZero() {
			due = time.After(time.Until(retry))
		}
		select {
		case <-filled:
		case <-due:
		case <-ctx.Done():
		}
	}
	return nil, context.Cause(ctx)
}
