package verbs

import (
	"cmp"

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

var iteratorVerb = define[iterator](cluster.Verb{
	Name: "iterator", Roles: onPrimary, Args: []string{"NAME"}, Help: "makes an iterator over the default family, for through=NAME",
}, space.Moves{
	space.Iterators: {
		{Step: "iterator primary i options={read-option}", Weight: 6, Share: 0.3, Gives: space.HaveIterator, Alone: true},
	},
	space.Tailing: {{Step: "iterator primary t tailing=true", Weight: 12, Gives: space.HaveTailing, Alone: true}},
}).optional("iterators that are kept")

// The sorts of thing that the verb makes. A tailing iterator is both.
const (
	anIterator       = "iterator"
	aTailingIterator = "tailing iterator"
)

type iterator struct {
	// Replaces is the id of an earlier iterator with the same name, or 0.
	Replaces int64
	Fields   capi.Fields
	Tailing  bool
	name     string
	tuning   tuned
}

func (s *iterator) parse(p *parser) {
	s.name, s.Fields = p.arg(0), s.tuning.parseFields(p, capi.ReadOptions)
	s.Tailing = p.flag("tailing", "show the latest state at each seek")
}

func (s *iterator) admit(a *admission.Step) {
	if s.Tailing {
		a.Uses("a tailing iterator", admission.Untimed, admission.Clash{With: admission.RangeDeletes, Why: "RocksDB does not support that"})
	}
	s.tuning.admitFields(a, s.Fields)
	a.SetExists(anIterator, s.name, true)
	a.SetExists(aTailingIterator, s.name, s.Tailing)
}

func (s *iterator) run(op *session.Op) cluster.Reply {
	if old, found := op.Iterators.Remove(s.name); found {
		s.Replaces = old.ID
	}
	reply, moment := fixState(op, s)
	if s.Tailing {
		moment = promise.Moment{}
	}
	if reply.Outcome == history.OK {
		op.Iterators.Store(s.name, &session.Iterator{ID: op.ID, Moment: moment})
	}
	return reply
}

// fixState sends a call that holds on to the primary's present state, and returns the moment of that.
func fixState(op *session.Op, call node.Call) (cluster.Reply, promise.Moment) {
	moment := op.Moment()
	reply := op.Send(call)
	moment.At = min(moment.At, cmp.Or(op.Answer.Writing, moment.At))
	return reply, moment
}

func (s *iterator) Wire(c *wire.Codec) { c.Fields(&s.Replaces, (*string)(&s.Fields), &s.Tailing) }

func (*iterator) Traits() node.Traits { return node.Traits{} }

func (s *iterator) Serve(j *node.Job) error {
	j.DB.DropIterator(s.Replaces)
	j.DB.NewIterator(j.ID, s.Fields, s.Tailing)
	return nil
}

func iteratorVariable(name string) string { return "iterators[" + cpp.Quote(name) + "]" }

func (s *iterator) export(w *cpp.Writer) {
	w.HasIterators = true
	w.Block(func() {
		w.Add("ReadOptions read;")
		w.Add("read.total_order_seek = true, read.tailing = %t;", s.Tailing)
		exportFields(w, "read", s.Fields)
		w.Add("%s.reset(%s->NewIterator(read));", iteratorVariable(s.name), w.DB.Name)
	})
}
