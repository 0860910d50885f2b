package workflows

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/reports"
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
	// A group's case is run this many times, or for about this long, to confirm it.
	confirmations = 10
	confirmFor    = 2 * time.Second
	// A hang is confirmed with a time-out of this many times that which found it.
	hangFactor = 8
)

// Findings of the causes' kinds often bring echoes with them.
var (
	causes = []string{"stale-read", "lost-read"}
	echoes = []string{"not-linearizable", "backward-read", "views-disagree", "torn-batch"}
)

// errUnplaced says that there was no time to find a failure's group.
var errUnplaced = errors.New("not shrunk")

// causeOf returns the failure that f may only echo. If f is a bug of its own, it
// will show in some other case, alone.
func causeOf(f shrink.Failure) (shrink.Failure, bool) {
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
func (fs *findings) triage(ctx context.Context, b *bench, failures []shrink.Failure) error {
	var counted []*group
	for _, f := range failures {
		if _, echo := causeOf(f); echo {
			continue
		}
		g, err := fs.place(ctx, b, f)
		switch {
		case errors.Is(err, errUnplaced):
			fs.unshrunk.Add(1)
		case errors.Is(err, errWaiting):
		case err != nil:
			return err
		case !slices.Contains(counted, g):
			counted = append(counted, g)
			fs.count(g)
		}
	}
	if f, ok := fs.turns.next(); ok {
		return fs.triage(ctx, b, []shrink.Failure{f})
	}
	return nil
}

// place shrinks a failure until its group is plain.
func (fs *findings) place(ctx context.Context, b *bench, f shrink.Failure) (*group, error) {
	shrinker := &shrink.Shrinker{Grammar: fs.grammar, Try: b.retry, MaxRuns: runsPerShrink}
	if b.startup < quickStart {
		shrinker.Counts = fs.space.Counts
	}
	if hangs(f) {
		shrinker.Try = b.try
	}
	if f.Symptom.Worse {
		shrinker.Try = b.onBothSides(shrinker.Try)
	}
	for _, p := range fs.patternsOf(f.Symptom) {
		if f.Symptom.Telling() && p.known {
			return p.group, nil // no other shape could make another group, or a better example
		}
		if hangs(f) && p.trigger.OptionsIn(fs.grammar, f.Draft) {
			return p.group, nil // each run that could tell more takes a time-out
		}
		if _, ok := shrinker.Reduce(ctx, f, p.shape); ok {
			return p.group, nil
		}
	}
	if f.Symptom.Worse {
		switch change, d := b.weigh(fs.whole, f); {
		case change == reports.ChangeWorse:
			fs.provenWorse.Add(1)
		case change == reports.ChangeSame:
			f.Symptom.Worse, f.Worse = false, nil
			return fs.place(ctx, b, f)
		case hangs(f) && d.Here == 0, fs.whole.Err() != nil:
			return nil, errUnplaced
		default:
			g := &group{symptom: f.Symptom, Group: fs.describe(f, "")}
			g.Reproduced, g.Tries, g.Unfinished = d.Here, d.RunsHere, true
			return fs.add(g, f, false)
		}
	}
	return fs.shrinkInTurn(ctx, b, shrinker, f)
}

// shrinkInTurn shrinks a failure that fits no group as it is.
func (fs *findings) shrinkInTurn(ctx context.Context, b *bench, shrinker *shrink.Shrinker, f shrink.Failure) (*group, error) {
	first, done, err := fs.turns.take(f)
	if err != nil {
		return nil, err
	}
	defer done()
	limit := timePerFirstShrink
	if !first {
		if limit = timePerShrink; !fs.affords(f) {
			return nil, errUnplaced
		}
	}
	shrinker.Progress = func(smaller shrink.Failure) bool {
		_, echo := causeOf(smaller)
		return echo || fs.match(smaller) != nil
	}
	limited, cancel := context.WithTimeout(ctx, limit+casesPerShrink*b.usual)
	defer cancel()
	f, how := shrinker.Shrink(limited, f)
	if g := fs.match(f); g != nil {
		return g, nil
	}
	if cause, echo := causeOf(f); echo {
		return fs.place(ctx, b, cause)
	}
	if cutShort := how == shrink.Unfinished || ctx.Err() != nil; cutShort && !first {
		return nil, errUnplaced
	}
	for _, p := range fs.patternsOf(f.Symptom) {
		if how == shrink.Minimal && shrinker.Rearrange(ctx, f, p.shape) {
			fs.join(f, p.group)
			return p.group, nil
		}
	}
	return fs.found(ctx, b, f, how)
}

func hangs(f shrink.Failure) bool { return f.Symptom.Error == shrink.TimedOut && f.Hung }

func (fs *findings) affords(f shrink.Failure) bool {
	allowed := shrinkAllowance + fs.cases.Load()/casesPerShrinkRun
	if f.Draft.Concurrent() {
		allowed /= raceShare
	}
	return fs.shrinkRuns.Load() <= allowed
}

// found confirms a shrunk failure, and makes it a group.
func (fs *findings) found(ctx context.Context, b *bench, f shrink.Failure, how shrink.Ending) (*group, error) {
	if hangs(f) {
		f.Draft = f.Draft.With((hangFactor * b.shortTimeout()).Round(time.Second).String(), "timeout")
	}
	var reproduced, tries int
	if how != shrink.NeverAgain {
		alone := f
		alone.Symptom.Worse = false // confirm runs this side only
		reproduced, tries = b.confirm(ctx, alone, confirmations, confirmFor)
	}
	if hangs(f) && reproduced == 0 && !f.Symptom.Worse {
		return nil, errUnplaced // only the shortened time-out was ever exceeded
	}
	confirmed := how != shrink.NeverAgain && (reproduced > 0 || tries == 0)
	var change reports.Change
	if b.other != nil {
		var d reports.Difference
		if change, d = b.weigh(fs.whole, f); change == "" && !f.Symptom.Worse {
			change = reports.ChangeSame // both sides showed it before it was shrunk
		}
		if f.Symptom.Worse = change != reports.ChangeSame; f.Symptom.Worse {
			confirmed = change == reports.ChangeWorse
		}
		if reproduced == 0 && f.Symptom.Worse {
			reproduced, tries = d.Here, d.RunsHere
		}
	}
	g := &group{symptom: f.Symptom, Group: fs.describe(f, change)}
	g.Reproduced, g.Tries, g.Unfinished = reproduced, tries, how == shrink.Unfinished
	return fs.add(g, f, confirmed)
}
