// Package cases runs drafts one after another for explore and shrink, with their
// histories in memory, and on the same nodes for as long as the system allows.
// A Runner gives a Trial of each draft, and each finding of a trial is a Failure.
package cases

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/internal/tape"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

const (
	// Limit is the longest that a case may take.
	Limit = 10 * time.Minute
	// quickStartup is how fast a cluster must start to be replaced freely.
	quickStartup = 5 * time.Second
	// During a search, an operation may take as long as timeoutCases usual cases, or leastTimeout.
	timeoutCases = 10
	leastTimeout = 250 * time.Millisecond
	// generated stands for the file in the position of a draft's line.
	generated = "a generated step"
)

var errHung = errors.New("an operation hung")

// Runner runs drafts on one release or build. It is not safe for concurrent use.
type Runner struct {
	// Searching shortens the default time-out, and ends a case at the first, so
	// that a bug that hangs a node does not take up the search.
	Searching bool
	// SearchSettings make each case cheaper during a search. Findings are confirmed without them.
	SearchSettings []string
	// KeepProcesses is nemesis.Nemesis's, and Filters are added to those of each case. Both are for a search only.
	KeepProcesses bool
	Filters       nemesis.Needs
	// SharesData is testbed.Testbed's, for a search only. Nodes on which a case went wrong are not used again.
	SharesData bool
	// Other is the side that failures are compared with, if there is one.
	Other *Runner

	// Runs counts the drafts that were run, and Usual is about how long one takes.
	Runs  int
	Usual time.Duration

	systems []cluster.System
	judge   rundir.Judge
	want    cluster.Want
	seed    int64
	// coverage measures a search. It never measures a confirmation, or a run under a debugger.
	coverage *coverage.Map
	// Cases with faults inside a call have a cluster of their own, since its filter would slow the others.
	plain, filtered testbed.Testbed
	// fresh is for the runs that need new nodes, so that the search keeps its own.
	fresh testbed.Testbed
	// repeating, unless nil, is the failure that the next trials are to show again.
	repeating *Failure
	// inspects says that the next trial takes the stacks of that failure.
	inspects bool
	// tape and playback, unless nil, are for the next trial.
	tape     *tape.Tape
	playback *tape.Playback
}

// NewRunner returns a runner that keeps its nodes' output in the folder logs.
func NewRunner(r *suite.Runner, want cluster.Want, seed int64, logs string) *Runner {
	bed := testbed.Testbed{Runtime: r.Runtime, Progress: notesOnly{r.Progress}, Logs: logs}
	filtered, fresh := bed, bed
	filtered.Logs, fresh.Logs = filepath.Join(logs, "filtered"), filepath.Join(logs, "fresh")
	return &Runner{systems: r.Systems, judge: r.Judge, want: want, seed: seed, coverage: r.Coverage, plain: bed, filtered: filtered, fresh: fresh}
}

// notesOnly drops the statuses of a cluster, which would hide those of the search.
type notesOnly struct{ cluster.Progress }

func (notesOnly) Status(string) {}

// Close removes the clusters of both sides.
func (r *Runner) Close() error {
	err := errors.Join(r.plain.Close(), r.filtered.Close(), r.fresh.Close())
	if r.Other != nil {
		err = errors.Join(err, r.Other.Close())
	}
	return err
}

func (r *Runner) bedFor(j *testbed.Job) *testbed.Testbed {
	if r.playback != nil {
		j.Script.Needs = nil // the cut needs no agent, since it leaves an image
	} else if r.Searching {
		j.Script.Needs = j.Script.Needs.Union(r.Filters)
	}
	bed := &r.plain
	if r.repeating != nil && !r.Searching && r.StartsQuickly() {
		bed = &r.fresh
	} else if len(j.Script.Needs) > 0 {
		bed = &r.filtered
	}
	bed.Hurried, bed.Tape, bed.Playback = r.Searching, r.tape, r.playback
	bed.SharesData = r.Searching && r.SharesData
	bed.Coverage = nil
	if r.Searching {
		bed.Coverage = r.coverage
	}
	bed.InMemory = r.Searching && len(r.SearchSettings) > 0
	return bed
}

