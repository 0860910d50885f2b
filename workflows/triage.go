package workflows

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/draft"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
)

const (
	// Shrinking may take this many runs, and one more for each few cases. After
	// that, only a new symptom is shrunk until the search has caught up.
	shrinkAllowance   = 1500
	casesPerShrinkRun = 2
	// The work on one failure is bounded in runs, and in time: that of so many
	// usual cases, and a little more.
	runsPerShrink  = 600
	casesPerShrink = 100
	timePerShrink  = 20 * time.Second
	// A group's case is run this many times, or for about this long, to confirm it.
	confirmations = 10
	confirmFor    = 4 * time.Second
)

// echoes are the kinds of finding that a stale or lost read often brings with it.
var echoes = []string{"not-linearizable", "backward-read", "views-disagree", "torn-batch"}

// findings sorts the failures of an exploration into groups. It is safe for
// concurrent use.
type findings struct {
	*exploration
	dir string

	mu          sync.Mutex
	patterns    []pattern // the fewest ingredients first
	groups      []*group
	unconfirmed []*group
	steer       []generate.Trigger
	seen        map[shrink.Symptom]bool
	unshrunk    int64
}

// pattern is a symptom, and what a shrunk case needed in order to show it. A
// group has its own, and those of its echoes.
type pattern struct {
	symptom shrink.Symptom
	shape   draft.Shape
	group   *group
}

type group struct {
	reports.Group
	symptom shrink.Symptom
}

func newFindings(e *exploration) *findings {
	return &findings{exploration: e, seen: map[shrink.Symptom]bool{}}
}

func (fs *findings) triggers() []generate.Trigger {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return slices.Clip(fs.steer)
}

func (fs *findings) list() (groups, unconfirmed []reports.Group, unshrunk int64) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	plain := func(from []*group) []reports.Group {
		to := make([]reports.Group, len(from))
		for i, g := range from {
			to[i] = g.Group
		}
		return to
	}
	return plain(fs.groups), plain(fs.unconfirmed), fs.unshrunk
}

func (fs *findings) patternsOf(s shrink.Symptom) []pattern {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(fs.patterns), func(p pattern) bool { return p.symptom != s })
}

// match returns the group that has exactly a failure's symptom and shape.
func (fs *findings) match(f shrink.Failure) *group {
	shape := fs.grammar.Shape(f.Draft)
	for _, p := range fs.patternsOf(f.Symptom) {
		if slices.Equal(p.shape, shape) {
			return p.group
		}
	}
	return nil
}

// triage counts a failing case in the group of each of its findings. An error
// means that a finding could not be saved.
func (fs *findings) triage(ctx context.Context, b *bench, t shrink.Trial) error {
	var counted []*group
	var explained shrink.Trial
	unshrunk := false
	for _, f := range t.Failures() {
		if _, echo := explained.Shows(f.Symptom); echo && slices.Contains(echoes, f.Symptom.Kind) {
			continue
		}
		g, reduced, err := fs.place(ctx, b, f)
		if err != nil {
			return err
		}
		if unshrunk = unshrunk || g == nil; g != nil && !slices.Contains(counted, g) {
			counted, explained = append(counted, g), reduced.Trial
		}
	}
	fs.mu.Lock()
	defer fs.mu.Unlock()
	for _, g := range counted {
		g.Count++
	}
	if unshrunk && counted == nil {
		fs.unshrunk++
	}
	return nil
}

