package triage

import (
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
)

// This file decides which failures are worth the runs that it takes to shrink them.

// budget is so many runs, and one more for each perRun of the search's own.
type budget struct{ runs, perRun int64 }

func (b budget) after(ran int64) int64 { return b.runs + ran/b.perRun }

var (
	// Once a side has used its budget, it shrinks only a new symptom until the search has caught up.
	usualBudget = budget{runs: 1500, perRun: 3}
	// The lesser budget is for a race, which takes many more runs to shrink, and for a wave's failure that is like a listed bug.
	lesserBudget = budget{runs: 500, perRun: 10}
	// The least is for what cannot change the exit status: a failure that is better, or that is shown to be a listed bug.
	leastBudget = budget{runs: 150, perRun: 10}
	// Answers that differ have a budget of their own.
	differenceBudget = budget{runs: 600, perRun: 10}
)

func (g *grouper) isWithin(b budget) bool { return g.runs.Load() <= b.after(g.ran.Load()) }

func (g *grouper) canAfford(p cases.Pair, f cases.Failure) bool {
	switch {
	case g.alone == compare.Better:
		return g.isWithin(leastBudget)
	case f.Draft.Concurrent(), g.other == nil && !g.provesListed(p) && !g.isUnexplained(f, ""):
		return g.isWithin(lesserBudget)
	}
	return g.isWithin(usualBudget)
}

// isUnexplained reports whether a failure with no other side to weigh it is like no listed bug. A step
// that only outlasted the short time-out is left out, since that is most often the machine's doing.
// endedBy is its Cause.EndedBy.
func (g *grouper) isUnexplained(f cases.Failure, endedBy string) bool {
	return g.other == nil && !f.Hangs() && len(g.listed.Resembling(g.causeOf(f, endedBy), f.Finding)) == 0
}

// isCheapOnReleases is false for a failure that takes luck or a time-out, of which one run on another release says too little.
func isCheapOnReleases(p cases.Pair, f cases.Failure) bool {
	return !f.Draft.Concurrent() && !f.Hangs() && f.Symptom.Kind != cases.Crash && p.Here.StartsQuickly()
}
