package rocksdb

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// transaction follows one that has begun, so that the history can say what its reads must
// show and what its commit did.
type transaction struct {
	id         int64
	durability capi.Durability
	// snapshot has the ID 0 if the transaction has none.
	snapshot node.Moment

	mu sync.Mutex
	// ended is also set after a step with an unknown outcome, since the state is then unknown too.
	ended bool
	txnState
	savePoints []txnState
}

// txnState has values by key. Nil is a delete, or an absent key.
type txnState struct {
	writes map[string]*string
	// guarded were read for update, and so must be unchanged at the commit. fromSnapshot
	// were read from the snapshot, and must be unchanged if the transaction writes them.
	guarded, fromSnapshot map[string]*string
}

func (s txnState) clone() txnState {
	return txnState{maps.Clone(s.writes), maps.Clone(s.guarded), maps.Clone(s.fromSnapshot)}
}

func (t *transaction) own(keys span) (items []history.Item) {
	for _, key := range slices.Sorted(maps.Keys(t.writes)) {
		if key == keys.prefix || !keys.exact {
			items = append(items, history.Item{Key: key, Value: t.writes[key]})
		}
	}
	return items
}

func (t *transaction) noteRead(key string, value *string, forUpdate bool) {
	_, written := t.writes[key]
	_, guarded := t.guarded[key]
	switch {
	case written, guarded:
	case forUpdate:
		t.guarded[key] = value
	case t.snapshot.ID != 0:
		t.fromSnapshot[key] = value
	}
}

func (r *running) begin(ctx context.Context, in *instance, o node.Request) cluster.Reply {
	t := &transaction{id: o.ID, durability: o.Durability}
	t.txnState = txnState{map[string]*string{}, map[string]*string{}, map[string]*string{}}
	if old, found := r.transactions.remove(o.Name); found {
		o.Ends = old.id
	}
	if o.WithSnapshot {
		t.snapshot = r.momentOf(o)
	}
	_, reply := r.send(ctx, in, o, nil)
	r.transactions.store(o.Name, t)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = reply.Outcome != history.OK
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
		switch last := len(t.savePoints) - 1; {
		case o.Action == node.Commit:
			o.Action, t.ended = node.CommitBegun, true
			return r.commitBegun(ctx, in, o, req, t)
		case o.Action == node.Rollback:
			o.Action, t.ended = node.RollbackBegun, true
		case o.Action == node.RollbackToSavePoint && last < 0:
			return notThere("save point in transaction", o.Name)
		}
		_, reply := r.send(ctx, in, o, nil)
		if reply.Outcome == history.OK {
			t.apply(o)
		}
		return reply
	})
}

func (t *transaction) apply(o node.Request) {
	for _, e := range o.Entries {
		if t.writes[e.Key] = &e.Value; e.Delete {
			t.writes[e.Key] = nil
		}
	}
	if last := len(t.savePoints) - 1; o.Action == node.RollbackToSavePoint {
		t.txnState, t.savePoints = t.savePoints[last], t.savePoints[:last]
	} else if o.Action == node.SavePoint {
		t.savePoints = append(t.savePoints, t.clone())
	}
}

// commitBegun logs a cas for each key that the transaction guarded and wrote, a batch for
// its other writes, and a get for each other key that it guarded.
func (r *running) commitBegun(ctx context.Context, in *instance, o node.Request, req cluster.Request, t *transaction) cluster.Reply {
	unchanged := maps.Clone(t.guarded)
	for key, value := range t.fromSnapshot {
		if _, written := t.writes[key]; written {
			unchanged[key] = value
		}
	}
	var parts []history.Op
	batch, items := history.Op{Kind: history.Batch}, t.own(span{})
	for i, item := range logged(items) {
		o.Entries = append(o.Entries, entry(item.Key, items[i].Value))
		if from, known := unchanged[item.Key]; known && !r.isAppended(item.Key) && !r.mayHaveLost(item.Key) {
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
	since, _ := r.promises.since(primary, node.View{}, r.momentOf(o).At)
	o.Durability.Sync = o.Durability.Sync && items != nil // with nothing to write, it may sync nothing
	reply := r.writeParts(ctx, in, o, req, parts)
	if reply.Outcome != history.OK {
		return reply
	}
	for _, key := range slices.Sorted(maps.Keys(unchanged)) {
		get := history.Op{Kind: history.Get, Key: key, Value: unchanged[key], Outcome: history.OK}
		get.Since = new(r.beforeMissing(span{prefix: key, exact: true}, since, true))
		r.listMembers(&get)
		reply.Parts = append(reply.Parts, get)
	}
	return reply
}
