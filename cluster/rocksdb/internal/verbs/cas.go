package verbs

import (
	"fmt"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

var casVerb = define[cas](cluster.Verb{
	Name: "cas", Roles: onPrimary, Operands: cluster.KeyValue, Help: "reads a key for update in a transaction, and writes it if it is unchanged",
}, space.Moves{
	space.Pessimistic: {{Step: "cas primary {key} optimistic=false", Weight: 5, Share: 0.3}},
	// An optimistic commit does not see a plain write that races it, as the scenario optimistic-races-put shows.
	space.Optimistic: {{Step: "cas primary {key} optimistic=true", Weight: 5, Share: 0.3, Alone: true}},
}).optional("transactions")

type cas struct {
	From, To   capi.Entry
	Durability capi.Durability
	optimistic bool
}

func (s *cas) parse(p *parser) {
	*s = cas{From: entry(p.Key, p.From), To: entry(p.Key, p.Value), Durability: p.durability(), optimistic: p.optimistic()}
}

func (s *cas) admit(a *admission.Step) {
	admitTransaction(a, s.optimistic, s.Durability)
	a.Keys(s.To.Key)
}

// annotate makes a put of a cas on a key that may have gone back to an older value, since the comparison then proves nothing.
func (*cas) annotate(op *history.Op, s *session.Session) {
	if s.Promises.MayHaveLost(s.Now(), op.Key) {
		op.Kind, op.From = history.Put, nil
	}
}

func (s *cas) run(op *session.Op) cluster.Reply {
	return op.Write(s, entries{s.To}.event(s.Durability))
}

func (s *cas) Wire(c *wire.Codec) { c.Fields(&s.From, &s.To, &s.Durability) }

func (*cas) Traits() node.Traits { return node.Traits{Writes: true} }

func (s *cas) Serve(j *node.Job) error { return j.DB.Swap(s.From, s.To, s.Durability) }

func (s *cas) export(w *cpp.Writer) {
	from, in := s.From.Value, w.DB.In(s.To.Family)
	if s.From.Delete {
		from = cpp.Absent
	}
	w.Block(func() {
		w.Add("std::unique_ptr<Transaction> txn(%s->BeginTransaction(%s));", w.DB.Name, cpp.WriteOptions(s.Durability))
		read := fmt.Sprintf("txn->GetForUpdate(ReadOptions(), %s%s, &value)", in, cpp.Quote(s.To.Key))
		w.Add("Status put = Found(%s) == %s ? txn->%s : Status::Busy();", read, cpp.Quote(from), w.Change(s.To, false, in))
		w.Status("put.ok() ? txn->Commit() : put")
	})
}
