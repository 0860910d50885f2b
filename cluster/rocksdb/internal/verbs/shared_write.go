package verbs

import (
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/values"
)

// entries are the keys that a step writes or deletes.
type entries []capi.Entry

func entry(key string, value *string) capi.Entry {
	e := capi.Entry{Family: family.Of(key), Key: key, Delete: value == nil}
	if value != nil {
		e.Value = *value
	}
	return e
}

func entriesOf(items []history.Item) entries {
	all := make(entries, len(items))
	for i, item := range items {
		all[i] = entry(item.Key, item.Value)
	}
	return all
}

func (all *entries) Wire(c *wire.Codec) { wire.List(c, (*[]capi.Entry)(all), (*capi.Entry).Wire) }

func (all entries) keys() []string {
	keys := make([]string, len(all))
	for i, e := range all {
		keys[i] = e.Key
	}
	return keys
}

// event describes a write of the entries to the promise machine.
func (all entries) event(d capi.Durability) promise.Write {
	w := promise.Write{Changes: make([]promise.Change, len(all)), SkipsWAL: d.NoWAL, Sync: d.Sync}
	for i, e := range all {
		w.Changes[i] = promise.Change(e)
	}
	return w
}

// logged returns items as the history has them, without padding.
func logged(items []history.Item) []history.Item {
	items = slices.Clone(items)
	for i := range items {
		items[i].Value = loggedValue(items[i].Value)
	}
	return items
}

func loggedValue(padded *string) *string {
	if padded == nil {
		return nil
	}
	return new(values.Strip(*padded))
}

// write is a step that is one WriteBatch, or with txn= a part of a transaction.
type write struct {
	Entries    entries
	Durability capi.Durability
	// Merge writes operands.
	Merge bool
	// Txn is the id of the transaction, or 0.
	Txn int64

	txn optional
	// appends says that the operands add to a value, and do not replace it.
	appends         bool
	givesDurability bool
}

// parseOptions reads the parameters that put, delete and batch share.
func (s *write) parseOptions(p *parser) {
	s.Durability, s.givesDurability = p.givenDurability()
	s.Merge = p.flag("merge", "write merge operands, for PutOperator")
	s.txn = p.txn()
}

func (s *write) event() promise.Write {
	w := s.Entries.event(s.Durability)
	w.Merges, w.Appends = s.Merge, s.appends
	return w
}

func (s *write) admit(a *admission.Step) {
	if s.txn.given {
		a.RefuseIf(s.givesDurability, "a transaction is written at its commit; give wal= and sync= to its begin")
		a.RefuseIf(s.Merge, "merge=true cannot be in a transaction")
		requireBegun(a, s.txn.text)
	} else {
		a.WritesWith(s.Durability)
		a.Writes(s.event())
	}
	a.Keys(s.Entries.keys()...)
	if s.Merge && !s.appends {
		for _, e := range s.Entries {
			a.RefuseIf(mergeOperator(a, e.Family) != "PutOperator",
				"merge=true is judged as a put, so family %s needs merge_operator: PutOperator on the primary", e.Family)
		}
	}
}

func mergeOperator(a *admission.Step, familyName string) string {
	return a.Options.Primary().Family(familyName).Value("merge_operator")
}

func (s *write) annotate(op *history.Op, _ *session.Session) {
	if s.txn.given {
		op.Kind = "txn-" + op.Kind // its commit is what writes
	}
}

func (s *write) run(op *session.Op) cluster.Reply {
	// Each verb that embeds a write is sent as a batch, which is all that a node need know of it.
	call := &batch{*s}
	if !s.txn.given {
		return op.Write(call, s.event())
	}
	return op.InTransaction(s.txn.text, func(t *session.Transaction) cluster.Reply {
		call.Txn, op.Changes = t.ID, s.event().Changes
		reply := op.Send(call)
		if reply.Outcome == history.OK {
			t.Wrote(op.Changes)
		}
		return reply
	})
}

func (s *write) export(w *cpp.Writer) {
	db, options := w.DB.Name, cpp.WriteOptions(s.Durability)
	if w.DB.Config.Mode == capi.AsTransactionalPrimary {
		db += "->GetBaseDB()"
	}
	switch first := s.Entries[0]; {
	case s.txn.given:
		exportStaged(w, s.txn.text, s.Entries, w.Status)
	case len(s.Entries) == 1 && first.End == "":
		w.Status("%s->%s", db, w.Change(first, s.Merge, options+", "+w.DB.In(first.Family)))
	default:
		w.Block(func() {
			w.Add("WriteBatch batch;")
			for _, e := range s.Entries {
				w.Add("batch.%s;", w.Change(e, s.Merge, w.DB.In(e.Family)))
			}
			w.Status("%s->Write(%s, &batch)", db, options)
		})
	}
}
