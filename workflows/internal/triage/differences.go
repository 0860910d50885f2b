package triage

import (
	"context"
	"slices"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
)

// Background work leaves a case more freedom than its steps show. So two answers
// differ only if each side gives its own in this many more runs.
const steadyRounds = 8

// noteDifference counts a case that held on both sides with different answers. It
// shrinks the first for each verb, role and pair of outcomes.
func (g *grouper) noteDifference(ctx context.Context, p cases.Pair, f cases.Failure) error {
	g.mu.Lock()
	at := slices.IndexFunc(g.differences, func(w *way) bool { return w.symptom == f.Symptom })
	if at >= 0 {
		g.differences[at].Count++
	}
	g.mu.Unlock()
	if at >= 0 || g.differenceRuns.Load() > differenceBudget.after(g.ran.Load()) {
		return nil
	}
	defer func(before int64) { g.differenceRuns.Add(p.Runs() - before) }(p.Runs())
	steady := func(f cases.Failure) bool {
		for range steadyRounds {
			t, _ := p.TryForDifference(ctx, f.Draft, cases.Limit) // a run that could not be made shows nothing
			if _, differs := t.Shows(f.Symptom); !differs {
				return false
			}
		}
		return true
	}
	if !steady(f) {
		return nil
	}
	limited, cancel := context.WithTimeout(ctx, timePerShrink+casesPerShrink*p.Here.Usual)
	defer cancel()
	shrinker := &shrink.Shrinker{Grammar: g.Grammar, Try: p.TryForDifference, MaxRuns: runsPerShrink}
	small, how := shrinker.Shrink(limited, f)
	if !steady(small) {
		return nil
	}
	w := g.newWay(small, causes.Of(g.Grammar, small), "")
	w.Reproduced, w.Tries, w.Unfinished = steadyRounds, steadyRounds, how != shrink.Minimal
	w, err := g.addOnce(&g.differences, small, differencesFolder, w)
	g.count(w)
	return err
}

func (g *grouper) listDifferences() (all []reports.Group) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, w := range g.differences {
		all = append(all, w.Group)
	}
	return all
}
