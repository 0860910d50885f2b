package suite

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

// bySource groups the jobs that are compared in rounds: one scenario's variants, or a benchmark on
// each of the command line's releases. Any other job is alone, so that a release's repeats come in a row.
func (r *Runner) bySource(jobs []*Job) (groups [][]*Job) {
	for len(jobs) > 0 {
		n := 1
		for n < len(jobs) && jobs[n].operand == jobs[0].operand {
			n++
		}
		if jobs[0].Variant.Number > 0 || len(r.Releases) > 1 && jobs[0].Source.Entry.Release == nil && r.canSlice(jobs[:n]) {
			groups = append(groups, jobs[:n])
		} else {
			groups = slices.AppendSeq(groups, slices.Chunk(jobs[:n], 1))
		}
		jobs = jobs[n:]
	}
	return groups
}

// askedRounds is 0 unless the command line or the suite says how often a job runs.
func (r *Runner) askedRounds(j *Job) int { return max(r.Repeat, j.Source.Entry.Repeat) }

// runVariants runs one scenario's variants in rounds, which have a seed each. A variant that
// meets an obstacle drops out.
func (r *Runner) runVariants(ctx context.Context, variants []*Job, each func(reports.Run)) {
	asked, varied, random := r.askedRounds(variants[0]), len(variants) > 1 || variants[0].Variant.Number > 0, randomSeed()
	// timed has the results of each variant, and of the side that it runs against.
	timed := map[*Job][]checker.Result{}
	run := func(j *Job, round int) {
		if round > 0 && j.Obstacle != nil {
			return
		}
		if varied {
			r.Progress.Note(fmt.Sprintf("round %d: %s", round+1, cmp.Or(j.Variant.Name, j.Scenario.Name+" on "+j.Tested())))
		}
		if round > 0 {
			r.Renew(ctx, j)
		}
		j.inRounds = varied
		result := r.Execute(ctx, j, r.seedOr(j.Scenario, random)+int64(round))
		each(result)
		timed[j] = append(timed[j], result.Result)
		if result.Against != nil {
			timed[j.Other] = append(timed[j.Other], result.Against.Result)
		}
	}
	r.takeTurns(ctx, variants, len(variants) > 1 && r.canSlice(variants), run, func(e compare.Effort) bool {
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

// runBothSides has runFirst make a job's first run in dir, and runs its twin with the same seed. It then
// runs both again for as long as more runs could change how they compare.
func (r *Runner) runBothSides(ctx context.Context, j *Job, seed int64, dir string, rules rundir.Rules, runFirst func() (_ reports.Run, judged bool)) reports.Run {
	var here, there []reports.Run
	judged := true
	run := func(side *Job, round int) {
		// A difference may come from what an earlier scenario did to one side's nodes.
		side.startsAnew = round == 1
		switch {
		case !judged:
		case side == j.Other:
			r.Renew(ctx, side)
			there = append(there, r.runSide(ctx, side, seed, rundir.AgainstFolder(dir, round+1)))
		case round > 0:
			r.Renew(ctx, side)
			here = append(here, r.runSide(ctx, side, seed, rundir.RepeatFolder(dir, round+1)))
		default:
			here = make([]reports.Run, 1)
			here[0], judged = runFirst()
		}
	}
	r.takeTurns(ctx, []*Job{j, j.Other}, r.canSlice([]*Job{j}), run, func(e compare.Effort) bool {
		if !judged || here == nil {
			return false
		}
		// With --repeat or --vary, runVariants makes the rounds that a comparison of speed needs.
		timed := here[0].Benchmark != nil && len(here[0].Faults) == 0 && r.askedRounds(j) == 0 && !j.inRounds && !j.Untimed
		mine, theirs := reports.Results(here), reports.Results(there)
		needsTimings := timed && e.Rounds < compare.MostRounds && compare.Timings(theirs, mine).NeedsRound(e)
		return needsTimings || compare.Findings(mine, theirs, here[0].Race).NeedsRound(e)
	})
	if here == nil { // it was interrupted, which the first run records
		run(j, 0)
	}
	if !judged {
		return here[0]
	}
	return rules.Compare(here[0], here[1:], there)
}

func randomSeed() int64 { return rand.Int64N(1_000_000_000) }
