package cases

import (
	"context"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/debugger"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// Stacks runs a hang or a crash again on new nodes, and says what the node's threads were doing.
// For any other failure it returns nothing.
func (r *Runner) Stacks(ctx context.Context, f Failure) string {
	if f.Symptom.Kind != Crash && f.Symptom.Error != TimedOut || !r.StartsQuickly() {
		return ""
	}
	defer r.repeat(f)()
	defer func() { r.inspects = false }()
	r.inspects = true
	t, err := r.Try(ctx, f.Draft, Limit+2*f.Took)
	if err != nil {
		return ""
	}
	return t.stacks
}

// StillHangs runs a hang's case again, with a few times the short time-out.
func (r *Runner) StillHangs(ctx context.Context, f Failure) bool {
	const factor = 4
	defer func(usual time.Duration) { r.Usual = usual }(r.Usual)
	r.Usual = factor * r.ShortTimeout() / timeoutCases
	t, _ := r.Try(ctx, f.Draft, Limit) // a run that could not be made has not hung
	return t.Hung
}

// CrashSite names the innermost functions of the thread that crashed in what Stacks returned, or returns "".
func CrashSite(stacks string) string { return debugger.CrashSite(stacks) }

// inspect begins to watch a trial, if Stacks asked for that. Call the result after its steps.
func (r *Runner) inspect(ctx context.Context, bed *testbed.Testbed, recorder *history.Recorder) (stacks func() string) {
	if !r.inspects {
		return func() string { return "" }
	}
	node, in, tap := r.repeating.Finding.Node, new(testbed.Inspector), recorder.Tap
	recorder.Tap = func(op history.Op) {
		in.Tap(op)
		tap(op)
	}
	if r.repeating.Symptom.Kind != Crash {
		return func() string { return bed.Hangs(ctx, in)[node] }
	}
	in.Crashing = node
	bed.Watch(ctx, in)
	return func() string {
		_ = bed.Close() // "stalemate clean" finds what is left
		return in.Crash()
	}
}
