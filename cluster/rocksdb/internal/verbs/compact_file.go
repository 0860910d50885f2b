package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
)

var compactFileVerb = define[compactFile](cluster.Verb{
	Name: "compact-file", Roles: onPrimary, Help: "calls CompactFiles on the default family's newest file, which RocksDB may decline",
}, space.Moves{
	space.Bulk: {
		{Step: "compact-file primary down=1", Burst: 2, Weight: 4, Share: 0.25, Needs: string(capi.CompactFiles)},
		{Step: "compact-file primary", Weight: 2, Share: 0.1, Needs: string(capi.CompactFiles)},
	},
}).optional("CompactFiles")

type compactFile struct{ Down int }

func (s *compactFile) parse(p *parser) {
	s.Down = p.number(cluster.Param{Name: "down", Help: "how many levels to move it, 0 by default", Type: cluster.Count, Max: 100})
}

func (*compactFile) admit(a *admission.Step) { a.Need(capi.CompactFiles) }

func (s *compactFile) run(op *session.Op) cluster.Reply { return op.Send(s) }

func (s *compactFile) Wire(c *wire.Codec) { c.Fields(&s.Down) }

func (*compactFile) Traits() node.Traits { return node.Traits{Settles: true} }

func (s *compactFile) Serve(j *node.Job) error { return j.DB.CompactFile(family.Default, s.Down) }

func (s *compactFile) export(w *cpp.Writer) {
	w.Status("CompactFirst(*%s, /*down*/ %d)", w.DB.Name, s.Down)
}
