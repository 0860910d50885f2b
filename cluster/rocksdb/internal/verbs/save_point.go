package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

var savePointVerb = define[savePoint](cluster.Verb{Name: "save-point", Roles: onPrimary, Help: "sets a save point in a transaction"}, space.Moves{
	space.InTransaction: {{Step: "save-point primary", Weight: 4, Share: 0.3, Gives: space.HasSavePoint}},
})

type savePoint struct {
	phase
	ID int64
}

func (s *savePoint) parse(p *parser) { s.parseName(p) }

func (s *savePoint) admit(a *admission.Step) { requireBegun(a, s.name) }

func (s *savePoint) run(op *session.Op) cluster.Reply {
	return op.InTransaction(s.name, func(t *session.Transaction) cluster.Reply {
		s.ID = t.ID
		reply := op.Send(s)
		if reply.Outcome == history.OK {
			t.Saved()
		}
		return reply
	})
}

func (s *savePoint) Wire(c *wire.Codec) { c.Fields(&s.ID) }

func (*savePoint) Traits() node.Traits { return node.Traits{} }

func (s *savePoint) Serve(j *node.Job) error { return j.DB.SavePoint(s.ID) }

func (s *savePoint) export(w *cpp.Writer) { w.Add("%s->SetSavePoint();", transactionVariable(s.name)) }
