package verbs

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/wire"
	"github.com/stalemate-dev/stalemate/history"
)

var txnVerb = define[txn](cluster.Verb{
	Name: "txn", Roles: onPrimary, Operands: cluster.Steps, Help: "gets lists in one transaction; +KEY appends, by GetForUpdate and Put",
}, nil).optional("transactions")

// betweenSteps lets other transactions in, which would seldom overlap one that takes microseconds.
const betweenSteps = 50 * time.Microsecond

type txn struct {
	// Steps has an entry for each. That of a get has no value.
	Steps                             entries
	Durability                        capi.Durability
	WithSnapshot, ForUpdate, TwoPhase bool
	optimistic                        bool
}

func (s *txn) parse(p *parser) {
	*s = txn{
		Durability: p.durability(), optimistic: p.optimistic(), WithSnapshot: p.withSnapshot(),
		ForUpdate: p.flag("for-update", "get with GetForUpdate too"), TwoPhase: p.flag("two-phase", "prepare before the commit"),
	}
	for _, step := range p.Steps {
		s.Steps = append(s.Steps, entry(step.Key, cmp.Or(step.Value, new(""))))
	}
}

func (s *txn) admit(a *admission.Step) {
	admitTransaction(a, s.optimistic, s.Durability)
	a.Uses("txn", admission.UnjudgedAfterRestore|admission.ReadsFollowed)
	if s.TwoPhase {
		a.Uses("two-phase=true", admission.TwoPhase)
		a.Need(capi.TwoPhase)
		a.Options.TwoPhase = a.Has(admission.TwoPhase)
	}
	a.Keys(s.Steps.keys()...)
	switch {
	case s.ForUpdate:
		a.Isolates("strict-serializable")
	case s.WithSnapshot:
		a.Isolates("snapshot")
	default:
		a.Isolates("read-committed")
	}
}

func (*txn) annotate(op *history.Op, s *session.Session) {
	for _, item := range op.Appended() {
		s.NoteAppend(item.Key)
	}
}

func (s *txn) run(op *session.Op) cluster.Reply {
	read, event := promise.Read{Node: op.Node, Call: op.Moment().At}, entriesOf(op.Appended()).event(s.Durability)
	event.Appends, event.Sync = true, event.Sync && len(event.Changes) > 0 // with nothing to write, it may sync nothing
	reply := op.Write(s, event)
	if reply.Outcome == history.Fail && !op.Answer.Conflict {
		reply.Outcome = history.Refused // the checks take a transaction that fails to have lost a race
	}
	if reply.Outcome != history.OK {
		return reply
	}
	weakest := promise.Promise{Since: op.Call}
	for i, step := range op.Request.Steps {
		if list := op.Answer.Lookups[i]; list.Found && step.Kind == history.Get {
			step.Members = strings.Split(list.Value, session.AppendDelimiter)
		}
		if p := op.Promises.Promise(read, promise.Key(step.Key)); p.Since < weakest.Since {
			weakest = p
		}
		reply.Steps = append(reply.Steps, step)
	}
	if weakest.Since < op.Call {
		reply.Since, reply.Weakened = &weakest.Since, weakest.Excuse != ""
	}
	return reply
}

func (s *txn) Wire(c *wire.Codec) {
	c.Fields(&s.Steps, &s.Durability, &s.WithSnapshot, &s.ForUpdate, &s.TwoPhase)
}

func (*txn) Traits() node.Traits { return node.Traits{Reads: true, Writes: true} }

func (s *txn) Serve(j *node.Job) (err error) {
	j.DB.Begin(j.ID, s.Durability, s.WithSnapshot)
	for i := 0; i < len(s.Steps) && err == nil; i++ {
		err = s.serveStep(j, s.Steps[i])
		time.Sleep(betweenSteps)
	}
	if err == nil && s.TwoPhase {
		err = j.DB.PrepareBegun(j.ID, fmt.Sprint("txn-", j.ID))
	}
	if err != nil {
		_ = j.DB.End(j.ID, false) // what was never committed has no effect, whether or not this works
		return capi.NotSent(err)
	}
	return j.DB.End(j.ID, true)
}

func (s *txn) serveStep(j *node.Job, step capi.Entry) error {
	var found []capi.Entry
	err := j.DB.Read(capi.Reading{Txn: j.ID, ForUpdate: s.ForUpdate || step.Value != ""}, func(r *capi.Reader) (err error) {
		found, err = r.Get(step.Family, step.Key)
		return err
	})
	list := capi.Lookup{Found: len(found) > 0}
	if list.Found {
		list.Value = found[0].Value
	}
	j.Reply.Lookups = append(j.Reply.Lookups, list)
	if err != nil || step.Value == "" {
		return err
	}
	if list.Found {
		step.Value = list.Value + session.AppendDelimiter + step.Value
	}
	return j.DB.Stage(j.ID, []capi.Entry{step})
}

func (s *txn) export(w *cpp.Writer) {
	w.Block(func() {
		w.Add("std::unique_ptr<Transaction> txn(%s->BeginTransaction(%s));", w.DB.Name, cpp.WriteOptions(s.Durability))
		if s.WithSnapshot {
			w.Add("txn->SetSnapshot();")
		}
		w.Add("ReadOptions read;")
		w.Add("read.snapshot = txn->GetSnapshot();")
		for _, step := range s.Steps {
			key, get := w.DB.In(step.Family)+cpp.Quote(step.Key), "Get"
			if s.ForUpdate || step.Value != "" {
				get = "GetForUpdate"
			}
			if get = fmt.Sprintf("txn->%s(read, %s, &value)", get, key); step.Value == "" {
				w.Add("Print(Found(%s));", get)
			} else {
				w.Before("txn->Put(%s, %s.ok() ? value + %s : %s)", key, get, cpp.Quote(session.AppendDelimiter+step.Value), cpp.Quote(step.Value))
			}
		}
		if s.TwoPhase {
			w.Before(`txn->SetName("txn-%d")`, w.Step.Line.ID)
			w.Before("txn->Prepare()")
		}
		w.Status("txn->Commit()")
	})
}
