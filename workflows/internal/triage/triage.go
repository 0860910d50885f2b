// Package triage sorts the failures of a search into groups, one for each bug.
//
// A Triage has a grouper for each side. A grouper shrinks a failure until it is a way to a bug, confirms
// it, and saves it. Package causes says which ways are one bug, and a budget says which failures are
// worth their runs. The common ways become triggers, which steer later cases away from themselves.
package triage

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
)

// Triage has the groups of one search. It is safe for concurrent use.
type Triage struct {
	progress
	// here sorts the failures of the side under test, and there those of the other side, if there is one.
	here, there *grouper
}

// New returns a Triage with no groups. whole is the context of the whole command.
func New(whole context.Context, s Search) *Triage {
	t := &Triage{progress: progress{Search: s, whole: whole}}
	t.here = newGrouper(&t.progress, s.Job, s.Job.Other, compare.Worse)
	if s.Job.Other != nil {
		t.there = newGrouper(&t.progress, s.Job.Other, s.Job, compare.Better)
		t.here.there = t.there
	}
	return t
}

// Sort hands what a case showed on each side to that side's grouper. An error means that a finding could not be saved.
func (t *Triage) Sort(ctx context.Context, p cases.Pair, here, there cases.Trial) error {
	t.ran.Add(1)
	defer func(before int64) { t.shrinkRuns.Add(p.Runs() - before) }(p.Runs())
	err := t.here.triage(ctx, p, here.Failures())
	if err != nil || there.History == nil {
		return err
	}
	failures := there.Failures()
	// A bug that both sides show in one case says nothing of the races that the other side has.
	t.there.noteShown(slices.DeleteFunc(slices.Clone(failures), func(f cases.Failure) bool { return !f.Symptom.Worse }))
	if t.Exhaustive {
		return nil
	}
	if different, ok := p.Difference(here, there).Pick(cases.DifferentAnswer); ok {
		return t.here.noteDifference(ctx, p, different)
	}
	return t.there.triage(ctx, p.Reversed(), failures)
}

// Triggers returns what the next case should avoid.
func (t *Triage) Triggers() []generate.Trigger {
	if t.there == nil {
		return t.here.triggers()
	}
	return append(t.here.triggers(), t.there.triggers()...)
}

// Describe gives a report the groups of both sides, and says what else is known of the failures that are in none.
func (t *Triage) Describe(x *reports.Exploration) Ungrouped {
	x.ShrinkRuns, x.Unshrunk, x.Differences = t.shrinkRuns.Load(), t.here.unshrunk.Load(), t.here.listDifferences()
	t.listGroups(x)
	return Ungrouped{ProvenWorse: t.here.provenAlone.Load() > 0, Unexplained: t.Exhaustive || t.here.unexplained.Load() > 0}
}

// Ungrouped is what is known of the failures that may be in no group.
type Ungrouped struct {
	// ProvenWorse says that the other side was shown not to have some failure.
	ProvenWorse bool
	// Unexplained says that those which were not shrunk cannot all be taken for listed bugs.
	Unexplained bool
}

func (t *Triage) listGroups(x *reports.Exploration) {
	if t.there == nil {
		x.Groups, x.Unconfirmed = t.here.list(nil)
		return
	}
	t.there.mu.Lock()
	shownThere, rareThere := maps.Clone(t.there.shown), maps.Clone(t.there.rare)
	t.there.mu.Unlock()
	x.Groups, x.Unconfirmed = t.here.list(func(effect causes.Effect) bool {
		return compare.RareFailure{Here: t.here.rare[effect], There: rareThere[effect], ShownThere: shownThere[effect]}.WithinChance()
	})
	better, _ := t.there.list(nil)
	x.Groups = append(x.Groups, better...)
}

// Close removes the clusters of other releases.
func (t *Triage) Close() error {
	if t.there == nil {
		return t.here.later.close()
	}
	return errors.Join(t.here.later.close(), t.there.later.close())
}
