package cases

import (
	"context"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// mostStoppedShort is how often the other side may fail to get through a case that is being weighed.
const mostStoppedShort = 3

func (t Trial) suspect(f checker.Finding) compare.Suspect {
	return compare.Suspect{Finding: f, Race: t.Draft.Concurrent()}
}

// gotAsFar reports whether the other side took every step that this one did.
func gotAsFar(there, here Trial) bool {
	if there.Result.MachineTrouble != "" {
		return false
	}
	return there.Taken > here.Taken || there.Taken == here.Taken && !there.Hung
}

// TryOtherSide runs a failed case on the other side, and marks the findings that
// may be worse than there. It drops those that the other side was stopped short of.
func (r *Runner) TryOtherSide(ctx context.Context, t Trial) (Trial, error) {
	there, err := r.Other.Try(ctx, t.Draft, Limit)
	var kept []checker.Finding
	for _, f := range t.Result.Findings {
		if worse := t.suspect(f).MayBeWorse(t.Result, there.Result); !worse || gotAsFar(there, t) {
			kept, t.Worse = append(kept, f), append(t.Worse, worse)
		}
	}
	t.Result.Findings = kept
	return t, err
}

// OnBothSides makes a shrinker's Try run each case that fails on the other side too.
func (r *Runner) OnBothSides(try Try) Try {
	return func(ctx context.Context, d scenario.Draft, limit time.Duration) (Trial, error) {
		t, err := try(ctx, d, limit)
		if err != nil || len(t.Result.Findings) == 0 {
			return t, err
		}
		return r.TryOtherSide(ctx, t)
	}
}

// CompareSides runs a failure's case on both sides until they are shown to be the same, or
// the difference is beyond chance. The change is empty if neither happens.
func (r *Runner) CompareSides(ctx context.Context, f Failure) (weight compare.SideComparison) {
	defer func(usual time.Duration) { r.Usual = usual }(r.Usual)
	suspect, results := f.suspect(f.Finding), map[*Runner][]checker.Result{}
	stoppedShort, broken := 0, false
	run := func(side *Runner, _ int) {
		r.matchOtherTimeout(f)
		switch t, err := side.Try(ctx, f.Draft, Limit); {
		case err != nil:
			broken = true
		case side == r || gotAsFar(t, f.Trial) || suspect.ShownBy(t.Result):
			results[side] = append(results[side], t.Result)
		default:
			stoppedShort++
		}
	}
	compare.TakeTurns(ctx, []*Runner{r.Other, r}, run, func(e compare.Effort) bool {
		weight = suspect.CompareSides(results[r], results[r.Other], e)
		// Each run of a hang costs a time-out, so one that has not come again is soon given up.
		gone := f.Hangs() && weight.Shown == 0 && weight.Runs >= compare.LeastRounds
		return !weight.Settled && !gone && !broken && stoppedShort < mostStoppedShort
	})
	return weight
}

// matchOtherTimeout gives a hang at least the other side's time-out. With a
// shorter one, a step that is slow on both sides would look worse here.
func (r *Runner) matchOtherTimeout(f Failure) {
	if f.Hangs() {
		r.Usual = max(r.Usual, r.Other.Usual)
	}
}
