package verbs

import (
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

var prepareVerb = define[prepare](cluster.Verb{
	Name: "prepare", Roles: onPrimary, Operands: cluster.Items, Help: "runs the first phase of a transaction that writes the keys",
}, space.Moves{
	space.Secondary: {{Step: "prepare primary {key} {other-key}", Weight: 10, Share: 0.2, Unless: space.InDoubt, Gives: space.InDoubt}},
	space.Pessimistic: {
		{Step: "prepare primary {key} {other-key} name=p", Weight: 8, Share: 0.3, Needs: string(capi.TwoPhase), Unless: space.InDoubt, Gives: space.InDoubt},
		{Step: "prepare primary {key} -{other-key} name=p options={txn-option}", Weight: 8, Share: 0.3, Needs: string(capi.TwoPhase), Unless: space.InDoubt, Gives: space.InDoubt},
	},
}).optional("two-phase commit")

type prepare struct {
	phase
	// Prepared is what the library is to call the transaction.
	Prepared string
	Entries  entries
	Fields   capi.Fields
	tuning   tuned
}

func (s *prepare) parse(p *parser) {
	s.parseName(p)
	s.Entries, s.Fields = entriesOf(p.Items), s.tuning.parseFields(p, capi.TransactionOptions)
}

func (s *prepare) admit(a *admission.Step) {
	a.Uses("prepare", admission.TwoPhase|admission.UnjudgedAfterRestore|admission.WritesFollowed)
	s.admitName(a)
	a.RefuseIf(a.Exists(aBegunTransaction, s.name), "prepare starts a transaction of its own, and %q has begun; give this one another name=", s.name)
	s.admitStart(a, aPreparedTransaction)
	a.Need(capi.TwoPhase)
	s.tuning.admitFields(a, s.Fields)
	bypasses := s.Fields.Value("commit_bypass_memtable")+s.Fields.Value("large_txn_commit_optimize_threshold") > 0
	a.RefuseIf(bypasses && a.Options.Primary().DB().Value("enable_pipelined_write") == "true", "RocksDB cannot commit past the memtable with enable_pipelined_write")
	a.WritesWith(capi.Durability{})
	a.Keys(s.Entries.keys()...)
	a.Options.TwoPhase = a.Has(admission.TwoPhase)
}

// run gives no event, since the commit is what writes.
func (s *prepare) run(op *session.Op) cluster.Reply {
	op.Transactions.Remove(s.name)
	op.LatestPrepares.Store(s.name, op.ID)
	s.Prepared, op.Changes = s.preparedName(op), s.Entries.event(capi.Durability{}).Changes
	op.Prepared.Store(s.Prepared, op.Items)
	return op.Send(s)
}

func (s *prepare) Wire(c *wire.Codec) { c.Fields(&s.Prepared, &s.Entries, (*string)(&s.Fields)) }

func (*prepare) Traits() node.Traits { return node.Traits{Alone: true, Task: promise.SettingUp} }

func (s *prepare) Serve(j *node.Job) error { return j.DB.Prepare(s.Prepared, s.Entries, s.Fields) }

func (s *prepare) export(w *cpp.Writer) {
	s.exportBegin(w, capi.Durability{}, s.Fields)
	w.Before("%s->SetName(%s)", transactionVariable(s.name), cpp.Quote(s.name))
	exportStaged(w, s.name, s.Entries, w.Before)
	w.Status("%s->Prepare()", transactionVariable(s.name))
	if w.Step.Line.Outcome != history.OK {
		s.exportForget(w)
	}
}
