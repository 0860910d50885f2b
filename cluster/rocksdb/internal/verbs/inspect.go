package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
)

var inspectVerb = define[inspect](cluster.Verb{
	Name: "inspect", Roles: onPrimary, Periodic: true, Help: "reads the properties and sizes that a monitor would, and verifies every checksum where the release can",
}, space.Moves{
	space.Bulk: {{Step: "inspect primary", Weight: 2, Share: 0.15}},
})

type inspect struct{ bare }

// The range whose size is asked for cuts through the keys of a search.
const sizeFrom, sizeTo = "k05", "k15"

func (s *inspect) run(op *session.Op) cluster.Reply { return op.Send(s) }

func (*inspect) Serve(j *node.Job) error { return j.DB.Inspect(sizeFrom, sizeTo) }

func (*inspect) export(w *cpp.Writer) {
	for _, name := range w.DB.Families {
		w.Add("for (auto name : %s) %s->GetProperty(%s, name, &value);", cpp.List(capi.Reports, cpp.Quote), w.DB.Name, w.DB.Handle(name))
		w.Block(func() {
			w.Add("Range range(%q, %q);", sizeFrom, sizeTo)
			w.Add("uint64_t size;")
			w.Before("%s->GetApproximateSizes(%s, &range, 1, &size)", w.DB.Name, w.DB.Handle(name))
		})
	}
	w.Status("%s->VerifyChecksum()", w.DB.Name)
}
