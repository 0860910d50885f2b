package verbs

import (
	"slices"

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

var dropFamilyVerb = define[dropFamily](cluster.Verb{
	Name: "drop-family", Roles: onPrimary, Args: []string{"FAMILY"}, Help: "removes a column family and its keys",
}, space.Moves{
	space.Secondary: {
		// A transaction cannot commit to a family that is gone.
		{Step: "drop-family primary late", Weight: 3, Share: 0.3, Needs: space.HaveLate, Takes: space.HaveLate, Unless: space.InDoubt},
		{Step: "put primary a:x", Then: []string{"drop-family primary a"}, Weight: 3, Share: 0.1, Needs: space.HaveA, Takes: space.HaveA, Unless: space.InDoubt},
	},
	space.Troubles: {{Step: "drop-family primary late", Weight: 6, Needs: space.HaveLate, Takes: space.HaveLate}},
}).optional("dropped column families")

type dropFamily struct{ Name string }

func (s *dropFamily) parse(p *parser) { s.Name = p.arg(0) }

func (s *dropFamily) admit(a *admission.Step) {
	a.NotBesideData("drop-family could remove keys of cluster.data, which must all survive")
	a.Uses("drop-family", admission.UnseenByTransactions|admission.UnjudgedAfterRestore)
	f, err := a.Options.Families.Find(s.Name)
	a.Check(err)
	a.RefuseIf(s.Name == family.Default || f != nil && !f.Exists, "column family %s cannot be dropped here", s.Name)
	if a.Err == nil {
		f.Used, f.Exists, f.Dropped = true, false, true
	}
}

// run logs a batch that deletes the family's keys.
func (s *dropFamily) run(op *session.Op) cluster.Reply {
	deletes := func() (items []history.Item) {
		for _, key := range op.Promises.KeysOf(s.Name) {
			items = append(items, history.Item{Key: key})
		}
		return items
	}
	part := history.Op{Kind: history.Batch, Items: deletes()}
	op.BeginPart(&part)
	op.Promises.DropBegan(s.Name)
	reply := op.SendThen(s, func() { op.Promises.DropEnded(op.Now(), s.Name) })
	if reply.Outcome == history.OK {
		// The commit of a prepared transaction need not write the family's keys now.
		for name, items := range op.Prepared.All {
			op.Prepared.Store(name, slices.DeleteFunc(slices.Clone(items), func(item history.Item) bool { return family.Of(item.Key) == s.Name }))
		}
	}
	part.Items = deletes()
	op.EndPart(&part, reply)
	reply.Items = part.Items
	return reply
}

func (s *dropFamily) Wire(c *wire.Codec) { c.Fields(&s.Name) }

func (*dropFamily) Traits() node.Traits {
	return node.Traits{Alone: true, Writes: true, Task: promise.SettingUp}
}

func (s *dropFamily) Serve(j *node.Job) error { return j.DB.DropFamily(s.Name) }

func (s *dropFamily) export(w *cpp.Writer) {
	w.Status("%s->DropColumnFamily(%s)", w.DB.Name, w.DB.Handle(s.Name))
	if w.Step.Line.Outcome == history.OK {
		w.Add("%s_cf.Destroy(%s);", w.DB.Name, cpp.Quote(s.Name))
		w.SetFamilyExists(s.Name, false)
	}
}
