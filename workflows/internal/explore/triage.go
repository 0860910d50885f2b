package explore

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/export"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
)

const (
	// Shrinking may take this many runs, and one more for each few cases. After
	// that, only a new symptom is shrunk until the search has caught up. A race
	// takes many more runs to shrink, and so has only a part of that.
	shrinkAllowance   = 1500
	casesPerShrinkRun = 2
	raceShare         = 5
	// The work on one failure is bounded in runs, and in time: that of so many
	// usual cases, and a little more. The first of a symptom has longer.
	runsPerShrink      = 600
	casesPerShrink     = 100
	timePerShrink      = 2 * time.Second
	timePerFirstShrink = 20 * time.Second
	// A group's case is run for about this long to confirm it.
	confirmFor = 2 * time.Second
	// A hang is confirmed with a time-out of this many times that which found it.
	hangFactor = 8
)

// A stale or lost read often breaks other checks too. Those findings are its echoes.
var (
	causes = []string{"stale-read", "lost-read"}
	echoes = []string{"not-linearizable", "backward-read", "views-disagree", "torn-batch"}
)

// errNotShrunk says that there was no time to find a failure's group.
var errNotShrunk = errors.New("not shrunk")

// causeOf returns the failure that f may only echo. If f is a bug of its own, it
// will show in some other case, alone.
func causeOf(f cases.Failure) (cases.Failure, bool) {
	for _, cause := range f.Failures() {
		echo := slices.Contains(echoes, f.Symptom.Kind) && slices.Contains(causes, cause.Symptom.Kind)
		if echo && cause.Finding.Node == f.Finding.Node && (cause.Symptom.Worse || !f.Symptom.Worse) {
			return cause, true
		}
	}
	return f, false
}

// triage counts each failure in its group, and then those that had to wait. An
// error means that a finding could not be saved.
func (fs *findings) triage(ctx context.Context, r *cases.Runner, failures []cases.Failure) error {
	var counted []*group
	for _, f := range failures {
		if _, echo := causeOf(f); echo {
			continue
		}
		g, err := fs.findGroup(ctx, r, f)
		switch {
		case errors.Is(err, errNotShrunk):
			fs.unshrunk.Add(1)
		case errors.Is(err, errWaiting):
		case err != nil:
			return err
		case !slices.Contains(counted, g):
			counted = append(counted, g)
			fs.count(g)
		}
	}
	if f, ok := fs.queue.next(); ok {
		return fs.triage(ctx, r, []cases.Failure{f})
	}
	return nil
}

// findGroup shrinks a failure until its group is plain.
func (fs *findings) findGroup(ctx context.Context, r *cases.Runner, f cases.Failure) (*group, error) {
	shrinker := &shrink.Shrinker{Grammar: fs.grammar, Try: r.Retry, MaxRuns: runsPerShrink}
	if r.StartsQuickly() {
		shrinker.Counts = fs.space.Counts
	}
	if f.Hangs() {
		shrinker.Try = r.Try
	}
	if f.Symptom.Worse {
		shrinker.Try = r.OnBothSides(shrinker.Try)
	}
	for _, p := range fs.patternsOf(f.Symptom) {
		if f.Symptom.HasMessage() && p.known {
			return p.group, nil // no other shape could make another group, or a better example
		}
		if f.Hangs() && p.trigger.OptionsIn(fs.grammar, f.Draft) {
			return p.group, nil // each run that could tell more takes a time-out
		}
		if _, ok := shrinker.Reduce(ctx, f, p.shape); ok {
			return p.group, nil
		}
	}
	if f.Symptom.Worse {
		switch weight := r.CompareSides(fs.whole, f); {
		case weight.Change == compare.Worse:
			fs.provenWorse.Add(1)
		case weight.Change == compare.Same:
			f.Symptom.Worse, f.Worse = false, nil
			return fs.findGroup(ctx, r, f)
		case f.Hangs() && weight.Shown == 0, fs.whole.Err() != nil:
			return nil, errNotShrunk
		default:
			g := &group{symptom: f.Symptom, Group: fs.describe(f, "")}
			g.Reproduced, g.Tries, g.Unfinished = weight.Shown, weight.Runs, true
			return fs.add(g, f, false)
		}
	}
	return fs.shrinkInTurn(ctx, r, shrinker, f)
}

