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

var refreshVerb = define[refresh](cluster.Verb{
	Name: "refresh", Roles: onPrimary, Args: []string{"NAME"}, Help: "moves an iterator on to the latest state",
}, space.Moves{
	space.Iterators: {{Step: "refresh primary {refreshable}", Then: []string{"scan primary through=i"}, Weight: 6, Needs: space.HaveIterator}},
}).optional("iterators that are kept")

type refresh struct {
	ID   int64
	name string
}

func (s *refresh) parse(p *parser) { s.name = p.arg(0) }

func (s *refresh) admit(a *admission.Step) {
	a.Require(anIterator, s.name)
	a.RefuseIf(a.Exists(aTailingIterator, s.name), "a tailing iterator refreshes itself")
	a.Need(capi.Refresh)
}

func (s *refresh) run(op *session.Op) cluster.Reply {
	return op.WithIterator(s.name, func(it *session.Iterator) (reply cluster.Reply) {
		s.ID = it.ID
		if reply, it.Moment = fixState(op, s); reply.Outcome != history.OK {
			it.ID = -1 // its state is not known, so the node is asked for one that it does not have
		}
		return reply
	})
}

func (s *refresh) Wire(c *wire.Codec) { c.Fields(&s.ID) }

func (*refresh) Traits() node.Traits { return node.Traits{} }

func (s *refresh) Serve(j *node.Job) error { return j.DB.RefreshIterator(s.ID) }

func (s *refresh) export(w *cpp.Writer) { w.Status("%s->Refresh()", iteratorVariable(s.name)) }
