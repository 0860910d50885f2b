package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/history"
)

var flushWALVerb = define[flushWAL](cluster.Verb{
	Name: "flush-wal", Roles: onPrimary, Periodic: true, Help: "writes out the WAL, for manual_wal_flush",
}, space.Moves{
	space.Replicated: {{Step: "flush-wal primary", Weight: 15, Needs: space.ManualWAL}},
	space.Troubles:   {{Step: "flush-wal primary", Weight: 8, Needs: space.ManualWAL}},
	space.WritesWAL:  {{Step: "batch primary {key} a:{key}", Then: []string{"flush-wal primary"}, Weight: 4, Needs: space.ManualWAL}},
	space.WAL:        {{Step: "flush-wal primary", Weight: 15, Needs: space.ManualWAL}},
})

type flushWAL struct{ bare }

func (s *flushWAL) run(op *session.Op) cluster.Reply {
	reply := op.Send(s)
	if reply.Outcome == history.OK {
		op.Promises.WALFlushed(op.Now(), op.Call)
	}
	return reply
}

func (*flushWAL) Serve(j *node.Job) error { return j.DB.FlushWAL() }

func (*flushWAL) export(w *cpp.Writer) { w.Status("%s->FlushWAL(false)", w.DB.Name) }
