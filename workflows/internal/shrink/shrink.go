// Package shrink cuts a failing case down while it keeps its symptom. Every
// smaller case that it returns has been run, and has failed.
package shrink

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

const (
	// A case is run up to samples times, or until it has failed enoughHits
	// times, to learn how many attempts each smaller one should get.
	samples     = 24
	enoughHits  = 3
	maxAttempts = 8
	// A case that fails so often in a row is taken to fail always.
	steadyRuns = 3
	// A smaller case that takes this much longer is stuck, as on a paused node.
	patience   = 3
	extraGrace = 2 * time.Second
)

// Shrinker shrinks one system's cases.
type Shrinker struct {
	Grammar grammar.Grammar
	// Counts is cluster.Space's.
	Counts map[string]string
	Try    cases.Try
	// Waves is nil unless several cases can run at once.
	Waves *Waves
	// MaxRuns, unless 0, bounds one Shrink.
	MaxRuns int
	// Progress, if not nil, is told of each smaller failure, and may end the search.
	Progress func(cases.Failure) (enough bool)
}

// Ending is how a shrink ended.
type Ending int

// The endings.
const (
	// Minimal says that no change which the shrinker knows keeps the symptom.
	Minimal Ending = iota
	// Unfinished says that time or runs ran out, or that Progress had enough.
	Unfinished
	// NeverAgain says that the symptom did not come back at all.
	NeverAgain
)

// Shrink returns the smallest failure that it reached.
func (s *Shrinker) Shrink(ctx context.Context, f cases.Failure) (cases.Failure, Ending) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	r := &search{Shrinker: s, ctx: ctx, stop: stop, best: f, attempts: 1, rejected: map[string]int{}}
	passes := []func(){r.dropCases, r.dropTail, r.renumberNodes, r.dropIngredients, r.usePlainerVerbs, r.openBlocks, r.dropOtherKeys, r.dropLines, r.narrowRanges, r.simplifyLines, r.halveNumbers, r.renameKeys, r.dropNodes, r.replayAsScript}
	if f.Symptom.ExpectsTrouble() {
		passes = []func(){r.dropReads}
	}
	shrink := r.shrinkInTurn
	if s.Waves != nil {
		shrink = r.shrinkInWaves
	}
	switch cameAgain := shrink(passes); {
	case ctx.Err() != nil:
		return r.best, Unfinished
	case !cameAgain:
		return f, NeverAgain
	}
	return r.best, Minimal
}

// shrinkInTurn repeats the passes until they gain nothing. It reports whether the first case came again.
func (r *search) shrinkInTurn(passes []func()) (cameAgain bool) {
	free := !r.best.Symptom.ExpectsTrouble()
	if free {
		r.replayAsScript()
	}
	if !r.calibrate() && r.gains == 0 {
		return false
	}
	for before := -1; r.gains > before && r.ctx.Err() == nil; {
		before = r.gains
		for _, pass := range passes {
			pass()
		}
		if r.gains == before && free {
			r.dropAndReaim()
			r.dropNeighbours()
			r.dropPairs()
		}
		if r.gains > before {
			r.calibrate()
		}
	}
	return true
}

// Isolate returns a failure of a shared run with only the cases of its witness, or also the first case. It returns f if that needs more.
func (s *Shrinker) Isolate(ctx context.Context, f cases.Failure) cases.Failure {
	owners := f.Owners()
	for _, kept := range [][]int{owners, append(slices.Clip(owners), 1)} {
		if d := f.Draft.OnlyCases(kept...); len(kept) > 0 && d.CountCases() < f.Draft.CountCases() {
			if fewer, fails := s.run(ctx, d, f); fails {
				return fewer
			}
		}
		if slices.Contains(kept, 1) {
			break
		}
	}
	return f
}

