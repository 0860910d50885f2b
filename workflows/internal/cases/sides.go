package cases

import (
	"context"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// mostStoppedShort is how often in a row a side may fail to get through a case that is being compared.
const mostStoppedShort = 3

// Pair is the side whose failures are looked at, and the side that they are compared with, or nil.
type Pair struct{ Here, There *Runner }

// Pair returns the runner and its other side.
func (r *Runner) Pair() Pair { return Pair{r, r.Other} }

// Reversed looks at the other side's failures.
func (p Pair) Reversed() Pair { return Pair{p.There, p.Here} }

// Fork is Runner.Fork for both sides.
func (p Pair) Fork() Pair {
	if p.There == nil {
		return Pair{Here: p.Here.Fork()}
	}
	return Pair{p.Here.Fork(), p.There.Fork()}
}

// Runs counts the drafts that either side has run.
func (p Pair) Runs() int64 {
	if p.There == nil {
		return p.Here.Runs()
	}
	return p.Here.Runs() + p.There.Runs()
}

// AtOnce runs two sides that are in waves. Their cases mostly wait, so they need not take turns.
func AtOnce(one, other func()) {
	var running sync.WaitGroup
	running.Go(one)
	other()
	running.Wait()
}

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

// Against marks the findings that may be worse than in the other side's trial
// of the same case. It drops those that the other side was stopped short of.
func (t Trial) Against(there Trial) Trial {
	var kept []checker.Finding
	for _, f := range t.Result.Findings {
		if worse := t.suspect(f).MayBeWorse(t.Result, there.Result); !worse || gotAsFar(there, t) {
			kept, t.Worse = append(kept, f), append(t.Worse, worse)
		}
	}
	t.Result.Findings = kept
	return t
}

// OnBothSides makes a shrinker's Try run each case that fails on the other side too.
func (p Pair) OnBothSides(try Try) Try {
	return func(ctx context.Context, d scenario.Draft, limit time.Duration) (Trial, error) {
		t, err := try(ctx, d, limit)
		if err != nil || len(t.Result.Findings) == 0 {
			return t, err
		}
		there, err := p.There.Try(ctx, t.Draft, Limit)
		return t.Against(there), err
	}
}

// CompareSides runs a failure's case on both sides until they are shown to be the same, or
// the difference is beyond chance. The change is empty if neither happens.
func (p Pair) CompareSides(ctx context.Context, f Failure) (sides compare.SideComparison) {
	defer func(usual time.Duration) { p.Here.Usual = usual }(p.Here.Usual)
	suspect, results := f.suspect(f.Finding), map[*Runner][]checker.Result{}
	stoppedShort := map[*Runner]int{}
	var noting sync.Mutex
	run := func(side *Runner) {
		// With a shorter time-out than the other side's, a step that is slow on both would look worse here.
		if f.Hangs() {
			p.Here.Usual = max(p.Here.Usual, p.There.Usual)
		}
		t, err := side.Try(ctx, f.Draft, Limit)
		noting.Lock()
		defer noting.Unlock()
		if err == nil && (side == p.Here || gotAsFar(t, f.Trial) || suspect.ShownBy(t.Result)) {
			results[side], stoppedShort[side] = append(results[side], t.Result), 0
		} else {
			stoppedShort[side]++
		}
	}
	turns := []func(){func() { run(p.There) }, func() { run(p.Here) }}
	if p.Here.InWaves() {
		turns = []func(){func() { AtOnce(func() { run(p.There) }, func() { run(p.Here) }) }}
	}
	compare.TakeTurns(ctx, turns, func(turn func(), _ int) { turn() }, func(e compare.Effort) bool {
		sides = suspect.CompareSides(results[p.Here], results[p.There], e)
		// Each run of a hang costs a time-out, so one that has not come again is soon given up.
		gone := f.Hangs() && sides.Shown == 0 && sides.Runs >= compare.LeastRounds
		return !sides.Settled && !gone && max(stoppedShort[p.Here], stoppedShort[p.There]) < mostStoppedShort
	})
	return sides
}
