package compare

import (
	"context"
	"slices"
	"time"
)

// Effort is what a comparison has taken so far.
type Effort struct {
	// Rounds counts those that are complete. In a round, each side runs once.
	Rounds int
	Spent  time.Duration
}

// TakeTurns runs each side once in a round, and takes rounds, counted from 0, for as
// long as more asks for them. Every other round goes backwards, so that a machine's
// drift hits all sides alike. It stops between two runs if ctx ends.
func TakeTurns[Side any](ctx context.Context, sides []Side, run func(side Side, round int), more func(Effort) bool) {
	order, began := slices.Clone(sides), time.Now()
	for round := 0; ; round++ {
		for _, side := range order {
			if ctx.Err() != nil {
				return
			}
			run(side, round)
		}
		if !more(Effort{Rounds: round + 1, Spent: time.Since(began)}) {
			return
		}
		slices.Reverse(order)
	}
}

const (
	// LeastRounds confirm a difference that every run shows.
	LeastRounds = 3
	// usualRounds are the fewest that can put a difference beyond chance.
	usualRounds = 5
	// MostRounds is how often a scenario may run on each of two sides to compare its findings.
	MostRounds = 20
	// mostTimedRounds is the same for a comparison of timings alone.
	mostTimedRounds = 100

	// A comparison that has taken less than quick gets usualRounds where LeastRounds would do.
	quick = 20 * time.Second
	// After usualRounds, timings get more rounds for settleFor, and findings for repeatFor.
	settleFor = 3 * time.Minute
	repeatFor = 10 * time.Minute
	// Sides that take turns in slices seek a finer interval for refineFor.
	refineFor = 50 * time.Second
)

// NeedsRound reports whether both sides should run once more to compare their findings.
func (o Outcome) NeedsRound(e Effort) bool {
	switch {
	case e.Rounds >= MostRounds, e.Rounds >= usualRounds && e.Spent > repeatFor:
		return false
	case e.Rounds < LeastRounds && e.Spent < quick && o.race && o.BothViolated:
		return true // one run of each says little about how much damage a race does
	case len(o.Differences) > 0 && (e.Rounds < LeastRounds || e.Rounds < usualRounds && e.Spent < quick):
		return true
	}
	// An improvement never changes the exit status, so it is pursued only if it shows often,
	// and a mere lead only while that costs little.
	openDifference := func(d Difference) bool { return d.Change == "" && (d.More || 2*d.There > d.RunsThere) }
	openLead := func(d Difference) bool { return d.More || e.Spent < quick }
	return o.Change != Worse && (slices.ContainsFunc(o.Differences, openDifference) || slices.ContainsFunc(o.leads, openLead))
}

// NeedsRound reports whether the sides should each run once more to compare their timings.
func (t Table) NeedsRound(e Effort) bool {
	if e.Rounds >= mostTimedRounds || e.Rounds >= usualRounds && e.Spent > settleFor || e.Rounds >= LeastRounds && e.Spent > repeatFor {
		return false
	}
	return slices.ContainsFunc(t, func(r Row) bool { return r.unsettled(e.Spent < refineFor) })
}
