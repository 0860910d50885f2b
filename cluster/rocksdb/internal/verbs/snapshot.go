package verbs

import (
	"cmp"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

var snapshotVerb = define[snapshot](cluster.Verb{
	Name: "snapshot", Roles: onPrimary, Args: []string{"NAME"}, Help: "takes a snapshot, for at=NAME",
}, space.Moves{
	space.Snapshots: {{Step: "snapshot primary s", Weight: 10, Share: 0.5, Unless: space.HaveSnapshot, Gives: space.HaveSnapshot}},
})

// aSnapshot is the sort of thing that the verb makes.
const aSnapshot = "snapshot"

type snapshot struct {
	// Replaces is the id of an earlier snapshot with the same name, or 0.
	Replaces int64
	name     string
}

func (s *snapshot) parse(p *parser) { s.name = p.arg(0) }

func (s *snapshot) admit(a *admission.Step) { a.SetExists(aSnapshot, s.name, true) }

func (s *snapshot) run(op *session.Op) cluster.Reply {
	old, _ := op.Snapshots.Remove(s.name)
	s.Replaces = old.ID
	moment := op.Moment()
	reply := op.Send(s)
	if reply.Outcome == history.OK {
		moment.At = min(moment.At, cmp.Or(op.Answer.Writing, moment.At))
		op.Snapshots.Store(s.name, moment)
	}
	return reply
}

func (s *snapshot) Wire(c *wire.Codec) { c.Fields(&s.Replaces) }

func (*snapshot) Traits() node.Traits { return node.Traits{} }

func (s *snapshot) Serve(j *node.Job) error {
	_ = j.DB.DropSnapshot(s.Replaces) // there may be none
	j.DB.Snapshot(j.ID)
	return nil
}

func (s *snapshot) export(w *cpp.Writer) {
	w.DropSnapshot(s.name)
	w.Add("snapshots[%s] = %s->GetSnapshot();", cpp.Quote(s.name), w.DB.Name)
	w.Snapshots = append(w.Snapshots, s.name)
}
