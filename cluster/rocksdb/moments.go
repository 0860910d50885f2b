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
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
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
func (r *running) momentOf(o node.Request) promise.Moment {
	return promise.Moment{ID: o.ID, At: r.promises.Visible(promise.Keys{}, o.At)}
}

func (r *running) snapshot(ctx context.Context, in *instance, o node.Request) cluster.Reply {
	old, found := r.snapshots.remove(o.Name)
	o.Ends = old.ID
	if o.Action == node.DropSnapshot && !found {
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
	moment promise.Moment
}

func (r *running) makeCopy(ctx context.Context, in *instance, o node.Request) cluster.Reply {
	r.copies.remove(o.Name)
	o.Copy.Folder = in.config.ScratchName(o.ID)
	m := r.momentOf(o)
	answer, reply := r.send(ctx, in, o, nil)
	if reply.Outcome != history.OK {
		return reply
	}
	source := promise.Read{Node: in.Name, Call: m.At, View: promise.View(answer.View), Moment: promise.Moment(answer.Moment)}
	made := promise.Copy{ID: o.ID, Source: source, Flushed: o.Flush, FilesChanged: answer.Overlapped}
	r.copies.store(o.Name, savedCopy{o.Copy, r.promises.Copied(r.now(), made)})
	return reply
}

// openCopy makes a reader open a copy, and the primary take a copy's files for its own.
func (r *running) openCopy(ctx context.Context, in *instance, o node.Request, req cluster.Request) cluster.Reply {
	name := req.Params.Text("from", "")
	saved, found := r.copies.load(name)
	if !found {
		return notThere("checkpoint or backup", name)
	}
	o.Copy = saved.Copy
	if in.Role == primary {
		return r.restore(ctx, in, o, saved)
	}
	o.Moment, o.Config.Data = node.Moment(saved.moment), o.Config.ScratchName(o.ID)
	if !saved.Backup {
		o.Config.Data, o.Copy = saved.Folder, node.Copy{}
	}
	return r.open(ctx, in, o)
}

// restore takes the primary back to a copy. The history gets a scan of what the primary then
// has, which must be the copy's state, and a batch that sets each written key to that state.
func (r *running) restore(ctx context.Context, in *instance, o node.Request, saved savedCopy) cluster.Reply {
	answer, reply := r.openPrimary(ctx, in, o)
	if reply.Outcome != history.OK {
		r.promises.RestoreFailed()
		return reply
	}
	rd := pendingRead{running: r, in: in, o: node.Request{At: o.At}, answer: answer}
	rd.read = r.promises.ReadOfRestored(saved.moment, promise.View(answer.View))
	found := rd.scan(capi.Range{}, answer.Entries)
	state := map[string]*string{}
	for _, item := range found.Items {
		state[item.Key] = item.Value
	}
	batch := history.Op{Kind: history.Batch, Outcome: history.OK}
	for _, key := range r.promises.Restored(r.now(), o.At) {
		batch.Items = append(batch.Items, history.Item{Key: key, Value: state[key]})
	}
	reply.Parts, reply.Items = []history.Op{found, batch}, slices.Clone(batch.Items)
	return reply
}
