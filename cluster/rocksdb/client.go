package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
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
		r.nameTransaction(&o)
		if o.Action == node.Commit {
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
		r.promises.Flushed(r.now(), o.At, o.Families)
	case node.Compact:
		if req.Due == nil {
			r.checkExisting(ctx, in, &reply)
		}
	case node.FlushWAL:
		r.promises.WALFlushed(r.now(), o.At)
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
	if !r.plan.losesWrites {
		return
	}
	if o.Action == node.Prepare {
		r.latestPrepares.Store(o.Name, o.ID)
	}
	if prepare, ok := r.latestPrepares.Load(o.Name); ok {
		o.Name = fmt.Sprint(o.Name, "-", prepare)
	}
}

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
		r.promises.Answered(in.Name, promise.View(answer.View))
	}
	if reply.Outcome != history.OK {
		r.excuse(in, o, answer, &reply)
	}
	return answer, reply
}

// catchUp also ends the excuse of a secondary whose missed SSTs are gone.
func (r *running) catchUp(ctx context.Context, in *instance, o node.Request) cluster.Reply {
	missed := r.promises.RepairedTables(in.Name)
	gone := missed != nil
	if gone {
		tables, err := r.instances[0].ownFolder().List(ctx, "*.sst")
		gone = err == nil && !slices.ContainsFunc(missed, func(file string) bool { return slices.Contains(tables, file) })
	}
	answer, reply := r.send(ctx, in, o, nil)
	if gone && reply.Outcome == history.OK && !answer.Overlapped {
		r.promises.TablesOutlived(in.Name, o.At, missed)
	}
	return reply
}

// write sends a call that the history has as the operations ids.
func (r *running) write(ctx context.Context, in *instance, o node.Request, ids []int64) cluster.Reply {
	if r.plan.steps.uses[usesSingles] {
		turn := r.singleDelete.RLocker()
		if len(o.Entries) == 1 && o.Entries[0].Single {
			turn = &r.singleDelete
		}
		turn.Lock()
		defer turn.Unlock()
	}
	r.searching.RLock()
	w, err := r.promises.WriteBegan(writeOf(o, ids...))
	r.searching.RUnlock()
	if err != nil {
		return cluster.Reply{Outcome: history.Refused, Excused: true, Error: err.Error()}
	}
	answer, reply := r.send(ctx, in, o, func() { r.promises.WriteEnded(r.now(), w) })
	r.promises.WriteAnswered(r.now(), w, reply.Outcome, answer.Error != "")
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
	deletes := func() (items []history.Item) {
		for _, key := range r.promises.KeysOf(familyName) {
			items = append(items, history.Item{Key: key})
		}
		return items
	}
	part := history.Op{Kind: history.Batch, Items: deletes()}
	r.beginPart(req, &part)
	r.promises.DropBegan(familyName)
	_, reply := r.send(ctx, in, o, func() { r.promises.DropEnded(r.now(), familyName) })
	if reply.Outcome == history.OK {
		r.forgetPrepared(familyName)
	}
	part.Items = deletes()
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
	recovery := r.promises.OpenBegan(r.now(), o.At)
	answer, reply := r.send(ctx, in, o, nil)
	r.searching.Lock()
	defer r.searching.Unlock()
	r.promises.OpenAnswered(r.now(), recovery, reply.Outcome)
	recovery.Search(func(key string) *string { return in.lookUp(ctx, key) })
	reply.Revokes = r.promises.Recovered(r.now(), recovery)
	return answer, reply
}

// lookUp reads a key for the harness itself, and returns nil if it is absent or unreadable. The history does not show the read.
func (in *instance) lookUp(ctx context.Context, key string) *string {
	if ctx.Err() != nil {
		return nil
	}
	answer, _ := in.call(ctx, node.Request{Action: node.Get, Entries: []capi.Entry{entry(key, nil)}}, nil)
	if len(answer.Entries) == 0 {
		return nil
	}
	return &answer.Entries[0].Value
}
