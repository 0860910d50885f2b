package triage

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
)

const (
	// The work on one failure is bounded in runs, and in time: that of so many
	// usual cases, and a little more. The first of a symptom has longer, and so
	// has one that would fail the search.
	runsPerShrink        = 1000
	casesPerShrink       = 300
	timePerShrink        = 2 * time.Second
	timePerLongShrink    = time.Minute
	timePerShrinkInWaves = 3 * time.Minute
	// A crash's stack is compared with its group's until the group has this many cases.
	stacksCompared = 4
	// A bug is well known once it has this many ways.
	enoughWays = 3
)

// errNotShrunk leaves a failure in no group: there was no time for it, or it was only a step that outlasted the short time-out.
var errNotShrunk = errors.New("not shrunk")

// triage counts each failure in its group, and then those that had to wait. The
// pair's first side is the grouper's own. An error means that a finding could not be saved.
func (g *grouper) triage(ctx context.Context, p cases.Pair, failures []cases.Failure) error {
	var ways []*way
	for _, f := range failures {
		if _, echo := causes.SourceOfEcho(f); echo {
			continue
		}
		before := p.Runs()
		w, err := g.findWay(ctx, p, f)
		g.runs.Add(p.Runs() - before)
		if err := g.tally(f, w, err); err != nil {
			return err
		}
		if w != nil {
			ways = append(ways, w)
		}
	}
	g.count(ways...)
	if f, ok := g.queue.next(); ok {
		return g.triage(ctx, p, []cases.Failure{f})
	}
	return nil
}

// tally notes what findWay returned for a failure, and returns the error if that ends the search.
func (g *grouper) tally(f cases.Failure, w *way, err error) error {
	switch {
	case errors.Is(err, errNotShrunk):
		g.unshrunk.Add(1)
		if g.isUnexplained(f, "") {
			g.unexplained.Add(1)
		}
	case errors.Is(err, errWaiting):
	case err != nil:
		return err
	case w != nil:
		g.noteCase(w, f.Number)
	}
	return nil
}

// findWay takes as few runs as it can to find a failure's group. It returns nil for a failure that the report leaves out.
func (g *grouper) findWay(ctx context.Context, p cases.Pair, f cases.Failure) (*way, error) {
	switch shared := g.other != nil && !f.Symptom.Worse; {
	case shared && g.alone == compare.Better:
		return nil, nil // the side under test counts it
	case shared && !g.shrinksShared() && !f.Hangs():
		return g.addOnce(&g.shared, f, FindingsFolder, g.unshrunkWay(f, compare.Same))
	}
	shrinker := g.newShrinker(p, f)
	if !f.Hangs() { // each run of a hang takes a time-out
		f = shrinker.Isolate(ctx, f)
	}
	for _, w := range g.waysWith(f.Symptom) {
		if g.resembles(ctx, shrinker, f, w) && g.agrees(ctx, p, f, w) {
			return w.original, nil
		}
	}
	if w := g.needsSettingsOf(ctx, p, shrinker, f); w != nil {
		return w, nil
	}
	if f.Symptom.Worse {
		sides := p.CompareSides(g.whole, f)
		if sides.Change != compare.Worse {
			return g.wayOfNotWorse(ctx, p, f, sides)
		}
		g.provenAlone.Add(1)
	}
	return g.shrinkInTurn(ctx, p, shrinker, f)
}

// wayOfNotWorse is findWay for a failure that the other side lacked at first, but was not shown to lack.
func (g *grouper) wayOfNotWorse(ctx context.Context, p cases.Pair, f cases.Failure, sides compare.SideComparison) (*way, error) {
	switch {
	case sides.Change == compare.Same:
		f.Symptom.Worse, f.Worse = false, nil
		return g.findWay(ctx, p, f)
	case f.Hangs() && sides.Shown == 0, g.whole.Err() != nil:
		return nil, errNotShrunk
	}
	return g.addUndecided(ctx, p, f, sides)
}

// shrinksShared reports whether failures that both sides have must be told apart, as they must to see whether a claimed fix is there.
func (t *progress) shrinksShared() bool { return t.Exhaustive || len(t.Runner.Judge.Fixes) > 0 }

