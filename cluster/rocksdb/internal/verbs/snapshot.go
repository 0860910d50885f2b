package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

var snapshotVerb = define[snapshot](cluster.Verb{
	Name: "snapshot", Roles: onPrimary, Args: []string{"NAME"}, Help: "takes a snapshot, for at=NAME",
}, space.Moves{
	space.Snapshots: {{Step: "snapshot primary s", Weight: 10, Share: 0.5, Unless: space.HaveSnapshot, Gives: space.HaveSnapshot}},
	space.Timed:     {{Step: "snapshot primary s timestamp=true", Weight: 8, Share: 0.7, Unless: space.ForgetsTimestamps, Gives: space.HaveSnapshot, Alone: true}},
})

// aSnapshot is the sort of thing that the verb makes.
const aSnapshot = "snapshot"

type snapshot struct {
	// Replaces is the id of an earlier snapshot with the same name, or 0.
	Replaces    int64
	ByTimestamp bool
	name        string
}

func (s *snapshot) parse(p *parser) {
	s.name, s.ByTimestamp = p.arg(0), p.flag("timestamp", "only note the present user timestamp, and read at that")
}

func (s *snapshot) admit(a *admission.Step) {
	a.RefuseIf(s.ByTimestamp && (!a.Options.Timestamps() || a.Options.Primary().Disabled("persist_user_defined_timestamps")),
		"timestamp=true needs the comparator %s, and timestamps that persist", options.TimestampComparator)
	a.SetExists(aSnapshot, s.name, true)
}

func (s *snapshot) run(op *session.Op) cluster.Reply {
	old, _ := op.Snapshots.Remove(s.name)
	s.Replaces = old.ID
	reply, moment := fixState(op, s)
	if reply.Outcome == history.OK {
		op.Snapshots.Store(s.name, moment)
	}
	return reply
}

func (s *snapshot) Wire(c *wire.Codec) { c.Fields(&s.Replaces, &s.ByTimestamp) }

func (*snapshot) Traits() node.Traits { return node.Traits{} }

func (s *snapshot) Serve(j *node.Job) error {
	_ = j.DB.DropSnapshot(s.Replaces) // there may be none
	if s.ByTimestamp {
		j.DB.HoldTimestamp(j.ID)
	} else {
		j.DB.Snapshot(j.ID)
	}
	return nil
}

func (s *snapshot) export(w *cpp.Writer) {
	w.DropSnapshot(s.name)
	w.Add("snapshots[%s] = %s->GetSnapshot();", cpp.Quote(s.name), w.DB.Name)
	w.Snapshots = append(w.Snapshots, s.name)
}
