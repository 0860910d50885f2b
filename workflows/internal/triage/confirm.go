package triage

import (
	"context"
	"time"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
	"github.com/stalemate-dev/stalemate/workflows/internal/export"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
)

const (
	// A shrunk case is run for about this long to confirm it.
	confirmFor = 2 * time.Second
	// A listed bug that comes only sometimes gets this many runs to show on the other side.
	listedRaceRuns = 10
)

// confirm runs a shrunk failure again, looks for its cause, and adds it to the groups.
func (g *grouper) confirm(ctx context.Context, p cases.Pair, f cases.Failure, how shrink.Ending) (*way, error) {
	f.Trial = f.WithWaits()
	cause := causes.Of(g.Grammar, f)
	cause.Minimal = how == shrink.Minimal
	if f.Hangs() && how != shrink.NeverAgain && g.other != nil && !f.Symptom.Worse && !g.shrinksShared() {
		return g.add(g.newWay(f, cause, compare.Same), f) // it was shrunk only so that later cases can avoid it
	}
	hurried := f
	f = p.Here.WithHangTimeout(f)
	again, reproduced, tries := f, 0, 0
	if how != shrink.NeverAgain {
		again, reproduced, tries = p.Here.Confirm(g.whole, f, confirmFor)
	}
	if f.Hangs() && reproduced == 0 && !f.Symptom.Worse {
		return nil, errNotShrunk // only the shortened time-out was ever exceeded
	}
	confirmed := how != shrink.NeverAgain && (reproduced > 0 || tries == 0)
	// A case that was shrunk to its end has come again. If it is then a listed bug, its timing only suits the search better.
	confirmed = confirmed || g.other == nil && cause.Minimal && g.listed.Identify(cause, f.Finding).Known
	var change compare.Change
	var sides compare.SideComparison
	if g.other != nil {
		sides = p.CompareSides(g.whole, f)
		switch {
		case sides.Change == compare.Worse:
			change, confirmed = g.alone, true
		case sides.Change == "" && f.Symptom.Worse:
			return g.addUndecided(ctx, p, f, sides)
		case g.alone == compare.Better:
			return nil, nil // both sides have it, so the side under test counts it
		default:
			change = compare.Same
		}
		f.Symptom.Worse = change != compare.Same
		if reproduced == 0 && f.Symptom.Worse {
			reproduced, tries = sides.Shown, sides.Runs
		}
	}
	describe := func() *way {
		w := g.newWay(f, cause, change)
		w.Reproduced, w.Tries, w.Unfinished = reproduced, tries, how != shrink.Minimal
		w.BothViolated = w.BothViolated || sides.ShownThere
		return w
	}
	cause.Worse, hurried.Symptom = f.Symptom.Worse, f.Symptom
	if !confirmed && f.Symptom.Kind != cases.Crash {
		cause.Minimal = false
		return g.addOnce(&g.unconfirmed, f, unconfirmedFolder, describe())
	}
	if reproduced > 0 && p.Here.StartsQuickly() {
		cause.EndedBy = g.later.endedBy(g.whole, hurried, runsToHold(reproduced, tries), p.Here.Usual)
	}
	// Stacks take seconds, and tell nothing new of a known hang.
	var stacks string
	if !f.Hangs() || !g.listed.Identify(cause, f.Finding).Known {
		stacks = p.Here.Stacks(g.whole, again)
	}
	cause.Site = cases.CrashSite(stacks)
	w := describe()
	w.Upstream = export.Describe(context.WithoutCancel(ctx), g.Runner.Judge, again, stacks)
	return g.add(w, f)
}

// unshrunkWay describes a case as it was drawn. What that needs is not known.
func (g *grouper) unshrunkWay(f cases.Failure, change compare.Change) *way {
	w := g.newWay(f, causes.Of(g.Grammar, f), change)
	w.Shape, w.Unshrunk = []string{}, true
	return w
}

// addUndecided keeps a failure that only this side showed, but too seldom to rule out chance.
func (g *grouper) addUndecided(ctx context.Context, p cases.Pair, f cases.Failure, sides compare.SideComparison) (*way, error) {
	g.mu.Lock()
	g.rare[causes.EffectOf(f)] += 1 + sides.Shown
	g.mu.Unlock()
	if g.alone == compare.Better {
		return nil, nil
	}
	w := g.unshrunkWay(f, compare.Undecided)
	w.Reproduced, w.Tries = sides.Shown, sides.Runs
	g.showListedRaceThere(ctx, p, f)
	if f.Symptom.Kind != cases.Crash {
		return g.addOnce(&g.unconfirmed, f, unconfirmedFolder, w)
	}
	return g.addOnce(&g.crashes, f, FindingsFolder, w)
}

// showListedRaceThere runs on the other side the named scenarios of the races that a rare failure resembles.
// They are written to fail often, and so can show that the other side fails in the same way.
func (g *grouper) showListedRaceThere(ctx context.Context, p cases.Pair, f cases.Failure) {
	cause := causes.Of(g.Grammar, f)
	cause.Worse = false
	if p.There.InWaves() { // each of those would replace the search's cluster
		return
	}
	for _, bug := range g.listed.Resembling(cause, f.Finding) {
		for run := 0; bug.Sometimes && run < listedRaceRuns && !g.there.hasShown(cause.Effect); run++ {
			if t, err := p.There.Try(ctx, bug.Draft, cases.Limit); err == nil {
				g.there.noteShown(t.Failures())
			}
		}
	}
}
