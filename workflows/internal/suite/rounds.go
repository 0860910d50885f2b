package suite

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/reports"
)

// A comparison of speed takes rounds until it is settled, up to mostRounds. It gives up
// after usualRounds once settleFor has passed, and after leastPairs once repeatFor has.
const (
	mostRounds  = 100
	usualRounds = 5
	settleFor   = 3 * time.Minute
)

// needsRound reports whether the sides of a comparison of speed should each run once more.
func needsRound(runs []reports.Run, rounds int, spent time.Duration) bool {
	if rounds >= mostRounds || rounds >= usualRounds && spent > settleFor || rounds >= leastPairs && spent > repeatFor {
		return false
	}
	return reports.Index{Runs: runs}.Unsettled()
}

// inTurn returns the sides in the order of a round, counted from 0. Every other round
// goes backwards, so that drift hits all sides alike.
func inTurn[T any](round int, sides ...T) []T {
	if sides = slices.Clone(sides); round%2 == 1 {
		slices.Reverse(sides)
	}
	return sides
}

// bySource groups the jobs that are one scenario's variants. Without --vary each job is alone, so
// that a release's repeats come in a row.
func bySource(jobs []*Job) (groups [][]*Job) {
	for i, j := range jobs {
		if i == 0 || j.Variant.Number == 0 || j.operand != jobs[i-1].operand {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], j)
	}
	return groups
}

// askedRounds is 0 unless the command line or the suite says how often a job runs.
func (r *Runner) askedRounds(j *Job) int { return max(r.Repeat, j.Source.Entry.Repeat) }

// takeTurns runs one scenario's sides in rounds, which have a seed each. A side that meets an obstacle drops out.
func (r *Runner) takeTurns(ctx context.Context, sides []*Job, each func(reports.Run)) {
	var runs []reports.Run
	asked, varied := r.askedRounds(sides[0]), sides[0].Variant.Number > 0
	random, began := randomSeed(), time.Now()
	for round := 0; len(sides) > 0; round++ {
		for _, j := range inTurn(round, sides...) {
			if ctx.Err() != nil {
				return
			}
			if varied {
				r.Progress.Note(fmt.Sprintf("round %d: %s", round+1, j.Variant.Name))
			}
			if r.closeKept(j); round > 0 {
				r.Renew(ctx, j)
			}
			run := r.Execute(ctx, j, r.seedOr(j.Scenario, random)+int64(round))
			if each(run); varied {
				runs = append(runs, run)
			}
		}
		if round+1 >= asked && (asked > 0 || !needsRound(runs, round+1, time.Since(began))) {
			return
		}
		sides = slices.DeleteFunc(sides, func(j *Job) bool { return j.Obstacle != nil })
	}
}

func randomSeed() int64 { return rand.Int64N(1_000_000_000) }
