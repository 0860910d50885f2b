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
	catchesUp
)

// use is something that steps do. Its name is for error messages.
type use struct {
	name   string
	traits Trait
}

// clashes lists what cannot be in one scenario: any of some with any of others.
var clashes = []struct {
	some, others Trait
	why          string
}{
	{Optimistic, Pessimistic | TwoPhase, "the primary opens for one sort; give each begin and cas the same optimistic="},
	{Optimistic | Pessimistic, UnseenByTransactions, "RocksDB's transactions do not see that as a conflict"},
	{Restores, catchesUp, "nothing is promised to those once the primary's files are replaced"},
	{Restores, UnjudgedAfterRestore, "what a restore then leaves cannot be judged; open the copy on a reader instead"},
}

// Uses notes something that the step does, and refuses it if it clashes with an earlier step.
func (s *Step) Uses(name string, traits Trait) {
	if s.Err != nil || slices.Contains(s.uses, use{name, traits}) {
		return
	}
	s.uses = append(s.uses, use{name, traits})
	for _, c := range clashes {
		if s.Has(c.some) && s.Has(c.others) {
			s.Err = fmt.Errorf("%s cannot be in one scenario with %s: %s", s.FirstUse(c.some), s.FirstUse(c.others), c.why)
			s.uses = s.uses[:len(s.uses)-1]
			return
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