// Reduces reports whether f keeps its symptom with only a shape's ingredients.
// That takes one run, where shrinking it to that shape would take dozens.
func (s *Shrinker) Reduces(ctx context.Context, f cases.Failure, shape grammar.Shape) bool {
	d, _ := s.Grammar.Tidy(s.Grammar.Only(onFirstNode(f), shape, true))
	switch reached := s.Grammar.Shape(d); {
	case !slices.Equal(reached, shape):
		return false
	case slices.Equal(reached, s.Grammar.Shape(f.Draft)):
		return true
	}
	_, fails := s.run(ctx, d, f)
	return fails
}

// ReduceAny runs some alike failures again with only a shape's ingredients, and returns one that keeps its symptom.
// There may be several only in waves.
func (s *Shrinker) ReduceAny(ctx context.Context, alike []cases.Failure, shape grammar.Shape) (cases.Failure, bool) {
	var drafts []scenario.Draft
	for _, f := range alike {
		d, _ := s.Grammar.Tidy(s.Grammar.Only(f.Draft, shape, true))
		drafts = append(drafts, d)
	}
	if s.Waves == nil {
		return s.run(ctx, drafts[0], alike[0])
	}
	return s.shortestToFail(ctx, drafts, alike, repeatFor)
}

// Rearrange reports whether a shrunk case needs no more than a shape's
// ingredients once two neighbouring steps trade places. The others then only held
// a step back, as an unflushed WAL does a write.
func (s *Shrinker) Rearrange(ctx context.Context, f cases.Failure, shape grammar.Shape) bool {
	d, _ := s.Grammar.Tidy(s.Grammar.Only(f.Draft, shape, true))
	if !slices.Equal(s.Grammar.Shape(d), shape) || len(d.Steps) > mostForPairs || f.Symptom.NeedsRecovery() {
		return false
	}
	for i := 1; i < len(d.Steps); i++ {
		traded := scenario.Draft{Root: d.Root, Steps: slices.Clone(d.Steps)}
		traded.Steps[i-1], traded.Steps[i] = d.Steps[i], d.Steps[i-1]
		if _, fails := s.run(ctx, traded, f); fails {
			return true
		}
	}
	return false
}

// Passes reports whether a draft runs to its end without a failure's symptom.
func (s *Shrinker) Passes(ctx context.Context, d scenario.Draft, like cases.Failure) bool {
	passes, _ := s.passes(ctx, d, like)
	return passes
}

func (s *Shrinker) passes(ctx context.Context, d scenario.Draft, like cases.Failure) (bool, error) {
	t, err := s.Try(ctx, d, patience*like.Took+extraGrace)
	fails := slices.ContainsFunc(t.Failures(), func(f cases.Failure) bool { return f.Symptom.Core() == like.Symptom.Core() })
	return err == nil && !fails && !t.Aborted(), err
}

// FailsOnlyWhole reports whether a failure comes in none of some drafts that each lack a part of it. A draft whose settings
// the system refuses shows nothing. The failure must be steady, or it could seem to need each part by chance.
func (s *Shrinker) FailsOnlyWhole(ctx context.Context, f cases.Failure, lacking []scenario.Draft) bool {
	shown := false
	for _, d := range lacking {
		d, _ = s.Grammar.Tidy(d)
		passes, err := s.passes(ctx, d, f)
		if !passes && !testbed.Unsupported(err) {
			return false
		}
		shown = shown || passes
	}
	return shown && s.IsSteady(ctx, f)
}

// IsSteady reports whether a failure comes each time that its case is run. A hang is run only once.
func (s *Shrinker) IsSteady(ctx context.Context, f cases.Failure) bool {
	again := steadyRuns
	if f.Hangs() {
		again = 1
	}
	for range again {
		if _, fails := s.run(ctx, f.Draft, f); !fails {
			return false
		}
	}
	return true
}

