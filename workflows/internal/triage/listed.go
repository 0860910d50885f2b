package triage

import (
	"context"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
)

// findListedWay returns the way of a listed bug if one of some alike failures comes again with only
// what that bug needs, or else nil. That takes a wave for each bug, where shrinking takes dozens.
func (g *grouper) findListedWay(ctx context.Context, p cases.Pair, alike []cases.Failure) (*way, error) {
	reduced := make([]*cases.Failure, len(alike))
	var reducing sync.WaitGroup
	for i, f := range alike {
		guest := p.Guest()
		reducing.Go(func() { reduced[i] = g.reduceToListed(ctx, g.newShrinker(guest, f), f) })
	}
	reducing.Wait()
	at := slices.IndexFunc(reduced, func(f *cases.Failure) bool { return f != nil })
	if at < 0 {
		return nil, nil
	}
	f := *reduced[at]
	bug := g.listed.Identify(causes.Of(g.Grammar, f), f.Finding).Bug
	for _, w := range g.waysWith(f.Symptom) {
		if w.cause.Bug != nil && w.cause.Bug.ID == bug.ID {
			return w.original, nil
		}
	}
	return g.confirm(ctx, p, f, shrink.Reduced)
}

// reduceToListed returns a failure's case with only the needs of a listed bug, if that fails as the bug does.
func (g *grouper) reduceToListed(ctx context.Context, shrinker *shrink.Shrinker, f cases.Failure) *cases.Failure {
	for _, shape := range g.listed.Shapes(g.Grammar, f) {
		if small, fails := shrinker.Reduce(ctx, f, shape); fails && g.listed.Identify(causes.Of(g.Grammar, small), small.Finding).Bug != nil {
			return &small
		}
	}
	return nil
}
