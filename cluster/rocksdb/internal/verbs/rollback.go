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

var rollbackVerb = define[rollback](cluster.Verb{Name: "rollback", Roles: onPrimary, Help: "abandons a transaction"}, space.Moves{
	space.Secondary:   {{Step: "rollback primary", Weight: 4, Share: 0.5, Needs: space.InDoubt, Takes: space.InDoubt}},
	space.Pessimistic: {{Step: "rollback primary name=p", Weight: 4, Share: 0.6, Needs: space.InDoubt, Takes: space.InDoubt}},
	space.InTransaction: {
		{Step: "rollback primary to-save-point=true", Weight: 4, Needs: space.HasSavePoint, Takes: space.HasSavePoint},
		{Step: "rollback primary", Weight: 2, Share: 0.4, Takes: space.IsOpen, Unless: space.HasSavePoint},
	},
})

type rollback struct {
	ending
	ToSavePoint bool
}

func (s *rollback) parse(p *parser) {
	s.parseName(p)
	s.ToSavePoint = p.flag("to-save-point", "undo only what followed the last save point")
}

func (s *rollback) admit(a *admission.Step) {
	if s.ToSavePoint {
		requireBegun(a, s.name)
	} else {
		s.admitEnd(a)
	}
}

func (s *rollback) run(op *session.Op) cluster.Reply {
	if _, begun := op.Transactions.Load(s.name); !begun && !s.ToSavePoint {
		s.Prepared = s.preparedName(op)
		return op.Send(s)
	}
	return op.InTransaction(s.name, func(t *session.Transaction) cluster.Reply {
		if s.ToSavePoint && !t.HasSavePoint() {
			return session.NotThere("save point in transaction", s.name)
		}
		s.ID, t.Ended = t.ID, !s.ToSavePoint
		reply := op.Send(s)
		if s.ToSavePoint && reply.Outcome == history.OK {
			t.RolledBack()
		}
		return reply
	})
}

func (s *rollback) Wire(c *wire.Codec) { c.Fields(&s.ID, &s.Prepared, &s.ToSavePoint) }

func (s *rollback) Traits() node.Traits { return s.traits() }

func (s *rollback) Serve(j *node.Job) error {
	switch {
	case s.ToSavePoint:
		return j.DB.RollbackToSavePoint(s.ID)
	case s.ID == 0:
		return j.DB.Rollback(s.Prepared)
	}
	return j.DB.End(s.ID, false)
}

func (s *rollback) export(w *cpp.Writer) {
	if s.ToSavePoint {
		w.Status("%s->RollbackToSavePoint()", transactionVariable(s.name))
	} else {
		s.exportEnd(w, "Rollback")
	}
}
