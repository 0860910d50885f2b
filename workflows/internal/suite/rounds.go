package suite

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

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

// runVariants runs one scenario's variants in rounds, which have a seed each. A variant that
// meets an obstacle drops out.
func (r *Runner) runVariants(ctx context.Context, variants []*Job, each func(reports.Run)) {
	asked, varied, random := r.askedRounds(variants[0]), variants[0].Variant.Number > 0, randomSeed()
	// timed has the results of each variant, and of the side that it runs against.
	timed := map[*Job][]checker.Result{}
	run := func(j *Job, round int) {
		if round > 0 && j.Obstacle != nil {
			return
		}
		if varied {
			r.Progress.Note(fmt.Sprintf("round %d: %s", round+1, j.Variant.Name))
		}
		r.closeKept(j)
		if round > 0 {
			r.Renew(ctx, j)
		}
		result := r.Execute(ctx, j, r.seedOr(j.Scenario, random)+int64(round))
		each(result)
		timed[j] = append(timed[j], result.Result)
		if result.Against != nil {
			timed[j.Other] = append(timed[j.Other], result.Against.Result)
		}
	}
	compare.TakeTurns(ctx, variants, run, func(e compare.Effort) bool {
		var sides [][]checker.Result
		for _, j := range variants {
			if j.Obstacle == nil {
				sides = append(sides, timed[j.Other], timed[j])
			}
		}
		sides = slices.DeleteFunc(sides, func(runs []checker.Result) bool { return runs == nil })
		if asked > 0 || len(sides) == 0 {
			return e.Rounds < asked && len(sides) > 0
		}
		return varied && compare.Timings(sides...).NeedsRound(e)
	})
}

// runOtherSide runs a job's twin with the seed of its first run, and then both
// again for as long as more runs could change how they compare.
func (r *Runner) runOtherSide(ctx context.Context, j *Job, first reports.Run, rules rundir.Rules) reports.Run {
	here, there := []reports.Run{first}, []reports.Run(nil)
	run := func(side *Job, round int) {
		if side == j.Other {
			r.Renew(ctx, side)
			there = append(there, r.runSide(ctx, side, first.Seed, rundir.AgainstFolder(first.Dir, round+1)))
		} else if round > 0 {
			r.Renew(ctx, side)
			here = append(here, r.runSide(ctx, side, first.Seed, rundir.RepeatFolder(first.Dir, round+1)))
		}
	}
	// With --repeat or --vary, runVariants makes the rounds that a comparison of speed needs.
	timed := first.Benchmark != nil && len(first.Faults) == 0 && r.askedRounds(j) == 0 && j.Variant.Number == 0
	compare.TakeTurns(ctx, []*Job{j, j.Other}, run, func(e compare.Effort) bool {
		mine, theirs := reports.Results(here), reports.Results(there)
		needsTimings := timed && e.Rounds < compare.MostRounds && compare.Timings(theirs, mine).NeedsRound(e)
		return needsTimings || compare.Findings(mine, theirs, first.Race).NeedsRound(e)
	})
	return rules.Compare(first, here[1:], there)
}

func randomSeed() int64 { return rand.Int64N(1_000_000_000) }
