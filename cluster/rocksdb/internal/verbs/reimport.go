package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
)

var reimportVerb = define[reimport](cluster.Verb{
	Name: "reimport", Roles: onPrimary, Args: []string{"FAMILY"}, Help: "exports a column family, drops it, and imports it again with all its keys",
}, space.Moves{
	space.Imports: {{Step: "put primary a:{key}", Then: []string{"reimport primary a", "scan primary"}, Weight: 10, Needs: string(capi.Imports), Alone: true}},
}).optional("imported column families")

type reimport struct{ Name string }

func (s *reimport) parse(p *parser) { s.Name = p.arg(0) }

func (s *reimport) admit(a *admission.Step) {
	a.RefuseIf(s.Name == family.Default, "the default family cannot be dropped")
	a.Uses("reimport", admission.UnseenByTransactions|admission.UnjudgedAfterRestore|admission.ReadsFollowed|admission.WritesFollowed,
		admission.Clash{With: admission.LosesUnsynced, Faults: []string{"kill"}, Why: "the family is gone if the step stops halfway"},
		admission.Clash{With: admission.CatchesUp, Why: "those follow only the families that they opened"})
	a.Need(capi.Imports, capi.Copies)
	a.Families(s.Name)
}

// run changes no key, but an earlier snapshot says nothing of the new family.
func (s *reimport) run(op *session.Op) cluster.Reply {
	op.Promises.DropBegan(s.Name)
	return op.SendThen(s, func() { op.Promises.DropEnded(op.Now(), s.Name) })
}

func (s *reimport) Wire(c *wire.Codec) { c.Fields(&s.Name) }

func (*reimport) Traits() node.Traits { return node.Traits{Alone: true, Task: promise.SettingUp} }

func (s *reimport) Serve(j *node.Job) error {
	folder, err := j.Scratch()
	if err != nil {
		return err
	}
	return j.DB.Reimport(j.Config.Family(s.Name), folder)
}

func (s *reimport) export(w *cpp.Writer) {
	db, name := w.DB.Name, cpp.Quote(s.Name)
	w.Include("rocksdb/utilities/checkpoint.h")
	w.Block(func() {
		w.Add("Checkpoint* checkpoint;")
		w.Add("ExportImportFilesMetaData* files;")
		w.Add("Check(Checkpoint::Create(&*%s, &checkpoint));", db)
		w.Before(`checkpoint->ExportColumnFamily(%s, "exported-%d", &files)`, w.DB.Handle(s.Name), w.Step.ID)
		w.Before("%s->DropColumnFamily(%s)", db, w.DB.Handle(s.Name))
		w.Add("%s_cf.Destroy(%s);", db, name)
		w.Status("%s->CreateColumnFamilyWithImport(%s, %s, ImportColumnFamilyOptions(), *files, &%[1]s_cf.emplace_back())", db, w.FamilyOptions(s.Name), name)
	})
}
