package verbs

import (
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

var beginVerb = define[begin](cluster.Verb{Name: "begin", Roles: onPrimary, Help: "starts a transaction, for txn="}, space.Moves{
	space.Pessimistic: beginMoves("optimistic=false"),
	space.Optimistic:  beginMoves("optimistic=true"),
}).optional("transactions")

func beginMoves(sort string) []cluster.Move {
	return []cluster.Move{
		{Step: "begin primary txn={t} snapshot={bool} " + sort, Weight: 30, Unless: space.IsOpen + "t", Gives: space.IsOpen + "t"},
		{Step: "begin primary txn={u} snapshot={bool} " + sort, Weight: 30, Share: 0.5, Unless: space.IsOpen + "u", Gives: space.IsOpen + "u"},
	}
}

type begin struct {
	phase
	Durability   capi.Durability
	WithSnapshot bool
	// Replaces is the id of an earlier transaction with the same name, or 0.
	Replaces   int64
	optimistic bool
}

func (s *begin) parse(p *parser) {
	s.parseName(p)
	s.Durability, s.optimistic, s.WithSnapshot = p.durability(), p.optimistic(), p.withSnapshot()
}

func (s *begin) admit(a *admission.Step) {
	admitTransaction(a, s.optimistic, s.Durability)
	s.admitStart(a, aBegunTransaction)
}

func (s *begin) run(op *session.Op) cluster.Reply {
	if old, found := op.Transactions.Remove(s.name); found {
		s.Replaces = old.ID
	}
	var moment promise.Moment
	if s.WithSnapshot {
		moment = op.Moment()
	}
	reply := op.Send(s)
	op.Transactions.Store(s.name, &session.Transaction{
		ID: op.ID, Durability: s.Durability, Transaction: promise.NewTransaction(moment), Ended: reply.Outcome != history.OK,
	})
	return reply
}

func (s *begin) Wire(c *wire.Codec) { c.Fields(&s.Durability, &s.WithSnapshot, &s.Replaces) }

func (*begin) Traits() node.Traits { return node.Traits{} }

func (s *begin) Serve(j *node.Job) error {
	_ = j.DB.End(s.Replaces, false) // there may be none
	j.DB.Begin(j.ID, s.Durability, s.WithSnapshot)
	return nil
}

func (s *begin) export(w *cpp.Writer) {
	s.exportBegin(w, s.Durability, "")
	if w.DB.Config.Transactions != "" { // a write-unprepared one needs a name
		w.Add(`Check(%s->SetName("unprepared-%d"));`, transactionVariable(s.name), w.Step.ID)
	}
	if s.WithSnapshot {
		w.Add("%s->SetSnapshot();", transactionVariable(s.name))
	}
}
