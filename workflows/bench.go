package workflows

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/workflows/internal/draft"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
)

const (
	quickStart = 5 * time.Second
	// In haste, an operation may take as long as this many cases, or leastTimeout.
	hasteFactor  = 10
	leastTimeout = 250 * time.Millisecond
)

var errHung = errors.New("an operation hung")

// bench runs drafts one after another, in memory, and on the same nodes for as
// long as their system allows.
type bench struct {
	runner *Runner
	want   cluster.Want
	seed   int64
	// logs is the folder of the nodes' output.
	logs string
	// runs counts the drafts that were run, and software is what they ran on.
	runs     int
	software cluster.Software
	// startup is how long the last cluster took to start.
	startup time.Duration
	// haste shortens the default time-out, and ends a case at the first, so that
	// a bug that hangs a node does not take up the search. usual is about how
	// long a case takes.
	haste bool
	usual time.Duration
	// thrift is cluster.Space's. It applies only in haste.
	thrift []string

	// other is the side that failures are compared with, if there is one.
	other *bench

	space   *cluster.Workspace
	sandbox cluster.Sandbox
	cluster cluster.Cluster
	// recorder is the current run's. Nodes outlive it.
	recorder atomic.Pointer[history.Recorder]
}

// mute drops the statuses of a cluster, which would hide those of the search.
type mute struct{ cluster.Progress }

func (mute) Status(string) {}

func (b *bench) savings() []string {
	if !b.haste {
		return nil
	}
	return b.thrift
}

func (b *bench) shortTimeout() time.Duration { return max(leastTimeout, hasteFactor*b.usual) }

// compile drops the steps that are not valid, such as a commit that has lost its prepare.
func (b *bench) compile(d draft.Draft) (*job, draft.Draft, error) {
	for {
		s, err := parseTree(Source{Name: "case"}, d.Tree(), b.savings())
		if err != nil {
			return nil, d, err
		}
		j := &job{scenario: s, want: b.want}
		err = b.runner.configure(j)
		mistake, ok := errors.AsType[*tree.Error](err)
		if !ok || mistake.At.File != draft.StepsFile {
			return j, d, err
		}
		d = d.Without(func(i int, _ draft.Step) bool { return i == mistake.At.Line-1 })
	}
}

// try runs a draft for at most limit, and judges what it recorded until then.
func (b *bench) try(ctx context.Context, d draft.Draft, limit time.Duration) (t shrink.Trial, err error) {
	j, d, err := b.compile(d)
	if err != nil {
		return t, err
	}
	// The header waits for the software, which is known once the cluster is.
	var lines bytes.Buffer
	recorder, err := history.NewRecorder(&lines, history.Header{})
	if err != nil {
		return t, err
	}
	lines.Reset()
	limited, cut := context.WithCancelCause(ctx)
	defer cut(nil)
	timeout := cmp.Or(j.scenario.Timeout, j.plan.Layout().Timeout)
	if short := b.shortTimeout(); b.haste && b.usual > 0 && j.scenario.Timeout == 0 && short < timeout {
		timeout, recorder.Tap = short, func(op history.Op) {
			if op.Error == shrink.TimedOut {
				cut(errHung)
			}
		}
	}
	if err := b.ready(ctx, j, recorder); err != nil {
		return t, errors.Join(err, recorder.Close())
	}
	b.recorder.Store(recorder) // only now, or it could be told of a crash in the last case
	b.runs++
	stage, took := b.play(limited, j, timeout, limit)
	taken, _ := stage.Position()
	hung := errors.Is(context.Cause(limited), errHung)
	if !hung {
		b.usual += (took - b.usual) / 8
	}
	err = recorder.Close()
	recorded := bytes.Clone(lines.Bytes()) // without the healing, which is no part of the case
	b.heal(ctx, j, stage)
	if err != nil || ctx.Err() != nil {
		return t, cmp.Or(err, context.Cause(ctx))
	}
	return b.judge(ctx, j, shrink.Trial{Draft: d, Took: took, Taken: taken, Hung: hung}, recorded)
}

// supports returns why the bench's software cannot run a draft, if it cannot.
func (b *bench) supports(ctx context.Context, d draft.Draft) error {
	j, _, err := b.compile(d)
	if err != nil {
		return err
	}
	return b.runner.prepare(ctx, j, nil)
}

// warm starts a cluster for a draft, if a later run can inherit it.
func (b *bench) warm(ctx context.Context, d draft.Draft) error {
	j, _, err := b.compile(d)
	if err != nil {
		return err
	}
	if _, reuses := j.plan.(cluster.Heir); !reuses {
		return nil
	}
	recorder, err := history.NewRecorder(io.Discard, history.Header{})
	if err != nil {
		return err
	}
	return errors.Join(b.ready(ctx, j, recorder), recorder.Close())
}

// retry is try, and once more if an operation hung, as it may on a busy machine.
func (b *bench) retry(ctx context.Context, d draft.Draft, limit time.Duration) (shrink.Trial, error) {
	if t, err := b.try(ctx, d, limit); !t.Hung {
		return t, err
	}
	return b.try(ctx, d, limit)
}