func (g *grouper) newShrinker(p cases.Pair, f cases.Failure) *shrink.Shrinker {
	shrinker := &shrink.Shrinker{Grammar: g.Grammar, Try: tryLike(p, f), MaxRuns: runsPerShrink}
	if p.Here.StartsQuickly() {
		shrinker.Counts = g.Space.Counts
	}
	if p.Here.InWaves() {
		shrinker.Waves = &shrink.Waves{Key: p.Here.WaveKey, NewTry: func() cases.Try { return tryLike(p.Fork(), f) }}
	}
	return shrinker
}

// tryLike returns how the smaller forms of a failure are run.
func tryLike(p cases.Pair, f cases.Failure) cases.Try {
	try := p.Here.Retry
	if f.Hangs() {
		try = p.Here.Try
	}
	if f.Symptom.Worse {
		return p.OnBothSides(try)
	}
	return try
}

// resembles reports whether a failure has a way's error, or comes again with only that way's ingredients.
func (g *grouper) resembles(ctx context.Context, shrinker *shrink.Shrinker, f cases.Failure, w snapshot) bool {
	switch {
	case f.Symptom.HasMessage() && g.listed.Identify(causes.Of(g.Grammar, f), f.Finding).Bug == w.cause.Bug:
		return true
	case f.Hangs() && w.trigger.OptionsIn(g.Grammar, f.Draft):
		return true // each run that could tell more takes a time-out
	case !w.cause.Minimal:
		return false // a later failure may still be shrunk to the end
	}
	return slices.ContainsFunc(w.shapes, func(shape grammar.Shape) bool { return shrinker.Reduces(ctx, f, shape) })
}

// needsSettingsOf returns the plainest way of a well-known bug whose settings a failure cannot do without, or nil. Shrunk,
// the failure would be one more way to that bug, and there are as many of those as there are mixes of other settings.
func (g *grouper) needsSettingsOf(ctx context.Context, p cases.Pair, shrinker *shrink.Shrinker, f cases.Failure) *way {
	for _, head := range g.headsWithWays(enoughWays) {
		supposed := causes.Of(g.Grammar, f)
		supposed.Minimal, supposed.EndedBy = true, head.cause.EndedBy
		without, had := head.cause.Needs.WithoutSettings(g.Grammar, f.Draft)
		if had && head.cause.Kind == supposed.Kind && head.cause.Covers(g.listed.Identify(supposed, f.Finding)) {
			if shrinker.Passes(ctx, without, f) && g.agrees(ctx, p, f, head) {
				return head.original
			}
		}
	}
	return nil
}

// agrees reports whether a failure that resembles a way also crashes at its site, and ends with its release. A
// case can have a known bug and a new one at once, and only the whole of it shows that.
func (g *grouper) agrees(ctx context.Context, p cases.Pair, f cases.Failure, w snapshot) bool {
	if w.Site != "" && w.Count < stacksCompared {
		if site := cases.CrashSite(p.Here.Stacks(ctx, f)); site != "" && site != w.Site {
			return false
		}
	}
	// One run on a release says too little of a case that fails only sometimes, and costs too much of a hang.
	if w.cause.EndedBy == "" || w.Reproduced < w.Tries || f.Hangs() {
		return true
	}
	return g.later.endsWith(ctx, f, w.cause.EndedBy, p.Here.Usual)
}

