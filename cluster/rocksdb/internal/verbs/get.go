package verbs

import (
	"fmt"
	"slices"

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
	"github.com/stalemate-dev/stalemate/history"
)

var getVerb = define[get](cluster.Verb{Name: "get", Operands: cluster.Key, ReadOnly: true, Help: "reads a key"}, space.Moves{
	space.Replicated: {{Step: "get primary {key}", Weight: 4, Share: 0.3}},
	space.Alone:      {{Step: "get primary {key}", Weight: 5, Share: 0.6}},
	space.Reads: {
		{Step: "get primary {place}", Burst: 4, Weight: 3, Share: 0.4},
		{Step: "get primary {key} may-exist=true", Burst: 3, Weight: 3, Share: 0.3},
		{Step: "get primary {key} options={read-option}", Weight: 2, Share: 0.2},
		{Step: "get primary {range}", Weight: 2, Share: 0.2},
		{Step: "get primary {key} cache-only=true", Burst: 3, Weight: 5, Share: 0.4},
	},
	space.ReadsTables: {{Step: "get primary {key}", Weight: 1}},
	space.Snapshots:   {{Step: "get primary {key} at=s", Weight: 4, Needs: space.HaveSnapshot}},
	space.Merges:      {{Step: "get primary {list} cache-only={bool}", Weight: 8}},
	space.InTransaction: {
		{Step: "get primary {key} for-update=true", Weight: 12, Share: 0.8},
		{Step: "get primary {key}", Weight: 4, Share: 0.5},
	},
})

type get struct {
	reading
	Key string
}

func (s *get) parse(p *parser) {
	s.Key = p.Key
	s.parseSource(p)
	s.How.ForUpdate = p.flag("for-update", "GetForUpdate, with txn=")
	s.How.MayExist = p.flag("may-exist", "ask KeyMayExist first, and believe it if it says no")
}

func (s *get) admit(a *admission.Step) {
	a.RefuseIf(s.How.ForUpdate && !s.txn.given, "for-update=true needs txn=")
	a.RefuseIf(s.How.MayExist && s.txn.given, "KeyMayExist does not see a transaction's writes; drop may-exist=")
	s.reading.admit(a)
	a.Keys(s.Key)
}

func (s *get) run(op *session.Op) cluster.Reply {
	return s.read(op, func(r *session.Read) cluster.Reply {
		reply := r.Send(s, promise.Key(s.Key))
		if reply.Outcome != history.OK {
			return reply
		}
		var value *string
		if len(r.Answer.Entries) > 0 {
			value = new(r.Answer.Entries[0].Value)
		}
		line := s.lookedUp(r, s.Key, value)
		if line.Outcome != history.OK {
			return cluster.Reply{Outcome: line.Outcome, Excused: true, Error: line.Error}
		}
		return answerWith(reply, line)
	})
}

func (s *get) Wire(c *wire.Codec) { c.Fields(&s.How, &s.Key) }

func (s *get) Serve(j *node.Job) error {
	if s.How == (capi.Reading{}) { // Load makes the commonest case worth a shorter path.
		return (&node.Peek{Key: s.Key}).Serve(j)
	}
	wanted := family.Of(s.Key)
	return j.Read(s.How, func(name string) bool { return name == wanted }, func(r *capi.Reader, _ []string) (err error) {
		j.Reply.Entries, err = r.Get(wanted, s.Key)
		return err
	})
}

func (s *get) export(w *cpp.Writer) {
	name, call := family.Of(s.Key), "Get"
	if s.How.ForUpdate {
		call = "GetForUpdate"
	}
	with := func(options string) {
		arguments := fmt.Sprintf("(%s, %s%s, &value)", options, w.DB.In(name), cpp.Quote(s.Key))
		status := s.reader(w) + "->" + call + arguments
		if s.How.MayExist {
			status = fmt.Sprintf("%s->KeyMayExist%s ? %s : Status::NotFound()", w.DB.Name, arguments, status)
		}
		w.Answer("Found("+status+")", w.Step.Line.ID)
	}
	switch {
	case !slices.Contains(w.DB.Families, name):
		w.Answer(cpp.Quote(cpp.Absent)+" /* its family is not open */", w.Step.Line.ID)
	case s.settings() == nil && s.How.Fields == "":
		with("ReadOptions()")
	default:
		w.Block(func() {
			s.declareOptions(w)
			with("read")
		})
	}
}
