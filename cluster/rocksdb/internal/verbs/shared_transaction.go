package verbs

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/cpp"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
)

var unseenConflict = admission.Clash{With: admission.UnseenByTransactions, Why: "RocksDB's transactions do not see that as a conflict"}

// The two sorts of transaction that a step can name: one that begin made, and one that prepare made.
const (
	aBegunTransaction    = "begun transaction"
	aPreparedTransaction = "prepared transaction"
)

func (p *parser) withSnapshot() bool {
	return p.flag("snapshot", "read, and look for conflicts, as of the transaction's start")
}

func (p *parser) optimistic() bool {
	return p.flag("optimistic", "open the primary as an OptimisticTransactionDB")
}

// admitTransaction admits a step that begins a transaction.
func admitTransaction(a *admission.Step, optimistic bool, d capi.Durability) {
	if optimistic {
		a.Uses("an optimistic transaction", admission.Optimistic|admission.WritesFollowed, unseenConflict,
			admission.Clash{With: admission.Pessimistic | admission.TwoPhase, Why: "the primary opens for one sort; give each begin and cas the same optimistic="})
	} else {
		a.Uses("a pessimistic transaction", admission.Pessimistic|admission.WritesFollowed, unseenConflict)
	}
	a.Need(capi.Transactions)
	a.WritesWith(d)
}

func requireBegun(a *admission.Step, name string) {
	a.RefuseIf(!a.Exists(aBegunTransaction, name), "no earlier step begins transaction %q, or it has ended", name)
}

// phase is a step that starts, marks or ends a transaction.
type phase struct {
	name       string
	namedTwice bool
}

func (s *phase) parseName(p *parser) {
	txn, name := p.txn(), p.optional("name", "the same as txn")
	s.name, s.namedTwice = cmp.Or(txn, name, optional{text: "txn"}).text, txn.given && name.given
}

func (s *phase) admitName(a *admission.Step) {
	a.RefuseIf(s.namedTwice, "txn= and name= mean the same; give one")
}

func (s *phase) admitStart(a *admission.Step, sort string) {
	s.admitName(a)
	a.RefuseIf(a.Exists(aPreparedTransaction, s.name), "transaction %q is prepared already; give this one another name=", s.name)
	a.SetExists(sort, s.name, true)
}

func (s *phase) admitEnd(a *admission.Step) {
	s.admitName(a)
	a.RefuseIf(!a.Exists(aPreparedTransaction, s.name) && !a.Exists(aBegunTransaction, s.name),
		"no earlier step prepares transaction %q, or begins it", s.name)
	a.SetExists(aPreparedTransaction, s.name, false)
	a.SetExists(aBegunTransaction, s.name, false)
}

// preparedName is what the library calls the transaction. If writes can be lost, each prepare has a name of its
// own. Otherwise a transaction whose end was lost would come back, and be committed in place of a later one.
func (s *phase) preparedName(op *session.Op) string {
	if id, found := op.LatestPrepares.Load(s.name); found && op.Steps.Has(admission.LosesUnsynced) {
		return fmt.Sprint(s.name, "-", id)
	}
	return s.name
}

// ending is a phase that ends a transaction: one that has begun by its ID, or if that is 0 a prepared one by its name.
type ending struct {
	phase
	ID       int64
	Prepared string
}

func (s *ending) traits() node.Traits {
	if s.ID == 0 {
		return node.Traits{Alone: true, Task: promise.SettingUp}
	}
	return node.Traits{}
}

func transactionVariable(name string) string { return "txns[" + cpp.Quote(name) + "]" }

func (s *phase) exportBegin(w *cpp.Writer, d capi.Durability, fields capi.Fields) {
	s.exportForget(w)
	options := cpp.WriteOptions(d)
	if fields != "" {
		options += ", [] { TransactionOptions o; " + strings.Join(cpp.Assignments("o", fields), " ") + " return o; }()"
	}
	w.Add("%s.reset(%s->BeginTransaction(%s));", transactionVariable(s.name), w.DB.Name, options)
	w.Transactions = append(w.Transactions, s.name)
}

// exportStaged writes entries in a transaction. status is w.Status, or w.Before if a further call follows.
func exportStaged(w *cpp.Writer, name string, all entries, status func(format string, args ...any)) {
	for _, e := range all {
		status("%s->%s", transactionVariable(name), w.Change(e, false, w.DB.In(e.Family)))
	}
}

// exportEnd calls Commit or Rollback, on a transaction that an open may have had to recover.
func (s *phase) exportEnd(w *cpp.Writer, call string) {
	txn := transactionVariable(s.name)
	if slices.Contains(w.Transactions, s.name) {
		w.Status("%s->%s()", txn, call)
	} else {
		w.Add("%s.reset(%s->GetTransactionByName(%s));", txn, w.DB.Name, cpp.Quote(s.name))
		w.Status(`%s ? %[1]s->%s() : Status::NotFound("it was not recovered")`, txn, call)
		w.Transactions = append(w.Transactions, s.name)
	}
	s.exportForget(w)
}

func (s *phase) exportForget(w *cpp.Writer) {
	if at := slices.Index(w.Transactions, s.name); at >= 0 {
		w.Add("txns.erase(%s);", cpp.Quote(s.name))
		w.Transactions = slices.Delete(w.Transactions, at, at+1)
	}
}
