package rocksdb

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// This file has the steps that keep a state for later: snapshots, checkpoints and backups.

// named holds what steps have made, by the name that they gave it.
type named[T any] struct {
	mu  sync.Mutex
	all map[string]T
}

func (n *named[T]) load(name string) (T, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	v, found := n.all[name]
	return v, found
}

func (n *named[T]) store(name string, v T) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.all == nil {
		n.all = map[string]T{}
	}
	n.all[name] = v
}

func (n *named[T]) remove(name string) (T, bool) {
	n.mu.Lock()
	defer n.mu.Unlock()
	v, found := n.all[name]
	delete(n.all, name)
	return v, found
}

func (n *named[T]) names() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Sorted(maps.Keys(n.all))
}

// notThere answers a step whose snapshot, transaction or copy has ended, or could not be made.
// The step that failed to make it has its own outcome.
func notThere(what, name string) cluster.Reply {
	return cluster.Reply{Outcome: history.Refused, Excused: true, Error: fmt.Sprintf("there is no %s %s now", what, name)}
}

// momentOf returns the moment of an operation on the primary that is about to be sent.
func (r *running) momentOf(o node.Request) node.Moment {
	return node.Moment{ID: o.ID, At: r.beforeInFlight(span{}, o.At)}
}

func (r *running) snapshot(ctx context.Context, in *instance, o node.Request) cluster.Reply {
	old, found := r.snapshots.remove(o.Name)
	if o.Ends = old.ID; o.Action == node.DropSnapshot && !found {
		return notThere("snapshot", o.Name)
	}
	m := r.momentOf(o)
	answer, reply := r.send(ctx, in, o, nil)
	if o.Action == node.Snapshot && reply.Outcome == history.OK {
		m.At = min(m.At, cmp.Or(answer.Writing, m.At))
		r.snapshots.store(o.Name, m)
	}
	return reply
}

// savedCopy is a checkpoint or a backup, and the state that it must have.
type savedCopy struct {
	node.Copy
	moment node.Moment
}

func (r *running) makeCopy(ctx context.Context, in *instance, o node.Request) cluster.Reply {
	r.copies.remove(o.Name)
	o.Copy.Folder = in.config.ScratchName(o.ID)
	m := r.momentOf(o)
	answer, reply := r.send(ctx, in, o, nil)
	if reply.Outcome != history.OK {
		return reply
	}
	m.At, _ = r.promises.since(in.Name, answer.View, m.At)
	switch {
	case in.Role == primary:
		m.Flushed = o.Flush
	case answer.Overlapped:
		m.At = 0
	default:
		m.At = min(m.At, answer.Moment.At)
	}
	m.Copied = r.env.Recorder.Now()
	r.copies.store(o.Name, savedCopy{o.Copy, m})
	return reply
}

// openCopy makes a reader open a copy, and the primary take a copy's files for its own.
func (r *running) openCopy(ctx context.Context, in *instance, o node.Request, req cluster.Request) cluster.Reply {
	name := req.Params.Text("from", "")
	saved, found := r.copies.load(name)
	if !found {
		return notThere("checkpoint or backup", name)
	}
	if o.Copy = saved.Copy; in.Role == primary {
		return r.restore(ctx, in, o, saved)
	}
	if o.Moment, o.Config.Data = saved.moment, o.Config.ScratchName(o.ID); !saved.Backup {
		o.Config.Data, o.Copy = saved.Folder, node.Copy{}
	}
	return r.open(ctx, in, o)
}

// restore takes the primary back to a copy. The history gets a scan of what the primary then
// has, which must be the copy's state, and a batch that sets each written key to that state.
func (r *running) restore(ctx context.Context, in *instance, o node.Request, saved savedCopy) cluster.Reply {
	rd := pendingRead{running: r, in: in, moment: saved.moment}
	var reply cluster.Reply
	if rd.answer, reply = r.openPrimary(ctx, in, o); reply.Outcome != history.OK {
		r.promises.loseTrack()
		return reply
	}
	rd.since, rd.weakened = r.promises.since(primary, rd.answer.View, saved.moment.At)
	rd.since = r.beforeMissing(span{}, rd.since, saved.moment.Flushed)
	found := rd.scan(capi.Range{}, rd.answer.Entries)
	state := map[string]*string{}
	for _, item := range found.Items {
		state[item.Key] = item.Value
	}
	batch := history.Op{Kind: history.Batch, Outcome: history.OK}
	for _, key := range r.written.names() {
		batch.Items = append(batch.Items, history.Item{Key: key, Value: state[key]})
		o.Entries = append(o.Entries, entry(key, nil))
	}
	r.writes.replaced(o)
	reply.Parts, reply.Items = []history.Op{found, batch}, slices.Clone(batch.Items)
	return reply
}