// confirm runs a failure's case as "stalemate run" would: with no haste, and on
// new nodes, unless they are slow to start, until it has failed once. Until then
// it also goes past within, or one miss would dismiss a slow and flaky case.
func (b *bench) confirm(ctx context.Context, f shrink.Failure, times int, within time.Duration) (failed, runs int) {
	defer func(haste bool, usual time.Duration) { b.haste, b.usual = haste, usual }(b.haste, b.usual)
	b.haste = false
	renew := b.startup < quickStart
	if renew {
		defer b.close()
	}
	for began := time.Now(); runs < times && (failed == 0 || time.Since(began) < within); runs++ {
		if renew && failed == 0 {
			_ = b.close()
		}
		t, err := b.try(ctx, f.Draft, caseLimit+2*f.Took)
		if _, fails := t.Shows(f.Symptom); fails {
			failed++
		} else if err != nil {
			break
		}
	}
	return failed, runs
}

func (b *bench) play(ctx context.Context, j *job, timeout, limit time.Duration) (*script.Stage, time.Duration) {
	recorder := b.recorder.Load()
	limited, cancel := recorder.WithTimeout(ctx, limit, errors.New("the case took too long"))
	defer cancel()
	began := time.Now()
	stage := script.NewStage(limited, b.cluster, recorder, timeout, b.seed)
	err := stage.Run(limited, j.script)
	last := history.Op{Kind: history.End, Outcome: history.OK}
	if err = cmp.Or(err, stage.Finish(limited)); err != nil {
		last = history.Op{Kind: history.Abort, Outcome: history.Fail, Error: err.Error()}
	}
	recorder.Mark(last)
	return stage, time.Since(began)
}

// heal leaves a cluster that the next case can inherit, or none.
func (b *bench) heal(ctx context.Context, j *job, stage *script.Stage) {
	healing, cancel := context.WithTimeout(context.WithoutCancel(ctx), teardownTimeout)
	defer cancel()
	if _, reuses := j.plan.(cluster.Heir); !reuses || stage.Heal(healing) != nil {
		_ = b.close() // what is left, "stalemate clean" finds
	}
}

func (b *bench) judge(ctx context.Context, j *job, t shrink.Trial, lines []byte) (shrink.Trial, error) {
	header, err := json.Marshal(history.Header{
		Format: history.Format, System: j.scenario.System, Release: b.software.Release, Build: b.software.Build,
		Runtime: b.runner.Runtime.Name(), Seed: b.seed, Checks: j.scenario.checks, Nodes: b.software.Nodes,
	})
	if err != nil {
		return t, err
	}
	t.Recorded = slices.Concat(header, []byte("\n"), lines)
	if t.History, err = history.Read(bytes.NewReader(t.Recorded), "a case's history"); err != nil {
		return t, err
	}
	run, err := b.runner.Judge.history(ctx, t.History, nil, rules{})
	t.Result = run.Result
	return t, err
}

// ready gives the job a cluster: the last one's nodes if it can have them.
func (b *bench) ready(ctx context.Context, j *job, recorder *history.Recorder) error {
	if heir, ok := j.plan.(cluster.Heir); ok && b.cluster != nil {
		c, software, err := heir.Inherit(ctx, b.cluster, b.env(recorder))
		if err == nil {
			b.cluster, b.software = c, software
		}
		if err == nil || unsupported(err) {
			return err
		}
	}
	if err := errors.Join(b.close(), b.runner.prepare(ctx, j, nil)); err != nil {
		return err
	}
	if err := b.start(ctx, j, recorder); err != nil {
		return errors.Join(fmt.Errorf("the cluster did not start: %w", err), b.close())
	}
	return nil
}

func (b *bench) start(ctx context.Context, j *job, recorder *history.Recorder) (err error) {
	began := time.Now()
	if err := os.MkdirAll(b.logs, 0o777); err != nil {
		return err
	}
	if b.logs, err = filepath.Abs(b.logs); err != nil {
		return err
	}
	newWorkspace := cluster.NewWorkspace
	if len(b.savings()) > 0 {
		newWorkspace = cluster.NewMemoryWorkspace
	}
	if b.space, err = newWorkspace(); err != nil {
		return err
	}
	sandbox, err := b.runner.Runtime.Open(ctx, b.space)
	if err != nil {
		return err
	}
	b.sandbox = sandbox
	c, err := j.plan.Start(ctx, b.env(recorder))
	if err == nil {
		b.cluster, b.software, b.startup = c, j.software, time.Since(began)
	}
	return err
}

func (b *bench) env(recorder *history.Recorder) cluster.Env {
	return cluster.Env{
		Sandbox: benchSandbox{b.sandbox, b}, Dir: b.space.Dir, Logs: b.logs, Recorder: recorder, Progress: mute{b.runner.Progress},
	}
}

// close removes the cluster, if there is one.
func (b *bench) close() (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), teardownTimeout)
	defer cancel()
	if b.cluster != nil {
		err = b.cluster.Close(ctx)
	}
	if b.sandbox != nil {
		err = errors.Join(err, b.sandbox.Close(ctx))
	}
	if b.space != nil {
		err = errors.Join(err, b.space.Close())
	}
	b.cluster, b.sandbox, b.space = nil, nil, nil
	return err
}

// benchSandbox is watched, for nodes that serve many histories.
type benchSandbox struct {
	cluster.Sandbox
	bench *bench
}

func (s benchSandbox) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	spec.Log = filepath.Join(s.bench.logs, spec.Name+".log")
	spec.OnCrash = func(status string) {
		if recorder := s.bench.recorder.Load(); recorder != nil {
			recorder.Mark(history.Op{Node: spec.Name, Kind: history.Exit, Outcome: history.Fail, Error: status})
		}
	}
	return s.Sandbox.Add(ctx, spec)
}
