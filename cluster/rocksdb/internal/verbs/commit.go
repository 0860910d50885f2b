package verbs

import (
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

var commitVerb = define[commit](cluster.Verb{Name: "commit", Roles: onPrimary, Help: "commits a transaction that was begun or prepared"}, space.Moves{
	space.Secondary: {{Step: "commit primary", Weight: 10, Needs: space.InDoubt, Takes: space.InDoubt}},
	// A transaction that an open has recovered holds no locks, so it ends before any other write.
	space.Pessimistic: {
		{Step: "commit primary name=p", Weight: 8, Needs: space.InDoubt, Takes: space.InDoubt},
		{Step: "reopen primary", Then: []string{"get primary {key}", "commit primary name=p"}, Weight: 4, Share: 0.5, Needs: space.InDoubt, Takes: space.InDoubt},
	},
	space.InTransaction: {{Step: "commit primary", Weight: 10, Takes: space.IsOpen, Unless: space.HasSavePoint}},
})

type commit struct{ ending }

func (s *commit) parse(p *parser) { s.parseName(p) }

func (s *commit) admit(a *admission.Step) { s.admitEnd(a) }

func (s *commit) run(op *session.Op) cluster.Reply {
	if _, begun := op.Transactions.Load(s.name); begun {
		return op.InTransaction(s.name, func(t *session.Transaction) cluster.Reply { return s.commitBegun(op, t) })
	}
	s.Prepared = s.preparedName(op)
	items, _ := op.Prepared.Load(s.Prepared)
	return op.WriteAs(s, entriesOf(items).event(capi.Durability{}), history.Op{Kind: history.Batch, Items: logged(items)})
}

// commitBegun logs a cas for each key that the transaction guarded and wrote, a batch for
// its other writes, and a get for each other key that it guarded.
func (s *commit) commitBegun(op *session.Op, t *session.Transaction) cluster.Reply {
	s.ID, t.Ended = t.ID, true
	unchanged, items := t.Unchanged(), t.Own(promise.Keys{})
	var parts []history.Op
	others := history.Op{Kind: history.Batch}
	for _, item := range logged(items) {
		if from, known := unchanged[item.Key]; known && !op.IsAppended(item.Key) && !op.Promises.MayHaveLost(op.Now(), item.Key) {
			parts = append(parts, history.Op{Kind: history.CAS, Key: item.Key, From: loggedValue(from), Value: item.Value})
			delete(unchanged, item.Key)
		} else {
			others.Items = append(others.Items, item)
		}
	}
	if others.Items != nil {
		parts = append(parts, others)
	}
	read, event := promise.Read{Node: op.Node, Call: op.Moment().At}, entriesOf(items).event(t.Durability)
	event.Sync = event.Sync && items != nil // with nothing to write, it may sync nothing
	reply := op.WriteAs(s, event, parts...)
	if reply.Outcome != history.OK {
		return reply
	}
	for _, key := range slices.Sorted(maps.Keys(unchanged)) {
		guarded := history.Op{Kind: history.Get, Key: key, Value: unchanged[key], Outcome: history.OK}
		guarded.Since = new(op.Promises.Promise(read, promise.Key(key)).Since)
		op.ListMembers(&guarded)
		reply.Parts = append(reply.Parts, guarded)
	}
	return reply
}

func (s *commit) Wire(c *wire.Codec) { c.Fields(&s.ID, &s.Prepared) }

func (s *commit) Traits() node.Traits {
	traits := s.traits()
	traits.Writes = true
	return traits
}

func (s *commit) Serve(j *node.Job) error {
	if s.ID == 0 {
		return j.DB.Commit(s.Prepared)
	}
	return j.DB.End(s.ID, true)
}

func (s *commit) export(w *cpp.Writer) {
	// A commit's reads are the keys that it guarded. If one had changed, it should have failed.
	if w.ShowsBug && w.Step.Reads != nil {
		w.Step.Must = history.Fail
	}
	s.exportEnd(w, "Commit")
}