// StartsQuickly reports whether a new cluster costs little.
func (r *Runner) StartsQuickly() bool {
	return max(r.plain.Startup, r.filtered.Startup, r.fresh.Startup) < quickStartup
}

// ShortTimeout is how long an operation may take during a search.
func (r *Runner) ShortTimeout() time.Duration { return max(leastTimeout, timeoutCases*r.Usual) }

// configure drops the steps that are not valid, such as a commit that has lost
// its prepare. The trial that it returns has the rest, and says what was dropped.
func (r *Runner) configure(ctx context.Context, d scenario.Draft) (j *testbed.Job, t Trial, err error) {
	var settings []string
	if r.Searching {
		settings = r.SearchSettings
	}
	for {
		t.Draft = d.Edit(func(i int, s scenario.Step) []scenario.Step {
			s.At, s.Folded = tree.Pos{File: generated, Line: i + 1}, nil
			return []scenario.Step{s}
		})
		j = &testbed.Job{Want: r.want}
		if j.Scenario, err = t.Draft.Scenario("case", settings); err == nil {
			err = j.Configure(ctx, r.systems)
		}
		invalid, ok := errors.AsType[*tree.Error](err)
		if !ok || invalid.At.File != generated {
			return j, t, err
		}
		t.Dropped = append(t.Dropped, fmt.Errorf("%s: %w", t.Draft.Lines()[invalid.At.Line-1], invalid.Err))
		d = t.Draft.Without(func(i int, _ scenario.Step) bool { return i == invalid.At.Line-1 })
	}
}

// Supports returns why the runner's software cannot run a draft, if it cannot.
func (r *Runner) Supports(ctx context.Context, d scenario.Draft) error {
	j, _, err := r.configure(ctx, d)
	if err != nil {
		return err
	}
	return j.Prepare(ctx)
}

// Warm starts a cluster for a draft, if a later run can reuse it.
func (r *Runner) Warm(ctx context.Context, d scenario.Draft) error {
	j, _, err := r.configure(ctx, d)
	if err != nil {
		return err
	}
	if !j.Reuses() {
		return nil
	}
	recorder, err := history.NewRecorder(io.Discard, history.Header{})
	if err != nil {
		return err
	}
	return errors.Join(r.bedFor(j).Start(ctx, j, recorder), recorder.Close())
}

// Try runs a draft for at most limit, and judges what it recorded until then.
func (r *Runner) Try(ctx context.Context, d scenario.Draft, limit time.Duration) (Trial, error) {
	j, t, err := r.configure(ctx, d)
	if err != nil {
		return t, err
	}
	// The real header waits for the software, which is known once the cluster is.
	var lines bytes.Buffer
	started := time.Now().UTC()
	recorder, err := history.NewRecorder(&lines, history.Header{})
	if err != nil {
		return t, err
	}
	lines.Reset()
	running, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	timeout := j.Timeout()
	hurries := r.Searching && r.Usual > 0 && j.Scenario.Timeout == 0 && r.ShortTimeout() < timeout
	if hurries {
		timeout = r.ShortTimeout()
	}
	// Once the hang that is looked for has shown, each further step would only wait out another time-out.
	awaitsHang := r.repeating != nil && r.repeating.Symptom.Error == TimedOut
	var stuck atomic.Bool
	recorder.Tap = func(op history.Op) {
		unexpected := op.Error == TimedOut && op.Expect == history.OK
		if unexpected {
			stuck.Store(true)
		}
		if hurries && op.Error == TimedOut || awaitsHang && unexpected && string(op.Kind) == r.repeating.Symptom.Verb {
			cut(errHung)
		}
	}
	bed := r.bedFor(j)
	if err := bed.Start(ctx, j, recorder); err != nil {
		return t, errors.Join(err, recorder.Close())
	}
	r.Runs++
	inspected := r.inspect(ctx, bed, recorder)
	limited, cancel := recorder.WithTimeout(running, limit, errors.New("the case took too long"))
	defer cancel()
	began := time.Now()
	testbed.End(recorder, bed.Run(limited, timeout, r.seed, func(stage *script.Stage) error {
		t.Began = make([]int64, len(t.Draft.Lines()))
		t.Job, t.Calls = j, new(script.Calls)
		stage.Calls = t.Calls
		stage.Nemesis().KeepProcesses = r.Searching && r.KeepProcesses
		stage.OnStep = func(at tree.Pos) { atomic.CompareAndSwapInt64(&t.Began[at.Line-1], 0, recorder.Now()) }
		defer func() { t.Taken, _ = stage.Position() }()
		return stage.Run(limited, j.Script)
	}))
	if t.Took, t.Hung = time.Since(began), errors.Is(context.Cause(running), errHung); !t.Hung {
		r.Usual += (t.Took - r.Usual) / 8
	}
	header := j.Header(r.seed)
	header.Scenario, header.Started = "", started
	first, err := json.Marshal(header)
	err = errors.Join(err, recorder.Close())
	t.Recorded = slices.Concat(first, []byte("\n"), lines.Bytes()) // before the healing, which is no part of the case
	t.stacks, t.Reach = inspected(), bed.Reach
	// A node that is stuck may be spinning, and would take a core until the cluster's next use.
	if stuck.Load() && r.StartsQuickly() {
		_ = bed.Close() // "stalemate clean" finds what is left
	}
	bed.Reset()
	if err != nil || ctx.Err() != nil {
		return t, cmp.Or(err, context.Cause(ctx))
	}
	if t.History, err = history.Read(bytes.NewReader(t.Recorded), "a case's history"); err != nil {
		return t, err
	}
	run, err := r.judge.History(ctx, t.History)
	t.Result = run.Result
	if !j.Reuses() && t.Result.Verdict != checker.Held {
		_ = bed.Close() // "stalemate clean" finds what is left
	}
	return t, err
}