// place shrinks a failure until its group is plain. It returns no group if
// there was no time for that.
func (fs *findings) place(ctx context.Context, b *bench, f shrink.Failure) (*group, shrink.Failure, error) {
	shrinker := &shrink.Shrinker{Grammar: fs.grammar, Unasked: fs.space.Unasked, Try: b.retry, MaxRuns: runsPerShrink}
	if b.startup < quickStart {
		shrinker.Counts = fs.space.Counts
	}
	hang := f.Symptom.Error == shrink.TimedOut && f.Hung
	if hang {
		shrinker.Try = b.try
	}
	for _, p := range fs.patternsOf(f.Symptom) {
		if reduced, ok := shrinker.Reduce(ctx, f, p.shape); ok {
			return p.group, reduced, nil
		}
	}
	fs.mu.Lock()
	first := !fs.seen[f.Symptom]
	fs.seen[f.Symptom] = true
	fs.mu.Unlock()
	if !first && fs.shrinkRuns.Load() > shrinkAllowance+fs.cases.Load()/casesPerShrinkRun {
		return nil, f, nil
	}
	shrinker.Progress = func(smaller shrink.Failure) bool { return fs.match(smaller) != nil }
	limited, cancel := context.WithTimeout(ctx, timePerShrink+casesPerShrink*b.usual)
	defer cancel()
	f, how := shrinker.Shrink(limited, f)
	if g := fs.match(f); g != nil {
		return g, f, nil
	}
	if cause := f.Failures()[0]; slices.Contains(echoes, f.Symptom.Kind) && !slices.Contains(echoes, cause.Symptom.Kind) {
		g, _, err := fs.place(ctx, b, cause)
		if g != nil && how == shrink.Minimal {
			fs.learn(f, g)
		}
		return g, f, err
	}
	if cutShort := how == shrink.Unfinished || ctx.Err() != nil; cutShort && !first {
		return nil, f, nil
	}
	g := &group{symptom: f.Symptom, Group: fs.describe(f)}
	if g.Unfinished = how == shrink.Unfinished; how != shrink.NeverAgain {
		g.Reproduced, g.Tries = b.confirm(ctx, f, confirmations, confirmFor)
	}
	if hang && g.Reproduced == 0 {
		return nil, f, nil // only the shortened time-out was ever exceeded
	}
	g, err := fs.add(g, f, how != shrink.NeverAgain && (g.Reproduced > 0 || g.Tries == 0))
	return g, f, err
}

func (fs *findings) learn(f shrink.Failure, g *group) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	fs.learnLocked(f, g)
}

func (fs *findings) learnLocked(f shrink.Failure, g *group) {
	fs.patterns = append(fs.patterns, pattern{f.Symptom, fs.grammar.Shape(f.Draft), g})
	slices.SortStableFunc(fs.patterns, func(a, b pattern) int { return len(a.shape) - len(b.shape) })
}

// add saves a new group, unless another worker has just found the same. Of the
// failures that do not come back, it keeps one for each symptom.
func (fs *findings) add(g *group, f shrink.Failure, confirmed bool) (*group, error) {
	fs.mu.Lock()
	defer fs.mu.Unlock()
	list, folder := &fs.groups, findingsFolder
	if !confirmed {
		list, folder = &fs.unconfirmed, unconfirmedFolder
	}
	at := slices.IndexFunc(*list, func(old *group) bool {
		return old.symptom == g.symptom && (!confirmed || g.symptom.Telling() || slices.Equal(old.Shape, g.Shape))
	})
	var err error
	switch {
	case at < 0:
		*list, err = append(*list, g), fs.save(&g.Group, f, folder, len(*list)+1)
	case confirmed && g.Known && !(*list)[at].Known: // another way to a known bug came first
		old := (*list)[at]
		err = errors.Join(os.Remove(old.File), os.Remove(old.History), fs.save(&g.Group, f, folder, at+1))
		g.Count = old.Count
		old.Group, g = g.Group, old
	default:
		g = (*list)[at]
	}
	if err != nil || !confirmed {
		return g, err
	}
	fs.learnLocked(f, g)
	fs.steer = append(fs.steer, generate.NewTrigger(fs.grammar, f.Draft, f.Finding.Key))
	if at < 0 {
		fs.runner.Progress.Note("found " + g.Summary())
	}
	return g, nil
}
