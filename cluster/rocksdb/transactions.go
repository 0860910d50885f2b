package rocksdb

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/history"
)

// transaction is one that has begun.
type transaction struct {
	id         int64
	durability capi.Durability

	// mu is held for the whole of each step.
	mu sync.Mutex
	*promise.Transaction
	// ended is also set after a step with an unknown outcome, since the state is then unknown too.
	ended bool
}

func (r *running) begin(ctx context.Context, in *instance, o node.Request) cluster.Reply {
	if old, found := r.transactions.remove(o.Name); found {
		o.Ends = old.id
	}
	var snapshot promise.Moment
	if o.WithSnapshot {
		snapshot = r.momentOf(o)
	}
	_, reply := r.send(ctx, in, o, nil)
	r.transactions.store(o.Name, &transaction{
		id: o.ID, durability: o.Durability, Transaction: promise.NewTransaction(snapshot), ended: reply.Outcome != history.OK,
	})
	return reply
}

// inTransaction takes one step of a transaction at a time.
func (r *running) inTransaction(name string, step func(*transaction) cluster.Reply) cluster.Reply {
	t, found := r.transactions.load(name)
	if !found {
		return notThere("transaction", name)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return notThere("transaction", name)
	}
	reply := step(t)
	t.ended = t.ended || reply.Outcome == history.Unknown
	return reply
}

// transact takes any step of a transaction but a read.
func (r *running) transact(ctx context.Context, in *instance, o node.Request, req cluster.Request) cluster.Reply {
	return r.inTransaction(o.Name, func(t *transaction) cluster.Reply {
		o.Reading.Txn = t.id
		switch {
		case o.Action == node.Commit:
			o.Action, t.ended = node.CommitBegun, true
			return r.commitBegun(ctx, in, o, req, t)
		case o.Action == node.Rollback:
			o.Action, t.ended = node.RollbackBegun, true
		case o.Action == node.RollbackToSavePoint && !t.HasSavePoint():
			return notThere("save point in transaction", o.Name)
		}
		_, reply := r.send(ctx, in, o, nil)
		switch {
		case reply.Outcome != history.OK:
		case o.Action == node.SavePoint:
			t.Saved()
		case o.Action == node.RollbackToSavePoint:
			t.RolledBack()
		default:
			t.Wrote(writeOf(o).Changes)
		}
		return reply
	})
}

// commitBegun logs a cas for each key that the transaction guarded and wrote, a batch for
// its other writes, and a get for each other key that it guarded.
func (r *running) commitBegun(ctx context.Context, in *instance, o node.Request, req cluster.Request, t *transaction) cluster.Reply {
	unchanged := t.Unchanged()
	var parts []history.Op
	batch, items := history.Op{Kind: history.Batch}, t.Own(promise.Keys{})
	for i, item := range logged(items) {
		o.Entries = append(o.Entries, entry(item.Key, items[i].Value))
		if from, known := unchanged[item.Key]; known && !r.isAppended(item.Key) && !r.promises.MayHaveLost(r.now(), item.Key) {
			parts = append(parts, history.Op{Kind: history.CAS, Key: item.Key, From: loggedValue(from), Value: item.Value})
			delete(unchanged, item.Key)
		} else {
			batch.Items = append(batch.Items, item)
		}
	}
	if batch.Items != nil {
		parts = append(parts, batch)
	}
	o.Durability = t.durability
	read := promise.Read{Node: in.Name, Call: r.momentOf(o).At}
	o.Durability.Sync = o.Durability.Sync && items != nil // with nothing to write, it may sync nothing
	reply := r.writeParts(ctx, in, o, req, parts)
	if reply.Outcome != history.OK {
		return reply
	}
	for _, key := range slices.Sorted(maps.Keys(unchanged)) {
		get := history.Op{Kind: history.Get, Key: key, Value: unchanged[key], Outcome: history.OK}
		get.Since = new(r.promises.Promise(read, promise.Key(key)).Since)
		r.listMembers(&get)
		reply.Parts = append(reply.Parts, get)
	}
	return reply
}
