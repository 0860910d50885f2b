package cpp

import (
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

func (w *writer) transaction() string { return "txns[" + quote(w.step.Order.Name) + "]" }

func (w *writer) transact() {
	o, txn := w.step.Order, w.transaction()
	switch o.Action {
	case node.Swap:
		w.swap()
	case node.Begin:
		if w.begin(); o.WithSnapshot {
			w.add("%s->SetSnapshot();", txn)
		}
	case node.Stage:
		w.stage(w.status)
	case node.SavePoint:
		w.add("%s->SetSavePoint();", txn)
	case node.RollbackToSavePoint:
		w.status("%s->RollbackToSavePoint()", txn)
	case node.Prepare:
		w.begin()
		w.before("%s->SetName(%s)", txn, quote(o.Name))
		w.stage(w.before)
		if w.status("%s->Prepare()", txn); w.step.Line.Outcome != history.OK {
			w.forgetTransaction()
		}
	default:
		w.endTransaction()
	}
}

func (w *writer) begin() {
	w.forgetTransaction()
	w.add("%s.reset(%s->BeginTransaction(%s));", w.transaction(), w.db.name, w.writeOptions())
	w.transactions = append(w.transactions, w.step.Order.Name)
}

func (w *writer) forgetTransaction() {
	if at := slices.Index(w.transactions, w.step.Order.Name); at >= 0 {
		w.add("txns.erase(%s);", quote(w.step.Order.Name))
		w.transactions = slices.Delete(w.transactions, at, at+1)
	}
}

func (w *writer) stage(status func(format string, args ...any)) {
	for _, e := range w.step.Order.Entries {
		status("%s->%s", w.transaction(), w.change(e, w.db.in(e.Family)))
	}
}

func (w *writer) endTransaction() {
	name, txn, call := w.step.Order.Name, w.transaction(), "Rollback"
	if w.step.Order.Action == node.Commit {
		call = "Commit"
	}
	// A commit's reads are the keys that it guarded. If one had changed, it should have failed.
	if w.fails && w.step.Reads != nil {
		w.step.Must = history.Fail
	}
	if slices.Contains(w.transactions, name) {
		w.status("%s->%s()", txn, call)
	} else {
		w.add("%s.reset(%s->GetTransactionByName(%s));", txn, w.db.name, quote(name))
		w.status(`%s ? %[1]s->%s() : Status::NotFound("it was not recovered")`, txn, call)
		w.transactions = append(w.transactions, name)
	}
	w.forgetTransaction()
}

func (w *writer) swap() {
	o := w.step.Order
	e, from := o.Entries[0], o.From.Value
	if o.From.Delete {
		from = absent
	}
	w.block(func() {
		w.add("std::unique_ptr<Transaction> txn(%s->BeginTransaction(%s));", w.db.name, w.writeOptions())
		read := fmt.Sprintf("txn->GetForUpdate(ReadOptions(), %s%s, &value)", w.db.in(e.Family), quote(e.Key))
		w.add("Status put = Found(%s) == %s ? txn->%s : Status::Busy();", read, quote(from), w.change(capi.Entry{Key: e.Key, Value: e.Value}, w.db.in(e.Family)))
		w.status("put.ok() ? txn->Commit() : put")
	})
}
