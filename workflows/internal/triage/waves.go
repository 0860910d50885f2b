package triage

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
)

// SortWave is Sort for the cases of one wave, whose answers are too free to be compared.
func (t *Triage) SortWave(ctx context.Context, p cases.Pair, heres, theres []cases.Trial) error {
	t.ran.Add(int64(len(heres)))
	defer func(before int64) { t.shrinkRuns.Add(p.Runs() - before) }(p.Runs())
	var sides errgroup.Group
	sides.Go(func() error { return t.here.sortWave(ctx, p.Fork(), heres) })
	if t.there != nil {
		for _, there := range theres {
			// The cases of a wave disturb each other, so even a bug that both sides show in one may miss another by chance.
			t.there.noteShown(there.Failures())
		}
		sides.Go(func() error { return t.there.sortWave(ctx, p.Reversed().Fork(), theres) })
	}
	return sides.Wait()
}

func (g *grouper) sortWave(ctx context.Context, p cases.Pair, trials []cases.Trial) error {
	var sorting errgroup.Group
	for _, alike := range g.byLikeness(trials) {
		fork := p.Fork()
		sorting.Go(func() error { return g.sortAlike(ctx, fork, alike) })
	}
	if err := sorting.Wait(); err != nil {
		return err
	}
	return g.triage(ctx, p, nil) // those that had to wait
}

// likeness is what the failures of a wave have in common if they are taken for one bug.
type likeness struct {
	causes.Effect
	keyKind string
	worse   bool
}

// byLikeness has at most one failure of a case in each list, and puts the shortest case first.
func (g *grouper) byLikeness(trials []cases.Trial) map[likeness][]cases.Failure {
	all := map[likeness][]cases.Failure{}
	trials = slices.Clone(trials)
	slices.SortStableFunc(trials, func(a, b cases.Trial) int { return len(a.Draft.Lines()) - len(b.Draft.Lines()) })
	for _, trial := range trials {
		for _, f := range trial.WithWaits().Failures() {
			_, echo := causes.SourceOfEcho(f)
			like := likeness{causes.EffectOf(f), g.Grammar.KindOf(f.Finding.Key), f.Symptom.Worse}
			if alike := all[like]; !echo && (alike == nil || alike[len(alike)-1].History != f.History) {
				all[like] = append(alike, f)
			}
		}
	}
	return all
}

// sortAlike takes the failures of one wave that are alike. They met the same faults, so they
// are counted in the group of one of them. Each that the other side lacks is first compared for itself.
func (g *grouper) sortAlike(ctx context.Context, p cases.Pair, alike []cases.Failure) (err error) {
	defer func(before int64) { g.runs.Add(p.Runs() - before) }(p.Runs())
	var w *way
	var rest []cases.Failure
	switch {
	case alike[0].Symptom.Worse:
		if alike, err = g.keepWorse(ctx, p, alike); alike == nil || err != nil {
			return err
		}
		w, err = g.wayOfWorse(ctx, p, alike[0])
	case g.other != nil:
		w, err = g.findWay(ctx, p, alike[0])
	default:
		if w, err = g.findListedWay(ctx, p, alike); w == nil && err == nil {
			w, err = g.findWay(ctx, p, alike[0])
		} else if w != nil {
			alike, rest = g.splitByBug(alike, w.cause.Bug)
		}
	}
	for _, f := range alike {
		if err := g.tally(f, w, err); err != nil {
			return err
		}
		if w != nil {
			g.count(w)
		}
	}
	switch {
	case rest == nil:
		return nil
	case alike == nil: // asking again would find the same bug
		return g.triage(ctx, p, rest)
	}
	return g.sortAlike(ctx, p, rest)
}

// splitByBug parts the failures that may be a listed bug from those that cannot.
func (g *grouper) splitByBug(failures []cases.Failure, bug *causes.Bug) (like, unlike []cases.Failure) {
	for _, f := range failures {
		if g.mayBe(f, bug) {
			like = append(like, f)
		} else {
			unlike = append(unlike, f)
		}
	}
	return like, unlike
}

// keepWorse compares the sides on each failure's case, all in the same waves. It returns those
// that are shown to be one side's alone, and counts the others.
func (g *grouper) keepWorse(ctx context.Context, p cases.Pair, alike []cases.Failure) (worse []cases.Failure, err error) {
	compared := make([]compare.SideComparison, len(alike))
	var comparing sync.WaitGroup
	for i, f := range alike {
		fork := p.Fork()
		comparing.Go(func() { compared[i] = fork.CompareSides(g.whole, f) })
	}
	comparing.Wait()
	for i, f := range alike {
		if compared[i].Change == compare.Worse {
			g.provenAlone.Add(1)
			worse = append(worse, f)
			continue
		}
		w, failed := g.wayOfNotWorse(ctx, p, f, compared[i])
		if err = errors.Join(err, g.tally(f, w, failed)); w != nil {
			g.count(w)
		}
	}
	return worse, err
}

// wayOfWorse shrinks only what may change the exit status, since that takes minutes.
func (g *grouper) wayOfWorse(ctx context.Context, p cases.Pair, f cases.Failure) (*way, error) {
	if earlier := g.waysWith(f.Symptom); earlier != nil {
		return earlier[0].original, nil
	}
	if g.alone == compare.Better {
		return g.add(g.unshrunkWay(f, compare.Better), f)
	}
	return g.shrinkInTurn(ctx, p, g.newShrinker(p, f), f)
}

// findListedWay returns the way of a listed bug that one of some alike failures is shown to be, or else nil. Its history may show
// that, or it may come again with only what the bug needs.
func (g *grouper) findListedWay(ctx context.Context, p cases.Pair, alike []cases.Failure) (*way, error) {
	// No step brings back a change of leader that the system made by itself, so there the history is all the evidence.
	for _, f := range alike {
		if cause, shown := causes.OfElection(g.Grammar, f); shown && g.listed.Identify(cause, f.Finding).Bug != nil {
			w := g.newWay(f, cause, "")
			w.Shape, w.Unshrunk = cause.Needs.Names(), true
			return g.add(w, f)
		}
	}
	listed := g.reduceToListed(ctx, g.newShrinker(p, alike[0]), alike, "")
	if listed.bug == nil {
		return nil, nil
	}
	if head := g.headOf(listed.bug); head != nil {
		return head, nil
	}
	return g.addListed(ctx, p, listed)
}
