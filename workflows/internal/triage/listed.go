package triage

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
)

// This file tells the listed bugs in a search of one side, with a few runs for each where shrinking takes a hundred.

const (
	// briefShrink is how many runs make a listed bug's case readable, where there is no time to shrink it to the end.
	briefShrink = 12
	// Such a case is run for about this long to confirm it.
	confirmListedFor = 100 * time.Millisecond
)

// suspect is a failure, and what further runs have shown of it.
type suspect struct {
	cases.Failure
	// endedBy is its Cause.EndedBy.
	endedBy string
	// bug is the listed bug of which it has been shown to be a form, or nil.
	bug *causes.Bug
}

func (g *grouper) causeOf(f cases.Failure, endedBy string) causes.Cause {
	cause := causes.Of(g.Grammar, f)
	cause.EndedBy = endedBy
	return cause
}

// provesListed is false where another side weighs each failure, where each must be shrunk, and in waves, which have tried already.
func (g *grouper) provesListed(p cases.Pair) bool {
	return g.other == nil && !g.Exhaustive && !p.Here.InWaves()
}

// proveListed returns a suspect with its bug, and perhaps with less in it, if it is a form of a listed bug. Otherwise it returns s.
func (g *grouper) proveListed(ctx context.Context, shrinker *shrink.Shrinker, s suspect) suspect {
	cause := g.causeOf(s.Failure, s.endedBy)
	if bug := g.listed.Identify(cause, s.Finding).Bug; bug != nil && s.Symptom.HasMessage() {
		return suspect{s.Failure, s.endedBy, bug}
	}
	if reduced := g.reduceToListed(ctx, shrinker, []cases.Failure{s.Failure}, s.endedBy); reduced.bug != nil {
		// Another bug may need only a part of what this one does.
		if lacking := reduced.bug.Lacking(g.Grammar, reduced.Draft); lacking == nil || shrinker.FailsOnlyWhole(ctx, reduced.Failure, lacking) {
			return reduced
		}
	}
	for _, bug := range g.listed.Resembling(cause, s.Finding) {
		lacking := bug.Lacking(g.Grammar, s.Draft)
		if lacking == nil && bug.EndsWith(cause) || lacking != nil && shrinker.FailsOnlyWhole(ctx, s.Failure, lacking) {
			return suspect{s.Failure, s.endedBy, bug}
		}
	}
	return s
}

// reduceToListed runs some alike failures with only what each listed bug that they resemble needs. It
// returns the first that still fails and is then a form of a listed bug. If none is, the suspect has no bug.
func (g *grouper) reduceToListed(ctx context.Context, shrinker *shrink.Shrinker, alike []cases.Failure, endedBy string) suspect {
	for _, shape := range g.listedShapes(alike, endedBy) {
		f, fails := shrinker.ReduceAny(ctx, alike, shape)
		if !fails {
			continue
		}
		if bug := g.listed.Identify(g.causeOf(f, endedBy), f.Finding).Bug; bug != nil {
			return suspect{f, endedBy, bug}
		}
	}
	return suspect{}
}

// listedShapes returns, for the listed bugs that some failure resembles, those of its ingredients that each needs. Those
// that keep a parameter of the first failure's last operation come first, and then the shortest.
func (g *grouper) listedShapes(alike []cases.Failure, endedBy string) (shapes []grammar.Shape) {
	for _, f := range alike {
		for _, bug := range g.listed.Resembling(g.causeOf(f, endedBy), f.Finding) {
			shapes = append(shapes, bug.Shape(g.Grammar, f.Draft))
		}
	}
	last, _ := alike[0].Last()
	kept := func(shape grammar.Shape) int {
		return len(slices.DeleteFunc(slices.Clone(last.Args), func(arg string) bool { return !slices.Contains(shape, grammar.WithoutNumber(arg)) }))
	}
	slices.SortFunc(shapes, func(a, b grammar.Shape) int { return cmp.Or(kept(b)-kept(a), len(a)-len(b), slices.Compare(a, b)) })
	return slices.CompactFunc(shapes, slices.Equal)
}

// placeListed returns the way of a listed failure, or nil if the failure is to be shrunk to its end.
// It may leave s smaller, and with no bug if that shows it to be none.
func (g *grouper) placeListed(ctx context.Context, p cases.Pair, shrinker shrink.Shrinker, s *suspect) (*way, error) {
	// A race takes many runs, and each run of a hang a time-out. Later cases can avoid a hang by its settings alone.
	costly := s.Draft.Concurrent() || s.Hangs() && len(g.Grammar.Free(s.bug.Needed(g.Grammar, s.Draft))) > 0
	head := g.headOf(s.bug)
	switch {
	case !costly && g.isWithin(leastBudget) && g.isFirstToShrink(s.bug):
		return nil, nil
	case head != nil:
		return head, nil
	case costly || s.Hangs():
		s.Failure = shrinker.Isolate(ctx, s.Failure)
	default:
		shrinker.MaxRuns = briefShrink
		if s.Failure, _ = shrinker.Shrink(ctx, s.Failure); !g.mayBe(s.Failure, s.bug) {
			s.bug = nil
			return nil, nil
		}
	}
	return g.addListed(ctx, p, *s)
}

// addListed adds to the groups a listed failure that has not been shrunk to its end. Its error, or the runs that
// showed what it needs, say that it is real. So it counts even if it does not come again here.
func (g *grouper) addListed(ctx context.Context, p cases.Pair, s suspect) (*way, error) {
	s.Trial = s.WithWaits()
	cause := g.causeOf(s.Failure, s.endedBy)
	cause.Bug = s.bug
	c := g.runAgain(p, p.Here.WithHangTimeout(s.Failure), confirmListedFor)
	c.unfinished = true
	if c.Hangs() && c.reproduced == 0 {
		return nil, errNotShrunk // only the shortened time-out was ever exceeded
	}
	return g.addWithEvidence(ctx, p, c, cause, "")
}

// mayBe reports whether a failure has all that a listed bug needs.
func (g *grouper) mayBe(f cases.Failure, bug *causes.Bug) bool {
	return slices.ContainsFunc(g.listed.Resembling(causes.Of(g.Grammar, f), f.Finding), func(b *causes.Bug) bool { return bug != nil && b.ID == bug.ID })
}

// headOf returns the plainest way of a listed bug's group, or nil if it has none yet.
func (g *grouper) headOf(bug *causes.Bug) *way {
	for _, head := range g.headsWithWays(1) {
		if bug != nil && head.cause.Bug != nil && head.cause.Bug.ID == bug.ID {
			return head.original
		}
	}
	return nil
}

// isFirstToShrink is true once for each listed bug. Its named scenario shows it too, so one plain case is enough.
func (g *grouper) isFirstToShrink(bug *causes.Bug) bool {
	_, taken := g.shrunkBugs.LoadOrStore(bug.ID, true)
	return !taken
}
