package verbs

import (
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

var flushVerb = define[flush](cluster.Verb{
	Name: "flush", Roles: onPrimary, Args: []string{"[FAMILY...]"}, Periodic: true, Help: "flushes memtables to SSTs, in all families by default",
}, space.Moves{
	space.Secondary: {
		{Step: "flush primary {family}", Weight: 10, Share: 0.3},
		// Only a step that names one of its keys makes family a.
		{Step: "put primary a:x", Then: []string{"flush primary a"}, Weight: 5, Share: 0.2, Needs: space.HaveA},
	},
	space.Replicated: {{Step: "flush primary", Weight: 12, Share: 0.6, Gives: space.HaveTable}},
	space.Alone:      {{Step: "flush primary", Weight: 10, Share: 0.8, Gives: space.HaveTable}},
	space.Bulk:       {{Step: "put primary {key}", Then: []string{"flush primary"}, Burst: 5, Weight: 4, Share: 0.4, Gives: space.HaveTable}},
	space.WAL:        {{Step: "flush primary default", Weight: 6, Share: 0.4}},
	// An atomic flush of one family may store half of a batch that skipped the WAL.
	space.Troubles: {
		{Step: "flush primary default", Weight: 6, Share: 0.4, Unless: space.AtomicFlush},
		{Step: "put primary {key}", Then: []string{"flush primary"}, Weight: 12, Share: 0.7},
	},
	space.WritesTables: {{Step: "put primary {key}", Then: []string{"flush primary"}, Weight: 4}},
})

type flush struct{ Families []string }

func (s *flush) parse(p *parser) { s.Families = p.Args }

func (s *flush) admit(a *admission.Step) {
	if len(s.Families) != 1 && a.Options.Primary().Enabled("atomic_flush") {
		a.Need(capi.GroupFlush)
	}
	a.Families(s.Families...)
}

func (s *flush) run(op *session.Op) cluster.Reply {
	reply := op.Send(s)
	if reply.Outcome == history.OK {
		op.Promises.Flushed(op.Now(), op.Call, s.Families)
	}
	return reply
}

func (s *flush) Wire(c *wire.Codec) { c.Fields(&s.Families) }

func (*flush) Traits() node.Traits { return node.Traits{Settles: true} }

func (s *flush) Serve(j *node.Job) error { return j.DB.Flush(j.Families(s.Families)) }

func (s *flush) export(w *cpp.Writer) {
	if w.DB.HasHandles() {
		w.Status("%s->Flush(FlushOptions(), std::vector%s)", w.DB.Name, cpp.List(w.Families(s.Families), w.DB.Handle))
	} else {
		w.Status("%s->Flush(FlushOptions())", w.DB.Name)
	}
	w.Add("Settle(*%s);", w.DB.Name)
}
