package verbs

import (
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/history"
)

var catchUpVerb = define[catchUp](cluster.Verb{
	Name: "catch-up", Roles: []string{role.Secondary}, Periodic: true, Help: "calls TryCatchUpWithPrimary",
}, space.Moves{
	space.Secondary: {{Step: "catch-up {reader}", Weight: 25, ReadBack: true}},
})

type catchUp struct{ bare }

// run also ends the excuse of a secondary whose missed SSTs are gone.
func (s *catchUp) run(op *session.Op) cluster.Reply {
	missed := op.Promises.RepairedTables(op.Node)
	gone := missed != nil
	if gone {
		tables, err := op.Instances[0].OwnFolder().List(op.Context, "*.sst")
		gone = err == nil && !slices.ContainsFunc(missed, func(file string) bool { return slices.Contains(tables, file) })
	}
	reply := op.Send(s)
	if gone && reply.Outcome == history.OK && !op.Answer.Overlapped {
		op.Promises.TablesOutlived(op.Node, op.Call, missed)
	}
	op.CheckExisting(&reply)
	return reply
}

func (*catchUp) Traits() node.Traits { return node.Traits{Task: promise.CatchingUp} }

func (*catchUp) Serve(j *node.Job) error { return j.Advance(j.DB.CatchUp) }

func (*catchUp) export(w *cpp.Writer) { w.Status("%s->TryCatchUpWithPrimary()", w.DB.Name) }