// shrinkInTurn finds the way of a failure that fits none as it is.
func (g *grouper) shrinkInTurn(ctx context.Context, p cases.Pair, shrinker *shrink.Shrinker, f cases.Failure) (*way, error) {
	first, done, err := g.queue.take(f)
	if err != nil {
		return nil, err
	}
	defer done()
	// A crash is never left out of the groups, even if it cannot be shrunk.
	job := shrinking{suspect: suspect{Failure: f}, limit: timePerShrink, mustGroup: first || f.Symptom.Kind == cases.Crash}
	// A comparison checks its budget first, since no run on another release can make it keep a failure.
	if g.other != nil && !job.mustGroup && !g.canAfford(p, f) {
		return nil, errNotShrunk
	}
	job.endedBy = g.endOf(ctx, p, shrinker, f)
	shrinker.Try = g.later.keepingEnd(shrinker.Try, f, job.endedBy, p.Here.Usual)
	if g.provesListed(p) {
		job.suspect = g.proveListed(ctx, shrinker, job.suspect)
	}
	if job.bug != nil {
		if w, err := g.placeListed(ctx, p, *shrinker, &job.suspect); w != nil || err != nil {
			return w, err
		}
	}
	job.mustGroup = job.mustGroup || job.bug != nil || g.isUnexplained(f, job.endedBy) && !g.Failed.Load()
	if !job.mustGroup && !g.canAfford(p, f) {
		return nil, errNotShrunk
	}
	// A case that is cut short is called new, so the one that would be the first to fail the search gets the longer time too.
	switch decides := g.provesListed(p) && job.mustGroup && job.bug == nil && !g.Failed.Load(); {
	case p.Here.InWaves():
		job.limit = timePerShrinkInWaves
	case first, decides:
		job.limit = timePerLongShrink
	}
	// On a busy machine any step may outlast the short time-out, and each run to shrink it would cost one more.
	if f.Hangs() && len(g.listed.Resembling(causes.Of(g.Grammar, f), f.Finding)) == 0 && !p.Here.StillHangs(ctx, f) {
		return nil, errNotShrunk
	}
	return g.shrinkToWay(ctx, p, shrinker, job)
}

// shrinking is a suspect that is to be shrunk.
type shrinking struct {
	suspect
	limit time.Duration
	// mustGroup says that it gets a group even if the shrink is cut short.
	mustGroup bool
}

// shrinkToWay shrinks a failure until it is an earlier way, or a new one.
func (g *grouper) shrinkToWay(ctx context.Context, p cases.Pair, shrinker *shrink.Shrinker, job shrinking) (*way, error) {
	var reached *way
	shrinker.Progress = func(smaller cases.Failure) bool {
		// A crash that merely has a listed bug's needs is told from it only by its stack.
		if reached = g.sameShape(ctx, p, smaller); reached == nil && job.bug == nil && g.provesListed(p) && job.Symptom.Kind != cases.Crash {
			reached = g.headOf(g.listed.Identify(g.causeOf(smaller, job.endedBy), smaller.Finding).Bug)
		}
		_, echo := causes.SourceOfEcho(smaller)
		return echo || reached != nil || g.isOver() && g.mayBe(smaller, job.bug) // a listed bug is no reason to run over
	}
	limited, cancel := context.WithTimeout(ctx, job.limit+casesPerShrink*p.Here.Usual)
	defer cancel()
	f, how := shrinker.Shrink(limited, job.Failure)
	if reached != nil {
		return reached, nil
	}
	if source, echo := causes.SourceOfEcho(f); echo {
		return g.findWay(ctx, p, source)
	}
	if cutShort := how == shrink.Unfinished || ctx.Err() != nil; cutShort && !job.mustGroup {
		return nil, errNotShrunk
	}
	if how != shrink.Minimal && g.mayBe(f, job.bug) {
		return g.addListed(ctx, p, suspect{f, job.endedBy, job.bug})
	}
	for _, w := range g.waysWith(f.Symptom) {
		if how == shrink.Minimal && w.cause.Minimal && shrinker.Rearrange(ctx, f, w.Shape) && g.agrees(ctx, p, f, w) {
			g.addShape(w.original, f.Draft)
			return w.original, nil
		}
	}
	return g.confirm(ctx, p, f, how)
}

// endOf returns the Cause.EndedBy of a failure that has not been shrunk, if a run on each release can tell.
func (g *grouper) endOf(ctx context.Context, p cases.Pair, shrinker *shrink.Shrinker, f cases.Failure) string {
	if !isCheapOnReleases(p, f) {
		return ""
	}
	endedBy := g.later.endedBy(ctx, f, 1, p.Here.Usual)
	if endedBy == "" || endedBy == causes.NoRelease || shrinker.IsSteady(ctx, f) {
		return endedBy
	}
	return "" // it may have held there by chance
}

// sameShape returns the way that a failure has been shrunk to, or nil.
func (g *grouper) sameShape(ctx context.Context, p cases.Pair, f cases.Failure) *way {
	shape := g.Grammar.Shape(f.Draft)
	for _, w := range g.waysWith(f.Symptom) {
		if w.cause.Minimal && slices.Equal(w.Shape, shape) && g.agrees(ctx, p, f, w) {
			return w.original
		}
	}
	return nil
}
