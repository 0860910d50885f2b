package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

func (r *running) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	in, o := r.instance(req.Node), order(req)
	r.nameTransaction(&o, req.ID)
	switch o.Action {
	case node.Get, node.Scan:
		return r.read(ctx, in, o)
	case node.Write:
		return r.write(ctx, in, o, req.ID)
	case node.Open:
		o.Config = &in.config
		return r.open(ctx, in, o)
	case node.CatchUp:
		return r.catchUp(ctx, in, o)
	case node.Commit:
		return r.commit(ctx, in, o, req)
	case node.DropFamily:
		return r.dropFamily(ctx, in, o, req)
	case node.Prepare:
		r.prepared.Store(o.Name, req.Items)
	}
	_, reply := r.send(ctx, in, o, nil)
	if reply.Outcome != history.OK {
		return reply
	}
	switch o.Action {
	case node.Flush:
		r.writes.flushed(o.At, o.Families)
		r.durability.flushed(o.At, o.Families)
		r.promises.flushed(o.At, o.Families)
	case node.FlushWAL:
		r.writes.walFlushed(o.At)
	case node.Stats:
		if sample, err := cluster.SampleNode(ctx, in.node); err == nil {
			reply.Counters = append(reply.Counters, history.Counter{Name: "rss_bytes", Value: sample.RSSBytes})
		}
	}
	return reply
}

// nameTransaction gives each prepare a name of its own if writes can be lost. Otherwise a
// transaction whose end was lost would come back, and be committed in place of a later one.
func (r *running) nameTransaction(o *node.Request, id int64) {
	if r.durability == nil || !slices.Contains(setupActions, o.Action) {
		return
	}
	if o.Action == node.Prepare {
		r.latestPrepares.Store(o.Name, id)
	}
	if prepare, ok := r.latestPrepares.Load(o.Name); ok {
		o.Name = fmt.Sprint(o.Name, "-", prepare)
	}
}

// setupActions are the actions whose success later steps rely on.
var setupActions = []node.Action{node.CreateFamily, node.DropFamily, node.Prepare, node.Commit, node.Rollback}

// send makes the call and classifies its outcome.
func (r *running) send(ctx context.Context, in *instance, o node.Request, over func()) (node.Reply, cluster.Reply) {
	answer, err := in.call(ctx, o, over)
	reply := cluster.Reply{Outcome: history.OK, Error: answer.Error, Inside: answer.Inside, Counters: answer.Counters}
	changesKeys := o.Action == node.Write || o.Action == node.Commit || o.Action == node.DropFamily
	switch {
	case errors.Is(err, errDown):
		reply.Outcome, reply.Error = history.Fail, err.Error()
	case err != nil:
		reply.Outcome, reply.Error = history.Unknown, err.Error()
	case answer.Error != "" && changesKeys && !answer.NotSent:
		reply.Outcome = history.Unknown // it may have reached the WAL
	case answer.Error != "":
		reply.Outcome = history.Fail
	}
	if err == nil {
		r.promises.saw(in.Name, answer.View)
	}
	if reply.Outcome == history.OK {
		return answer, reply
	}
	isSetup := slices.Contains(setupActions, o.Action)
	reply.AfterError = r.promises.afterError(in.Name, o)
	reply.Excused = reply.AfterError || answer.Overlapped || r.promises.mayFail(in.Name, o) ||
		r.setupFailed.Load() && (isSetup || answer.NotSent)
	if isSetup {
		r.setupFailed.Store(true)
	}
	return answer, reply
}

func (r *running) write(ctx context.Context, in *instance, o node.Request, id int64) cluster.Reply {
	r.drops.wrote(o.Entries)
	w := r.writes.begin(id, o)
	unsynced := r.durability.begin(id, o)
	answer, reply := r.send(ctx, in, o, func() {
		r.writes.end(w)
		r.durability.end(unsynced)
	})
	r.durability.answered(unsynced, reply.Outcome, o.Durability.Sync, answer.Error != "")
	if reply.Outcome == history.OK {
		r.writes.acknowledged(w)
	}
	return reply
}