func (s *Shrinker) run(ctx context.Context, d scenario.Draft, like cases.Failure) (cases.Failure, bool) {
	if ctx.Err() != nil {
		return cases.Failure{}, false
	}
	t, err := s.Try(ctx, d, patience*like.Took+extraGrace)
	// A smaller case may fail alike only because it waits for a step that has lost its place, such as a release.
	if err != nil || t.TimedOut && !like.TimedOut {
		return cases.Failure{}, false
	}
	// The audit would find much of what a step's read does, but a case that shows the read is easier to follow.
	f, fails := t.Shows(like.Symptom)
	return f, fails && (like.Finding.Audit || !f.Finding.Audit)
}

// search is one call of Shrink.
type search struct {
	*Shrinker
	ctx  context.Context
	stop func()

	best        cases.Failure
	gains, runs int
	// attempts is how often a case must pass before it is rejected, and
	// rejected holds how often each did.
	attempts int
	rejected map[string]int
	// offer, unless nil, is given each case and its text in place of running it.
	offer func(scenario.Draft, string)
}

func (r *search) attempt(d scenario.Draft) (cases.Failure, bool) {
	if r.runs++; r.runs == r.MaxRuns {
		r.stop()
	}
	return r.run(r.ctx, d, r.best)
}

// calibrate reports whether the best case fails again at all.
func (r *search) calibrate() bool {
	hits, runs, most := 0, 0, samples
	if r.best.Hung || r.best.Symptom.Error == cases.TimedOut && r.best.Took > time.Second {
		most = 1 // one that does not hang again was only slow
	}
	for ; runs < most && hits < enoughHits && r.ctx.Err() == nil; runs++ {
		if _, fails := r.attempt(r.best.Draft); fails {
			hits++
		}
		if hits == 1 && runs == 0 && (r.best.Took > time.Second || r.best.Hung) {
			return true // too slow to sample
		}
	}
	if r.attempts = 1; hits < runs {
		r.attempts = min(maxAttempts, int(math.Ceil(2*float64(runs)/float64(max(1, hits)))))
	}
	return hits > 0
}

// accept makes a case the best if it has the symptom. One that may be flaky has
// to show it twice, or the search would drift to cases that hardly ever fail.
func (r *search) accept(d scenario.Draft) bool {
	d, lasting := r.Grammar.Tidy(d)
	if r.ctx.Err() != nil || len(d.Steps) == 0 || !r.stillABug(d, lasting) {
		return false
	}
	text := d.Tree().YAML()
	if text == r.best.Draft.Tree().YAML() {
		return false
	}
	if r.offer != nil {
		r.offer(d, text)
		return false
	}
	needed := 1
	if r.attempts > 1 || r.best.Draft.Concurrent() {
		needed = 2
	}
	for allowed := r.attempts; r.rejected[text] < allowed && r.ctx.Err() == nil; {
		f, fails := r.attempt(d)
		if !fails {
			r.rejected[text]++
			continue
		}
		if needed--; needed > 0 {
			allowed += r.attempts - 1
			continue
		}
		r.gain(f, text)
		return true
	}
	return false
}

func (r *search) gain(f cases.Failure, text string) {
	r.rejected[text] = math.MaxInt // so that no two passes can undo each other for ever
	r.best, r.gains = f, r.gains+1
	if r.Progress != nil && r.Progress(f) {
		r.stop()
	}
}

// stillABug rejects a case in which a correct system could have the symptom too.
func (r *search) stillABug(d scenario.Draft, lasting int) bool {
	if !r.best.Symptom.NeedsRecovery() {
		return true
	}
	_, lastingBefore := r.Grammar.Tidy(r.best.Draft)
	faults := 0
	for _, s := range d.Lines() {
		if r.Grammar.Ingredient(s) != "" && r.Grammar.Node(s) != "" {
			faults++
		}
	}
	return lasting <= lastingBefore && (faults <= 1 || slept(d) >= slept(r.best.Draft))
}

func slept(d scenario.Draft) (total time.Duration) {
	for _, s := range d.Lines() {
		if s.Verb == "sleep" {
			length, _ := time.ParseDuration(s.Args[0])
			total += length
		}
	}
	return total
}
