package cases

import (
	"context"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/debugger"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// TryAgain runs the case of a failure, which may have come from another runner.
func (r *Runner) TryAgain(ctx context.Context, f Failure) (Trial, error) {
	a := r.ordinary(Limit)
	a.repeats = &f
	return r.run(ctx, f.Draft, a)
}

// StillHangs runs a hang's case again, with HangTimeout.
func (r *Runner) StillHangs(ctx context.Context, f Failure) bool {
	a := attempt{limit: Limit, searching: r.Searching, shortTimeout: r.HangTimeout(), repeats: &f}
	t, _ := r.run(ctx, f.Draft, a) // a run that could not be made has not hung
	f.Symptom.Worse = false
	_, shown := t.Shows(f.Symptom)
	return t.Hung || shown
}

// WithHangTimeout gives the case of a hang its HangTimeout, and leaves any other as it is.
func (r *Runner) WithHangTimeout(f Failure) Failure {
	if f.Hangs() {
		f.Draft = f.Draft.With(r.HangTimeout().String(), "timeout")
	}
	return f
}

// asRunWould is an attempt at a failure's case without the search's settings and time-out, and on new nodes if those start quickly.
func asRunWould(f *Failure) attempt { return attempt{limit: Limit + 2*f.Took, repeats: f} }

// closeFresh removes the nodes that asRunWould's attempts got. "stalemate clean" finds what it leaves.
func (r *Runner) closeFresh() { _ = r.fresh.Close() }

// Confirm counts how often a failure's case fails when it is run as "stalemate run" would, in up to 10 runs or
// about as long as within. Until the case has failed once it also goes past within, or one miss would dismiss a
// slow and flaky case. again is the last run that failed, or else f.
func (r *Runner) Confirm(ctx context.Context, f Failure, within time.Duration) (again Failure, failed, runs int) {
	most := 10
	if r.InWaves() { // each run takes many seconds
		most = 4
	}
	defer r.closeFresh()
	again = f
	f.Symptom.Worse = false
	for began := time.Now(); runs < most && (failed == 0 || time.Since(began) < within); runs++ {
		if failed == 0 {
			r.closeFresh()
		}
		t, err := r.run(ctx, f.Draft, asRunWould(&f))
		if shown, fails := t.Shows(f.Symptom); fails {
			again, failed = shown, failed+1
		} else if err != nil {
			break
		}
	}
	return again, failed, runs
}

// Stacks runs a hang or a crash again on new nodes, and says what the node's threads were doing.
// For any other failure it returns nothing.
func (r *Runner) Stacks(ctx context.Context, f Failure) string {
	if f.Symptom.Kind != Crash && f.Symptom.Error != TimedOut || !r.StartsQuickly() {
		return ""
	}
	defer r.closeFresh()
	a := asRunWould(&f)
	a.inspects = true
	t, err := r.run(ctx, f.Draft, a)
	if err != nil {
		return ""
	}
	return t.stacks
}

// CrashSite names the innermost functions of the thread that crashed in what Stacks returned, or returns "".
func CrashSite(stacks string) string { return debugger.CrashSite(stacks) }

// inspect begins to watch a trial, if Stacks asked for that. Call the result after its steps.
func (a attempt) inspect(ctx context.Context, bed *testbed.Testbed, recorder *history.Recorder) (stacks func() string) {
	if !a.inspects {
		return func() string { return "" }
	}
	node, in, tap := a.repeats.Finding.Node, new(testbed.Inspector), recorder.Tap
	recorder.Tap = func(op history.Op) {
		in.Tap(op)
		tap(op)
	}
	if a.repeats.Symptom.Kind != Crash {
		return func() string { return bed.Hangs(ctx, in)[node] }
	}
	in.Crashing = node
	bed.Watch(ctx, in)
	return func() string {
		_ = bed.Close() // "stalemate clean" finds what is left
		return in.Crash()
	}
}
