package verbs

import (
	"os"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

var ingestVerb = define[ingest](cluster.Verb{
	Name: "ingest", Roles: onPrimary, Operands: cluster.Items, Help: "writes keys of one family to an SST, and ingests it; -KEY deletes",
}, space.Moves{
	space.Secondary: {{Step: "ingest primary {key}", Weight: 8, Share: 0.1, Unless: space.InDoubt, Gives: space.HaveTable}},
	space.Bypass: {
		{Step: "ingest primary {range}", Weight: 5, Share: 0.25, Gives: space.HaveTable},
		{Step: "ingest primary {key}", Weight: 6, Share: 0.25, Gives: space.HaveTable},
		{Step: "ingest primary {range} options={ingest-option}", Weight: 4, Share: 0.15, Gives: space.HaveTable},
		{Step: "ingest primary {key} -{other-key}", Weight: 4, Share: 0.15, Gives: space.HaveTable},
	},
	space.Tailing:      {{Step: "ingest primary {key}", Weight: 4, Share: 0.3}},
	space.Reader:       {{Step: "ingest primary {key}", Weight: 4, Share: 0.15}},
	space.Troubles:     {{Step: "ingest primary {key}", Weight: 4, Share: 0.2}},
	space.WritesTables: {{Step: "ingest primary {key}", Weight: 1}},
}).optional("ingestion")

type ingest struct {
	Entries entries
	Fields  capi.Fields
	tuning  tuned
}

func (s *ingest) parse(p *parser) {
	s.Entries, s.Fields = entriesOf(p.Items), s.tuning.parseFields(p, capi.IngestOptions)
	p.random()
}

func (s *ingest) event() promise.Write {
	w := s.Entries.event(capi.Durability{})
	w.Ingested = true
	return w
}

func (s *ingest) admit(a *admission.Step) {
	a.OneFamily("this step", s.Entries.keys()...)
	a.Uses("ingest", admission.UnseenByTransactions|admission.Untimed)
	s.tuning.admitFields(a, s.Fields)
	a.Need(capi.Ingestion)
	a.Writes(s.event())
	a.Keys(s.Entries.keys()...)
}

func (s *ingest) run(op *session.Op) cluster.Reply {
	return op.WriteAs(s, s.event(), history.Op{Kind: history.Batch, Items: logged(op.Items), Size: op.Size})
}

func (s *ingest) Wire(c *wire.Codec) { c.Fields(&s.Entries, (*string)(&s.Fields)) }

func (*ingest) Traits() node.Traits { return node.Traits{Writes: true} }

func (s *ingest) Serve(j *node.Job) error {
	file, err := j.Scratch()
	if err != nil {
		return err
	}
	defer os.Remove(file)
	return j.DB.Ingest(j.Config.Family(s.Entries[0].Family), s.Entries, file, s.Fields)
}

func (s *ingest) export(w *cpp.Writer) {
	name := s.Entries[0].Family
	w.Block(func() {
		w.Include("rocksdb/sst_file_writer.h")
		w.Add("SstFileWriter sst{EnvOptions(), %s};", w.FamilyOptions(name))
		w.Add(`Check(sst.Open("ingested.sst"));`)
		for _, e := range slices.SortedFunc(slices.Values(s.Entries), func(a, b capi.Entry) int { return strings.Compare(a.Key, b.Key) }) {
			w.Add("Check(sst.%s);", w.Change(e, false, ""))
		}
		w.Add("Check(sst.Finish());")
		w.Add("IngestExternalFileOptions ingestion;")
		exportFields(w, "ingestion", s.Fields)
		w.Status(`%s->IngestExternalFile(%s{"ingested.sst"}, ingestion)`, w.DB.Name, w.DB.In(name))
		w.Add(`fs::remove("ingested.sst");`)
	})
}