// shrinkInTurn shrinks a failure that fits no group as it is.
func (fs *findings) shrinkInTurn(ctx context.Context, r *cases.Runner, shrinker *shrink.Shrinker, f cases.Failure) (*group, error) {
	first, done, err := fs.queue.take(f)
	if err != nil {
		return nil, err
	}
	defer done()
	limit := timePerFirstShrink
	if !first {
		if limit = timePerShrink; !fs.canAfford(f) {
			return nil, errNotShrunk
		}
	}
	shrinker.Progress = func(smaller cases.Failure) bool {
		_, echo := causeOf(smaller)
		return echo || fs.match(smaller) != nil
	}
	limited, cancel := context.WithTimeout(ctx, limit+casesPerShrink*r.Usual)
	defer cancel()
	f, how := shrinker.Shrink(limited, f)
	if g := fs.match(f); g != nil {
		return g, nil
	}
	if cause, echo := causeOf(f); echo {
		return fs.findGroup(ctx, r, cause)
	}
	if cutShort := how == shrink.Unfinished || ctx.Err() != nil; cutShort && !first {
		return nil, errNotShrunk
	}
	for _, p := range fs.patternsOf(f.Symptom) {
		if how == shrink.Minimal && shrinker.Rearrange(ctx, f, p.shape) {
			fs.join(f, p.group)
			return p.group, nil
		}
	}
	return fs.newGroup(ctx, r, f, how)
}

func (fs *findings) canAfford(f cases.Failure) bool {
	allowed := shrinkAllowance + fs.ran.Load()/casesPerShrinkRun
	if f.Draft.Concurrent() {
		allowed /= raceShare
	}
	return fs.shrinkRuns.Load() <= allowed
}

// newGroup confirms a shrunk failure, and makes it a group.
func (fs *findings) newGroup(ctx context.Context, r *cases.Runner, f cases.Failure, how shrink.Ending) (*group, error) {
	if f.Hangs() {
		f.Draft = f.Draft.With((hangFactor * r.ShortTimeout()).Round(time.Second).String(), "timeout")
	}
	again, reproduced, tries := f, 0, 0
	if how != shrink.NeverAgain {
		again, reproduced, tries = r.Confirm(ctx, f, confirmFor)
	}
	if f.Hangs() && reproduced == 0 && !f.Symptom.Worse {
		return nil, errNotShrunk // only the shortened time-out was ever exceeded
	}
	confirmed := how != shrink.NeverAgain && (reproduced > 0 || tries == 0)
	var change compare.Change
	bothViolated := false
	if r.Other != nil {
		weight := r.CompareSides(fs.whole, f)
		if change = weight.Change; change == "" && !f.Symptom.Worse {
			change = compare.Same // both sides showed it before it was shrunk
		}
		bothViolated = weight.ShownThere || change == compare.Same
		if f.Symptom.Worse = change != compare.Same; f.Symptom.Worse {
			confirmed = change == compare.Worse
		}
		if reproduced == 0 && f.Symptom.Worse {
			reproduced, tries = weight.Shown, weight.Runs
		}
	}
	g := &group{symptom: f.Symptom, Group: fs.describe(f, change)}
	g.Reproduced, g.Tries, g.Unfinished, g.BothViolated = reproduced, tries, how == shrink.Unfinished, bothViolated
	if confirmed {
		g.Upstream = export.Describe(context.WithoutCancel(ctx), fs.runner.Judge, r, again)
	}
	return fs.add(g, f, confirmed)
}
