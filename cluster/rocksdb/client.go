package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/values"
)

func (r *running) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	in, o := r.instance(req.Node), order(req)
	switch o.Action {
	case node.Get, node.MultiGet, node.Scan, node.Walk:
		return r.read(ctx, in, o, req.Params)
	case node.Write, node.Swap:
		return r.write(ctx, in, o, []int64{req.ID})
	case node.Ingest:
		return r.writeParts(ctx, in, o, req, []history.Op{{Kind: history.Batch, Items: logged(req.Items), Size: req.Size}})
	case node.Open, node.SetOptions:
		return r.changeOptions(ctx, in, o, req)
	case node.CatchUp:
		reply := r.catchUp(ctx, in, o)
		if req.Due == nil {
			r.checkExisting(ctx, in, &reply)
		}
		return reply
	case node.Snapshot, node.DropSnapshot:
		return r.snapshot(ctx, in, o)
	case node.MakeCopy:
		return r.makeCopy(ctx, in, o)
	case node.Begin:
		return r.begin(ctx, in, o)
	case node.Stage, node.SavePoint, node.RollbackToSavePoint:
		return r.transact(ctx, in, o, req)
	case node.Commit, node.Rollback:
		if _, begun := r.transactions.load(o.Name); begun {
			return r.transact(ctx, in, o, req)
		}
		if r.nameTransaction(&o); o.Action == node.Commit {
			return r.commit(ctx, in, o, req)
		}
	case node.DropFamily:
		return r.dropFamily(ctx, in, o, req)
	case node.Prepare:
		r.transactions.remove(o.Name)
		r.nameTransaction(&o)
		r.prepared.store(o.Name, req.Items)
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
	case node.Compact:
		if req.Due == nil {
			r.checkExisting(ctx, in, &reply)
		}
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
func (r *running) nameTransaction(o *node.Request) {
	if r.durability == nil {
		return
	}
	if o.Action == node.Prepare {
		r.latestPrepares.Store(o.Name, o.ID)
	}
	if prepare, ok := r.latestPrepares.Load(o.Name); ok {
		o.Name = fmt.Sprint(o.Name, "-", prepare)
	}
}

// setupActions are the actions whose success later steps rely on.
var setupActions = []node.Action{node.CreateFamily, node.DropFamily, node.Prepare, node.Commit, node.Rollback}

// writingActions are those that may change keys.
var writingActions = []node.Action{node.Write, node.Ingest, node.Swap, node.Commit, node.CommitBegun, node.DropFamily}

// send makes the call and classifies its outcome.
func (r *running) send(ctx context.Context, in *instance, o node.Request, over func()) (node.Reply, cluster.Reply) {
	answer, err := r.existing.call(ctx, in, o, over)
	reply := cluster.Reply{Outcome: history.OK, Error: answer.Error, Inside: answer.Inside, Counters: answer.Counters}
	switch {
	case errors.Is(err, errDown):
		reply.Outcome, reply.Error = history.Fail, err.Error()
	case err != nil:
		reply.Outcome, reply.Error = history.Unknown, err.Error()
	case answer.Error != "" && slices.Contains(writingActions, o.Action) && !answer.NotSent:
		reply.Outcome = history.Unknown // it may have reached the WAL
	case answer.Error != "":
		reply.Outcome = history.Fail
	}
	if err == nil {
		r.promises.saw(in.Name, answer.View)
	}
	if reply.Outcome != history.OK {
		r.excuse(in, o, answer, &reply)
	}
	return answer, reply
}

// excuse decides whether RocksDB promises better than a failure.
func (r *running) excuse(in *instance, o node.Request, answer node.Reply, reply *cluster.Reply) {
	declined := answer.Ended || o.Reading.CacheOnly && strings.HasPrefix(reply.Error, "Result incomplete")
	if declined {
		reply.Outcome = history.Refused
	}
	isSetup := slices.Contains(setupActions, o.Action)
	reply.AfterError = r.promises.afterError(in.Name, o)
	reply.Excused = declined || answer.Conflict || reply.AfterError || answer.Overlapped || r.promises.mayFail(in.Name, o) ||
		r.setupFailed.Load() && (isSetup || answer.NotSent) ||
		o.Action != node.Open && strings.Contains(reply.Error, "No such file") && in.options.OpensFilesLate()
	if isSetup {
		r.setupFailed.Store(true)
	}
}

// write sends a call that the history has as the operations ids.
func (r *running) write(ctx context.Context, in *instance, o node.Request, ids []int64) cluster.Reply {
	uses := r.plan.steps.uses
	if uses[usesSingles] {
		defer r.singles.order(o)()
		if err := r.singles.note(o); err != nil {
			return cluster.Reply{Outcome: history.Refused, Excused: true, Error: err.Error()}
		}
	}
	if r.drops.wrote(o.Entries); uses[usesRestore] {
		for _, e := range o.Entries {
			r.written.store(e.Key, true)
		}
	}
	w := r.writes.begin(ids, o)
	unsynced := r.durability.begin(ids, o)
	answer, reply := r.send(ctx, in, o, func() {
		r.writes.end(w)
		r.durability.end(unsynced)
	})
	r.durability.answered(unsynced, reply.Outcome, o.Durability.Sync, answer.Error != "")
	if reply.Outcome == history.OK {
		r.writes.acknowledged(w)
	} else {
		r.singles.doubt(o.Entries)
	}
	return reply
}

// writeParts sends a write, and logs the operations that it amounts to.
func (r *running) writeParts(ctx context.Context, in *instance, o node.Request, req cluster.Request, parts []history.Op) cluster.Reply {
	ids := make([]int64, len(parts))
	for i := range parts {
		ids[i] = r.beginPart(req, &parts[i])
	}
	reply := r.write(ctx, in, o, ids)
	for i := range parts {
		r.endPart(&parts[i], reply)
	}
	for _, e := range o.Entries {
		item := history.Item{Key: e.Key}
		if !e.Delete {
			item.Value = &e.Value
		}
		reply.Items = append(reply.Items, item)
	}
	return reply
}

func (r *running) beginPart(req cluster.Request, part *history.Op) (id int64) {
	part.Client, part.Node, part.PartOf = req.Client, req.Node, req.ID
	r.env.Recorder.Begin(part)
	return part.ID
}

func (r *running) endPart(part *history.Op, reply cluster.Reply) {
	part.Outcome, part.Error = reply.Outcome, reply.Error
	r.env.Recorder.End(part)
}

// logged returns items as the history has them, without padding.
func logged(items []history.Item) []history.Item {
	items = slices.Clone(items)
	for i := range items {
		items[i].Value = loggedValue(items[i].Value)
	}
	return items
}

func loggedValue(wire *string) *string {
	if wire == nil {
		return nil
	}
	return new(values.Strip(*wire))
}

func (r *running) commit(ctx context.Context, in *instance, o node.Request, req cluster.Request) cluster.Reply {
	items, _ := r.prepared.load(o.Name)
	for _, item := range items {
		o.Entries = append(o.Entries, entry(item.Key, item.Value))
	}
	return r.writeParts(ctx, in, o, req, []history.Op{{Kind: history.Batch, Items: logged(items)}})
}

// dropFamily logs a batch that deletes the family's keys.
func (r *running) dropFamily(ctx context.Context, in *instance, o node.Request, req cluster.Request) cluster.Reply {
	familyName := o.Families[0]
	part := history.Op{Kind: history.Batch, Items: r.drops.deletes(familyName)}
	r.beginPart(req, &part)
	_, reply := r.send(ctx, in, o, r.drops.begin(familyName))
	if reply.Outcome == history.OK {
		r.forgetPrepared(familyName)
	}
	part.Items = r.drops.deletes(familyName)
	r.endPart(&part, reply)
	reply.Items = part.Items
	return reply
}

// forgetPrepared takes a dropped family's keys out of the prepared transactions. A commit need not write those.
func (r *running) forgetPrepared(familyName string) {
	for _, name := range r.prepared.names() {
		items, _ := r.prepared.load(name)
		r.prepared.store(name, slices.DeleteFunc(slices.Clone(items), func(item history.Item) bool { return family.Of(item.Key) == familyName }))
	}
}

func (r *running) open(ctx context.Context, in *instance, o node.Request) (reply cluster.Reply) {
	if in.Role == primary {
		_, reply = r.openPrimary(ctx, in, o)
	} else {
		_, reply = r.send(ctx, in, o, nil)
	}
	r.checkExisting(ctx, in, &reply)
	return reply
}

func (r *running) openPrimary(ctx context.Context, in *instance, o node.Request) (node.Reply, cluster.Reply) {
	// Reads may be answered before this returns, and writes may slip in before it begins.
	revoked := r.writes.restart()
	if r.untrackedWrites.Load() { // only under "up", where no plan could foresee this open
		r.promises.loseTrack()
	}
	failed := r.promises.primaryOpens()
	answer, reply := r.send(ctx, in, o, nil)
	if reply.Outcome == history.Fail {
		failed()
	}
	revoked = slices.Concat(revoked, r.writes.restart(), r.durability.opened(o.At, in.getter(ctx)))
	reply.Revokes = slices.Compact(slices.Sorted(slices.Values(revoked)))
	if _, damaged := r.promises.since(primary, answer.View, o.At); damaged || revoked != nil {
		r.singles.doubtAll()
	}
	return answer, reply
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