// secondEffect logs the batch that a call amounts to.
func (r *running) secondEffect(req cluster.Request, items func() []history.Item, call func(id int64) cluster.Reply) cluster.Reply {
	part := history.Op{Client: req.Client, Node: req.Node, Kind: history.Batch, PartOf: req.ID, Items: items()}
	r.env.Recorder.Begin(&part)
	reply := call(part.ID)
	part.Outcome, part.Error, part.Items = reply.Outcome, reply.Error, items()
	r.env.Recorder.End(&part)
	reply.Items = part.Items
	return reply
}

func (r *running) commit(ctx context.Context, in *instance, o node.Request, req cluster.Request) cluster.Reply {
	stored, _ := r.prepared.Load(o.Name)
	items, _ := stored.([]history.Item)
	for _, item := range items {
		o.Entries = append(o.Entries, entry(item.Key, item.Value))
	}
	return r.secondEffect(req, func() []history.Item { return items }, func(id int64) cluster.Reply {
		return r.write(ctx, in, o, id)
	})
}

func (r *running) dropFamily(ctx context.Context, in *instance, o node.Request, req cluster.Request) cluster.Reply {
	family := o.Families[0]
	return r.secondEffect(req, func() []history.Item { return r.drops.deletes(family) }, func(int64) cluster.Reply {
		_, reply := r.send(ctx, in, o, r.drops.begin(family))
		return reply
	})
}

func (r *running) open(ctx context.Context, in *instance, o node.Request) cluster.Reply {
	if in.Role != primary {
		_, reply := r.send(ctx, in, o, nil)
		return reply
	}
	// Reads may be answered before this returns, and writes may slip in before it begins.
	revoked := r.writes.restart()
	failed := r.promises.primaryOpens()
	_, reply := r.send(ctx, in, o, nil)
	if reply.Outcome == history.Fail {
		failed()
	}
	revoked = slices.Concat(revoked, r.writes.restart(), r.durability.opened(o.At, in.getter(ctx)))
	reply.Revokes = slices.Compact(slices.Sorted(slices.Values(revoked)))
	return reply
}

// getter reads keys for the harness itself, each at most once. The history does not show that.
func (in *instance) getter(ctx context.Context) func(key string) *capi.Entry {
	found := map[string]*capi.Entry{}
	return func(key string) *capi.Entry {
		if _, asked := found[key]; !asked && ctx.Err() == nil {
			found[key] = nil
			if answer, _ := in.call(ctx, node.Request{Action: node.Get, Entries: []capi.Entry{entry(key, nil)}}, nil); len(answer.Entries) > 0 {
				found[key] = &answer.Entries[0]
			}
		}
		return found[key]
	}
}

func (r *running) read(ctx context.Context, in *instance, o node.Request) cluster.Reply {
	keys := span{prefix: o.Prefix}
	if o.Action == node.Get {
		keys = span{prefix: o.Entries[0].Key, exact: true}
	}
	since := o.At
	if in.Role == primary && len(r.instances) > 1 {
		since = r.writes.beforeInFlight(keys, since)
	}
	answer, reply := r.send(ctx, in, o, nil)
	if reply.Outcome != history.OK {
		return reply
	}
	since, reply.Weakened = r.promises.since(in.Name, answer.View, since)
	since = min(r.writes.beforeVolatile(keys, since, in.Role == primary), r.durability.beforeLost(keys, since))
	if since != o.At {
		reply.Since = &since
	}
	var unseen []string
	if in.Role != primary {
		unseen = r.drops.unseen(keys, answer)
	}
	if keys.exact && len(unseen) > 0 {
		return cluster.Reply{Outcome: history.Refused, Excused: true, Error: fmt.Sprintf("%s does not follow column family %s", in.Name, unseen[0])}
	}
	for _, family := range unseen {
		reply.Except = append(reply.Except, family+":")
	}
	for _, e := range answer.Entries {
		if keys.exact {
			reply.Value = &e.Value
		} else if !slices.Contains(unseen, e.Family) {
			reply.Items = append(reply.Items, history.Item{Key: scannedKey(e), Value: &e.Value})
		}
	}
	return reply
}

// scannedKey names an entry in the history. A key in a family that it was not
// written to is not the key that was written, and so gets a name of its own.
func scannedKey(e capi.Entry) string {
	if e.Family == node.FamilyOf(e.Key) {
		return e.Key
	}
	return fmt.Sprintf("%s (in family %s)", e.Key, e.Family)
}
