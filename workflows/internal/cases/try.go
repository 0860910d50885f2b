package cases

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/tape"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

var (
	errHung    = errors.New("an operation hung")
	errTooLong = errors.New("the case took too long")
)

// attempt says how one draft is to be run.
type attempt struct {
	// limit bounds the whole run.
	limit time.Duration
	// searching is Runner.Searching for this run.
	searching bool
	// shortTimeout, unless 0, replaces a longer default time-out. The run then ends at the first operation that times out.
	shortTimeout time.Duration
	// repeats, unless nil, is the failure that the run is to show again. With inspects, it takes that failure's stacks.
	repeats  *Failure
	inspects bool
	// tape and playback are cluster.Env's.
	tape     *tape.Tape
	playback *tape.Playback
}

func (r *Runner) ordinary(limit time.Duration) attempt {
	a := attempt{limit: limit, searching: r.Searching}
	if r.Searching && r.Usual > 0 && r.waves == nil {
		a.shortTimeout = r.ShortTimeout()
	}
	return a
}

// Try runs a draft for at most limit, and judges what it recorded until then.
func (r *Runner) Try(ctx context.Context, d scenario.Draft, limit time.Duration) (Trial, error) {
	return r.run(ctx, d, r.ordinary(limit))
}

// Retry is Try, and once more if an operation hung, as it may on a busy machine.
func (r *Runner) Retry(ctx context.Context, d scenario.Draft, limit time.Duration) (Trial, error) {
	if t, err := r.Try(ctx, d, limit); !t.Hung {
		return t, err
	}
	return r.Try(ctx, d, limit)
}

// Record runs a draft, and also returns a tape of the run.
func (r *Runner) Record(ctx context.Context, d scenario.Draft) (Trial, *tape.Tape, error) {
	a := r.ordinary(Limit)
	a.tape = new(tape.Tape)
	t, err := r.run(ctx, d, a)
	return t, a.tape, err
}

// Play runs a draft with the steps before its power cut played back.
func (r *Runner) Play(ctx context.Context, d scenario.Draft, playback *tape.Playback) (Trial, error) {
	defer playback.Stop()
	a := r.ordinary(Limit)
	a.playback = playback
	return r.run(ctx, d, a)
}

func (r *Runner) run(ctx context.Context, d scenario.Draft, a attempt) (Trial, error) {
	j, t, err := r.configure(ctx, d, a.searching)
	if err != nil {
		return t, err
	}
	if r.waves != nil {
		t, err = r.waves.run(ctx, j, t, a)
	} else {
		t, err = r.runAlone(ctx, j, t, a)
	}
	for count := r.runs; count != nil && t.Job != nil; count = count.host {
		count.Add(1)
	}
	if t.Job != nil && !t.Hung && (a.repeats == nil || a.searching) {
		r.Usual += (t.Took/time.Duration(d.CountCases()) - r.Usual) / 8
	}
	return t, err
}

func (r *Runner) runAlone(ctx context.Context, j *testbed.Job, t Trial, a attempt) (Trial, error) {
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
	hurries := a.shortTimeout > 0 && j.Scenario.Timeout == 0 && a.shortTimeout < timeout
	if hurries {
		timeout = a.shortTimeout
	}
	var stuck, timedOut atomic.Bool
	recorder.Tap = func(op history.Op) {
		if op.Error != TimedOut {
			return
		}
		timedOut.Store(true)
		unexpected := op.Expect == history.OK
		if unexpected {
			stuck.Store(true)
		}
		// Once the hang that is looked for has shown, each further step would only wait out another time-out.
		sought := unexpected && a.repeats != nil && a.repeats.Symptom.Error == TimedOut && a.repeats.Symptom.Verb == string(op.Kind)
		if sought || hurries {
			cut(errHung)
		}
	}
	bed := r.bedFor(j, a)
	if err := bed.Start(ctx, j, recorder); err != nil {
		return t, errors.Join(err, recorder.Close())
	}
	inspected := a.inspect(ctx, bed, recorder)
	limited, cancel := recorder.WithTimeout(running, a.limit, errTooLong)
	defer cancel()
	began := time.Now()
	testbed.End(recorder, bed.Run(limited, timeout, r.seed, func(stage *script.Stage) error {
		stage.Nemesis().KeepProcesses = a.searching && r.KeepProcesses
		return t.takeSteps(limited, j, stage, recorder)
	}))
	t.Took, t.TimedOut, t.Hung = time.Since(began), timedOut.Load(), errors.Is(context.Cause(running), errHung)
	err = recorder.Close()
	err = errors.Join(err, t.keepHistory(j.Header(r.seed), started, lines.Bytes())) // before the healing, which is no part of the case
	t.stacks, t.Reach = inspected(), bed.Reach
	// A node that is stuck may be spinning, and would take a core until the cluster's next use.
	if stuck.Load() && r.StartsQuickly() {
		_ = bed.Close() // "stalemate clean" finds what is left
	}
	bed.Reset()
	if err != nil {
		return t, err
	}
	t, err = r.judged(ctx, t)
	if !j.Reuses() && t.Result.Verdict != checker.Held {
		_ = bed.Close() // "stalemate clean" finds what is left
	}
	return t, err
}

// takeSteps runs a job's script, and notes in the trial how far it got.
func (t *Trial) takeSteps(ctx context.Context, j *testbed.Job, stage *script.Stage, recorder *history.Recorder) error {
	t.Began = make([]int64, len(t.Draft.Lines()))
	t.Job, t.Calls = j, new(script.Calls)
	stage.Calls = t.Calls
	stage.OnStep = func(at tree.Pos) { atomic.CompareAndSwapInt64(&t.Began[at.Line-1], 0, recorder.Now()) }
	defer func() { t.Taken, _ = stage.Position() }()
	return stage.Run(ctx, j.Script)
}

func (t *Trial) keepHistory(header history.Header, started time.Time, lines []byte) error {
	header.Scenario, header.Started = "", started
	first, err := json.Marshal(header)
	t.Recorded = slices.Concat(first, []byte("\n"), lines)
	return err
}

// judged returns a trial with the history that it recorded, and the result of that.
func (r *Runner) judged(ctx context.Context, t Trial) (_ Trial, err error) {
	if ctx.Err() != nil {
		return t, context.Cause(ctx)
	}
	if t.History, err = history.ReadInShares(bytes.NewReader(t.Recorded), "a case's history", history.InMemory); err != nil {
		return t, err
	}
	judged, err := r.judge.History(ctx, t.History)
	t.Result = judged.Result
	return t, err
}
