package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
)

var dropSnapshotVerb = define[dropSnapshot](cluster.Verb{
	Name: "drop-snapshot", Roles: onPrimary, Args: []string{"NAME"}, Help: "releases a snapshot",
}, space.Moves{
	space.Snapshots: {{Step: "drop-snapshot primary s", Weight: 1, Needs: space.HaveSnapshot, Takes: space.HaveSnapshot}},
})

type dropSnapshot struct {
	ID   int64
	name string
}

func (s *dropSnapshot) parse(p *parser) { s.name = p.arg(0) }

func (s *dropSnapshot) admit(a *admission.Step) {
	a.Require(aSnapshot, s.name)
	a.SetExists(aSnapshot, s.name, false)
}

func (s *dropSnapshot) run(op *session.Op) cluster.Reply {
	moment, found := op.Snapshots.Remove(s.name)
	if !found {
		return session.NotThere(aSnapshot, s.name)
	}
	s.ID = moment.ID
	return op.Send(s)
}

func (s *dropSnapshot) Wire(c *wire.Codec) { c.Fields(&s.ID) }

func (*dropSnapshot) Traits() node.Traits { return node.Traits{} }

func (s *dropSnapshot) Serve(j *node.Job) error { return j.DB.DropSnapshot(s.ID) }

func (s *dropSnapshot) export(w *cpp.Writer) { w.DropSnapshot(s.name) }