// Record is Try, and also returns a tape of the run.
func (r *Runner) Record(ctx context.Context, d scenario.Draft) (Trial, *tape.Tape, error) {
	r.tape = new(tape.Tape)
	defer func() { r.tape = nil }()
	t, err := r.Try(ctx, d, Limit)
	return t, r.tape, err
}

// Play is Try, with the steps before the draft's power cut played back.
func (r *Runner) Play(ctx context.Context, d scenario.Draft, playback *tape.Playback) (Trial, error) {
	r.playback = playback
	defer func() { r.playback = nil }()
	defer playback.Stop()
	return r.Try(ctx, d, Limit)
}

// TryAgain is Try for the case of a failure, which may have come from another runner.
func (r *Runner) TryAgain(ctx context.Context, f Failure) (Trial, error) {
	r.repeating = &f
	defer func() { r.repeating = nil }()
	return r.Try(ctx, f.Draft, Limit)
}

// Retry is Try, and once more if an operation hung, as it may on a busy machine.
func (r *Runner) Retry(ctx context.Context, d scenario.Draft, limit time.Duration) (Trial, error) {
	if t, err := r.Try(ctx, d, limit); !t.Hung {
		return t, err
	}
	return r.Try(ctx, d, limit)
}

// Confirm counts how often a failure's case fails, in up to 10 runs or about as
// long as within. It runs the case as "stalemate run" would: without the search's
// settings and time-out, and on new nodes if those start quickly. Until the case
// has failed once it also goes past within, or one miss would dismiss a slow and flaky case.
// again is the last run that failed, or else f.
func (r *Runner) Confirm(ctx context.Context, f Failure, within time.Duration) (again Failure, failed, runs int) {
	const most = 10
	again = f
	f.Symptom.Worse = false
	defer r.repeat(f)()
	for began := time.Now(); runs < most && (failed == 0 || time.Since(began) < within); runs++ {
		if failed == 0 {
			_ = r.fresh.Close() // "stalemate clean" finds what is left
		}
		t, err := r.Try(ctx, f.Draft, Limit+2*f.Took)
		if shown, fails := t.Shows(f.Symptom); fails {
			again, failed = shown, failed+1
		} else if err != nil {
			break
		}
	}
	return again, failed, runs
}

// repeat has the next trials run a failure's case as "stalemate run" would, until done is called.
func (r *Runner) repeat(f Failure) (done func()) {
	searching, usual := r.Searching, r.Usual
	r.Searching, r.repeating = false, &f
	return func() {
		r.Searching, r.Usual, r.repeating = searching, usual, nil
		_ = r.fresh.Close() // "stalemate clean" finds what is left
	}
}
