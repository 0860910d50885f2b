package checker

import (
	"math"

	"github.com/stalemate-dev/stalemate/checker/internal/isolation"
	"github.com/stalemate-dev/stalemate/history"
)

// listIndex is the part of the index that is about transactions.
type listIndex struct {
	// isList is indexed by symbol, and is nil if the history has no transaction.
	isList []bool
	// txnOps has the operation of each transaction that isolation.Analyze is given.
	txnOps []int32
}

func (ix *index) isTxn(i int) bool { return ix.h.Steps(i) != nil }

// noteTxn marks a transaction's keys as lists, and returns its verb.
func (ix *index) noteTxn(steps []history.Access) verb {
	if ix.isList == nil {
		ix.isList = make([]bool, ix.h.Symbols())
	}
	v := listReads
	for _, s := range steps {
		ix.isList[s.Key] = true
		if s.Value != history.Null {
			v = listWrites
		}
	}
	return v
}

// setListsApart takes the gets and appends of lists from the checks of registers. Each counts as a transaction of one step.
func (ix *index) setListsApart() {
	for i := 0; ix.isList != nil && i < len(ix.verbs); i++ {
		if v, isList := &ix.verbs[i], ix.isList[ix.h.Row(i).Key]; isList && *v == gets {
			*v = listReads
		} else if isList && *v == appends {
			*v = listWrites
		}
		if ix.verbs[i] == listReads || ix.verbs[i] == listWrites {
			ix.txnOps = append(ix.txnOps, int32(i))
		}
	}
}

// stepsOf returns those of a transaction, or the one that a get or an append amounts to.
func (ix *index) stepsOf(op int32) []history.Access {
	if steps := ix.h.Steps(int(op)); steps != nil {
		return steps
	}
	r := ix.h.Row(int(op))
	s := history.Access{Key: r.Key}
	if ix.verbs[op] == listWrites {
		s.Value = r.Value
	} else if r.Value != history.Null { // a store may give a list of one as a value
		s.Members = []history.Symbol{r.Value}
	}
	for _, e := range ix.h.Entries(int(op)) {
		s.Members = append(s.Members, e.Value)
	}
	return []history.Access{s}
}

// overwrittenList returns a list that something other than an append may have changed, or Null.
func (ix *index) overwrittenList() history.Symbol {
	for i := range ix.keys {
		if k := &ix.keys[i]; ix.isList[k.name] && k.written > 0 {
			return k.name
		}
	}
	for i, v := range ix.verbs {
		for key := 0; v == rangeDeletes && key < len(ix.isList); key++ {
			if ix.isList[key] && ix.h.Bounds(i).Has(ix.h.Text(history.Symbol(key))) {
				return history.Symbol(key)
			}
		}
	}
	return history.Null
}

// transactions holds the audit's reads to their since, and plain gets to the staleness check, unless that is nil.
func (ix *index) transactions(staleness *checkState) []isolation.Txn {
	lastRevocation := int64(math.MinInt64)
	for _, at := range ix.revokedAt {
		lastRevocation = max(lastRevocation, at)
	}
	txns := make([]isolation.Txn, len(ix.txnOps))
	for i, op := range ix.txnOps {
		r := ix.read(ref{op: op})
		txn := isolation.Txn{Steps: ix.stepsOf(op), Begin: min(r.Call, r.Since), End: r.Return, Final: r.Audit}
		if r.Audit {
			txn.Owes = new(r.Since)
		} else if staleness != nil && ix.kindOf(op) == history.Get {
			txn.Owes = new(staleness.check.allowance.Start(new(r)))
		}
		switch outcome := ix.h.Row(int(op)).Outcome(); {
		case outcome == history.Fail || outcome == history.Refused:
			txn.Outcome = isolation.Aborted
		case outcome == history.Unknown || ix.revoked(op):
			// A crash that may lose what was acknowledged may also lose what was not.
			txn.Revocable = r.Call <= lastRevocation
		case !ix.h.Row(int(op)).Excused(): // a damaged file may have taken any part of a list
			txn.Outcome = isolation.Committed
		}
		txns[i] = txn
	}
	return txns
}
