package admission

import (
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
)

// Trait is something about a step that matters to the rest of its scenario. Traits combine with "|".
type Trait int

// The traits.
const (
	// Optimistic, Pessimistic and TwoPhase steps need the primary to open for that sort of transaction.
	Optimistic Trait = 1 << iota
	Pessimistic
	TwoPhase
	// UnseenByTransactions steps change keys in a way that RocksDB's transactions do not see as a conflict.
	UnseenByTransactions
	// Restores says that the primary goes back to a copy. What UnjudgedAfterRestore steps did cannot be followed across that.
	Restores
	UnjudgedAfterRestore
	// These say that the harness must see each read, or each write, as it happens. No node may then issue those itself.
	ReadsFollowed
	WritesFollowed
	// SingleDeletes says that the step is one, and LosesUnsynced that it may lose the writes that are not synced.
	SingleDeletes
	LosesUnsynced
	// FailsCalls says that the step makes a file call return an error.
	FailsCalls
	// RangeDeletes says that the step is one, and Untimed that it cannot give its keys a user timestamp.
	RangeDeletes
	Untimed
	// CatchesUp says that some node follows the primary's files.
	CatchesUp
)

// Clash says that a use cannot be in one scenario with any step that has one of some traits, nor with some faults.
type Clash struct {
	With Trait
	// Faults are named by their verbs.
	Faults []string
	Why    string
}

// use is something that steps do. Its name is for error messages.
type use struct {
	name    string
	traits  Trait
	clashes []Clash
}

// Uses notes something that the step does, and refuses the step if that clashes with an earlier one, or an earlier one with that.
func (s *Step) Uses(name string, traits Trait, clashes ...Clash) {
	if s.Err != nil || slices.ContainsFunc(s.uses, func(u use) bool { return u.name == name && u.traits == traits }) {
		return
	}
	s.uses = append(s.uses, use{name, traits, clashes})
	for _, u := range s.uses {
		for _, c := range u.clashes {
			other := slices.IndexFunc(s.uses, func(o use) bool { return o.traits&c.With != 0 || slices.Contains(c.Faults, o.name) })
			if other >= 0 {
				s.Err = fmt.Errorf("%s cannot be in one scenario with %s: %s", u.name, s.uses[other].name, c.Why)
				s.uses = s.uses[:len(s.uses)-1]
				return
			}
		}
	}
}

// FirstUse names the first step that has any of the traits, or returns "" if none has.
func (l *Ledger) FirstUse(traits Trait) string {
	if i := slices.IndexFunc(l.uses, func(u use) bool { return u.traits&traits != 0 }); i >= 0 {
		return l.uses[i].name
	}
	return ""
}

// Has reports whether a step has any of the traits.
func (l *Ledger) Has(traits Trait) bool { return l.FirstUse(traits) != "" }

// Configured admits the settings that steps may clash with.
func (l *Ledger) Configured() error {
	s := &Step{Ledger: l, Nodes: l.Options.Nodes}
	if l.Options.Timestamps() {
		s.Need(capi.Timestamps)
		s.NotBesideData("the timestamps of cluster.data may be later than those that steps give")
		s.Uses("a comparator with timestamps", ReadsFollowed|WritesFollowed,
			Clash{With: Optimistic | Pessimistic | TwoPhase | Untimed, Why: "that step gives its keys no timestamp"},
			Clash{Faults: []string{"skew"}, Why: "the timestamps come from the node's wall clock"})
	}
	if fields := l.Options.Transactions; fields != "" {
		s.RefuseIf(len(s.Nodes) > 1, "transaction-options needs a primary that is alone, since other nodes do not know its write policy; set secondaries: 0")
		s.Need(capi.TransactionDBOptions.Features(fields)...)
		s.Uses("cluster.transaction-options", Pessimistic|ReadsFollowed|WritesFollowed,
			Clash{With: UnseenByTransactions, Why: "RocksDB's transactions do not see that as a conflict"})
	}
	s.Nodes = s.Nodes[:1] // only the primary gets objects
	s.Need(capi.Objects.Features(l.Options.Objects)...)
	return s.Err
}

// PrimaryMode is how the steps need the primary to open.
func (l *Ledger) PrimaryMode() capi.Mode {
	switch {
	case l.Has(Optimistic):
		return capi.AsOptimisticPrimary
	case l.Has(Pessimistic):
		return capi.AsPessimisticPrimary
	case l.Has(TwoPhase):
		return capi.AsTransactionalPrimary
	}
	return capi.AsPrimary
}

// ReaderMode names column families only if the steps need that.
func (l *Ledger) ReaderMode(node string) capi.Mode {
	if len(l.Options.Families) > 1 || slices.Contains(l.Needs[node], capi.BatchedGet) {
		return capi.AsReader
	}
	return capi.AsPlainReader
}
