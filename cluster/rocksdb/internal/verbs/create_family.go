package verbs

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

var createFamilyVerb = define[createFamily](cluster.Verb{
	Name: "create-family", Roles: onPrimary, Args: []string{"FAMILY"}, Help: "adds a column family",
}, space.Moves{
	space.Secondary: {{Step: "create-family primary late", Weight: 15, Share: 0.3, Unless: space.HaveLate, Gives: space.HaveLate}},
	space.Troubles:  {{Step: "create-family primary late", Weight: 6, Share: 0.2, Unless: space.HaveLate, Gives: space.HaveLate}},
})

type createFamily struct{ Name string }

func (s *createFamily) parse(p *parser) { s.Name = p.arg(0) }

func (s *createFamily) admit(a *admission.Step) {
	a.Uses("create-family", admission.UnjudgedAfterRestore)
	if a.Err != nil {
		return
	}
	f, err := a.Options.Families.Mention(s.Name)
	a.Check(err)
	a.RefuseIf(s.Name == family.Default || f != nil && f.Used && f.Exists,
		"column family %s exists already; create it before the first step that uses it", s.Name)
	if a.Err == nil {
		f.Later = f.Later || !f.Used
		f.Used, f.Exists = true, true
	}
}

func (s *createFamily) run(op *session.Op) cluster.Reply { return op.Send(s) }

func (s *createFamily) Wire(c *wire.Codec) { c.Fields(&s.Name) }

func (*createFamily) Traits() node.Traits { return node.Traits{Alone: true, Task: promise.SettingUp} }

func (s *createFamily) Serve(j *node.Job) error { return j.DB.CreateFamily(j.Config.Family(s.Name)) }

func (s *createFamily) export(w *cpp.Writer) {
	w.Status("%s->CreateColumnFamily(%s, %s, &%[1]s_cf.emplace_back())", w.DB.Name, w.FamilyOptions(s.Name), cpp.Quote(s.Name))
	if w.Step.Line.Outcome == history.OK {
		w.SetFamilyExists(s.Name, true)
	}
}
