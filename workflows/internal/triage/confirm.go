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

// confirmation is a failure that was run again.
type confirmation struct {
	cases.Failure
	// again is the last run that failed, or else the failure itself.
	again             cases.Failure
	reproduced, tries int
	// shownThere says that the other side of a comparison had it too.
	shownThere bool
	// unfinished says that it was not shrunk to its end.
	unfinished bool
}

// runAgain runs a failure as "stalemate run" would, for about as long as within.
func (g *grouper) runAgain(p cases.Pair, f cases.Failure, within time.Duration) confirmation {
	c := confirmation{Failure: f}
	c.again, c.reproduced, c.tries = p.Here.Confirm(g.whole, c.Failure, within)
	return c
}

// confirm runs a shrunk failure again, looks for its cause, and adds it to the groups.
func (g *grouper) confirm(ctx context.Context, p cases.Pair, f cases.Failure, how shrink.Ending) (*way, error) {
	f.Trial = f.WithWaits()
	cause := causes.Of(g.Grammar, f)
	cause.Minimal = how == shrink.Minimal
	if f.Hangs() && how != shrink.NeverAgain && g.other != nil && !f.Symptom.Worse && !g.shrinksShared() {
		return g.add(g.newWay(f, cause, compare.Same), f) // it was shrunk only so that later cases can avoid it
	}
	hurried, f := f, p.Here.WithHangTimeout(f)
	c := confirmation{Failure: f, again: f}
	if how != shrink.NeverAgain {
		c = g.runAgain(p, f, confirmFor)
	}
	c.unfinished = how != shrink.Minimal
	if f.Hangs() && c.reproduced == 0 && !f.Symptom.Worse {
		return nil, errNotShrunk // only the shortened time-out was ever exceeded
	}
	confirmed := how != shrink.NeverAgain && (c.reproduced > 0 || c.tries == 0)
	// A case that was shrunk to its end has come again. If it is then a listed bug, its timing only suits the search better.
	confirmed = confirmed || g.other == nil && cause.Minimal && g.listed.Identify(cause, f.Finding).Known
	var change compare.Change
	if g.other != nil {
		sides := p.CompareSides(g.whole, c.Failure)
		switch {
		case sides.Change == compare.Worse:
			change, confirmed = g.alone, true
		case sides.Change == "" && f.Symptom.Worse:
			return g.addUndecided(ctx, p, c.Failure, sides)
		case g.alone == compare.Better:
			return nil, nil // both sides have it, so the side under test counts it
		default:
			change = compare.Same
		}
		c.Symptom.Worse, c.shownThere = change != compare.Same, sides.ShownThere
		if c.reproduced == 0 && c.Symptom.Worse {
			c.reproduced, c.tries = sides.Shown, sides.Runs
		}
	}
	cause.Worse, hurried.Symptom = c.Symptom.Worse, c.Symptom
	if !confirmed && f.Symptom.Kind != cases.Crash {
		cause.Minimal = false
		return g.addOnce(&g.unconfirmed, c.Failure, unconfirmedFolder, g.wayOf(c, cause, change))
	}
	if c.reproduced > 0 && p.Here.StartsQuickly() {
		cause.EndedBy = g.later.endedBy(g.whole, hurried, runsToHold(c.reproduced, c.tries), p.Here.Usual)
	}
	return g.addWithEvidence(ctx, p, c, cause, change)
}

// addWithEvidence adds a failure to the groups, with its stacks and its program.
func (g *grouper) addWithEvidence(ctx context.Context, p cases.Pair, c confirmation, cause causes.Cause, change compare.Change) (*way, error) {
	// Stacks take seconds, and tell nothing new of a known hang. A known crash needs its site, by which its other forms join it.
	var stacks string
	if !c.Hangs() || !g.listed.Identify(cause, c.Finding).Known {
		stacks = p.Here.Stacks(g.whole, c.again)
	}
	cause.Site = cases.CrashSite(stacks)
	w := g.wayOf(c, cause, change)
	w.Upstream = export.Describe(context.WithoutCancel(ctx), g.Runner.Judge, c.again, stacks)
	return g.add(w, c.Failure)
}

func (g *grouper) wayOf(c confirmation, cause causes.Cause, change compare.Change) *way {
	w := g.newWay(c.Failure, cause, change)
	w.Reproduced, w.Tries, w.Unfinished = c.reproduced, c.tries, c.unfinished
	w.BothViolated = w.BothViolated || c.shownThere
	return w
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
