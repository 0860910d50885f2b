// Package testbed is one cluster's life, for every command: prepare, start, run
// steps, reset, close. A Job says what to run, and a Testbed runs it.
package testbed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/internal/tape"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/audit"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
)

const (
	teardownTimeout = 2 * time.Minute
	// A cluster that is slow to start keeps about this many cores busy meanwhile.
	coresPerStart = 2
	// One that takes longer than this is taken to be stuck, and holds up no other.
	longestBusyStart = time.Minute
)

// slowStarts keeps such clusters from starting at once. They would be no quicker, and would starve the nodes that are running.
var slowStarts = semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/coresPerStart)))

// Testbed holds at most one cluster. Start gives it one for a job, and Run takes
// steps on it. Then comes Reset, if the next job may have the same nodes, or Close.
type Testbed struct {
	Runtime  cluster.Runtime
	Progress cluster.Progress
	// Logs is the folder for the nodes' output.
	Logs string
	// InMemory keeps the nodes' files in memory, if there is room.
	InMemory bool
	// SharesData lets a job have nodes that keep the data of an earlier one.
	SharesData bool
	// Hurried is audit.Settings's and cluster.Env's.
	Hurried bool
	// Interactive, Tape and Playback are cluster.Env's.
	Interactive bool
	Tape        *tape.Tape
	Playback    *tape.Playback
	// Keep has Record leave the nodes for its next job, if the steps ended with no crash and every
	// fault is undone. Anew has Start replace the nodes that it could reuse.
	Keep, Anew bool
	// Coverage, unless nil, measures each cluster that runs its software.
	Coverage *Coverage
	// Tap, if set, is shown each line of the history that Record writes.
	Tap func(history.Op)

	// Cluster is nil while there is none. Startup is how long it took to start,
	// and LogsAtStart what Logs was then.
	Cluster     cluster.Cluster
	Startup     time.Duration
	LogsAtStart string
	// Reach is what the last Run reached, if it was measured.
	Reach coverage.Reach

	space    *cluster.Workspace
	sandbox  *exitWatcher
	job      *Job
	recorder *history.Recorder
	stage    *script.Stage
	// closes reports whether Record will close the cluster. Only then do the nodes' counters belong to one run.
	closes func() bool
}

// Start readies a cluster for a configured job: the last job's nodes if the
// system can reuse them, and new ones otherwise. It prepares the job if need be.
func (t *Testbed) Start(ctx context.Context, j *Job, recorder *history.Recorder) error {
	t.job, t.recorder = j, recorder
	err := cluster.ErrNotInherited
	// A cluster that is replaced passes its filters on, so that a series of jobs settles on one cluster.
	// But a job that needs none gets none, since filters cost more than a restart.
	needs := j.Script.Needs
	if t.Cluster != nil && len(needs) > 0 {
		needs = needs.Union(t.sandbox.needs)
	}
	if !t.Anew && t.reuses(j) && t.Cluster != nil && t.suits(j, needs) {
		var reused cluster.Cluster
		var software cluster.Software
		if reused, software, err = j.Plan.(cluster.Reuser).Inherit(ctx, t.Cluster, t.env()); err == nil {
			t.Cluster, j.Software = reused, software
		} else if Unsupported(err) {
			return err // the old cluster is as it was
		} else if ctx.Err() != nil && errors.Is(err, cluster.ErrNotInherited) {
			return context.Cause(ctx) // and may well suit a job that is still wanted
		}
	}
	if errors.Is(err, cluster.ErrNotInherited) {
		if err = t.Close(); err == nil && !j.prepared {
			err = j.Prepare(ctx)
		}
		if err != nil {
			return err
		}
		err = t.launch(ctx, needs)
	}
	if err == nil {
		err = t.sandbox.needs.Reset(ctx, t.Cluster, j.Plan.Layout())
	}
	if err != nil {
		return errors.Join(fmt.Errorf("the cluster did not start: %w", cmp.Or(context.Cause(ctx), err)), t.Close())
	}
	t.sandbox.recordIn(recorder)
	return nil
}

func (t *Testbed) reuses(j *Job) bool {
	return j.Reuses() || t.SharesData && j.Plan.Layout().InheritsData
}

// suits reports whether the nodes were made for all of a job's faults. Only a pod must be made for a partition.
func (t *Testbed) suits(j *Job, needs nemesis.Needs) bool {
	return maps.Equal(t.sandbox.needs, needs) && t.sandbox.coverage == t.Coverage &&
		(t.sandbox.partitions || !j.Script.Partitions || !j.Want.Abilities().CopiesFiles)
}

func (t *Testbed) launch(ctx context.Context, needs nemesis.Needs) (err error) {
	if t.job.Plan.Layout().Waits {
		if err := slowStarts.Acquire(ctx, 1); err != nil {
			return err
		}
		release := sync.OnceFunc(func() { slowStarts.Release(1) })
		defer release()
		defer time.AfterFunc(longestBusyStart, release).Stop()
	}
	began := time.Now()
	if t.Logs, err = filepath.Abs(t.Logs); err != nil {
		return err
	}
	t.LogsAtStart = t.Logs
	if err := os.MkdirAll(t.Logs, 0o777); err != nil {
		return err
	}
	newWorkspace := cluster.NewWorkspace
	if t.InMemory {
		newWorkspace = cluster.NewMemoryWorkspace
	}
	if t.space, err = newWorkspace(); err != nil {
		return err
	}
	sandbox, err := t.Runtime.Open(ctx, t.space)
	if err != nil {
		return err
	}
	t.sandbox = &exitWatcher{Sandbox: sandbox, logs: t.Logs, needs: needs, partitions: t.job.Script.Partitions}
	if err := t.sandbox.measure(t.Coverage, t.job.Software); err != nil {
		return err
	}
	c, err := t.job.Plan.Start(ctx, t.env())
	if err == nil {
		t.Cluster, t.Startup = c, time.Since(began)
		return nil
	}
	return cmp.Or(t.sandbox.failure(ctx), err)
}

func (t *Testbed) env() cluster.Env {
	return cluster.Env{
		Sandbox: t.sandbox, Dir: t.space.Dir, Logs: t.Logs, Recorder: t.recorder, Progress: t.Progress,
		// A fault may be meant for a call on a log, except in generated cases, which are those that share data.
		Hurried:     t.Hurried && (len(t.sandbox.needs) == 0 || t.SharesData),
		Interactive: t.Interactive, Variables: t.sandbox.variables(), Probe: t.sandbox.probe, Tape: t.Tape, Playback: t.Playback,
	}
}

// Run has steps act on the cluster, stops their workloads, settles their faults, and audits what they left.
func (t *Testbed) Run(ctx context.Context, timeout time.Duration, seed int64, steps func(*script.Stage) error) error {
	// An interactive run ends when its user wants it gone.
	return t.run(ctx, timeout, seed, t.job.Scenario.Audited() && !t.Interactive, steps)
}

func (t *Testbed) auditing(j *Job, timeout time.Duration, seed int64) audit.Settings {
	settings := j.auditSettings(timeout, seed)
	settings.Hurried = t.Hurried
	return settings
}

func (t *Testbed) run(ctx context.Context, timeout time.Duration, seed int64, audits bool, steps func(*script.Stage) error) error {
	t.stage = script.NewStage(ctx, t.Cluster, t.recorder, timeout, t.auditing(t.job, timeout, seed))
	t.stage.Nemesis().Tape, t.stage.Nemesis().Playback = t.Tape, t.Playback
	defer t.watchDisk()()
	stopWatching := t.watchLeaders(ctx)
	err := steps(t.stage)
	err = cmp.Or(err, t.stage.Finish(ctx))
	stopWatching()
	if keeper, ok := t.Cluster.(cluster.CounterKeeper); ok && t.closes != nil && t.closes() {
		keeper.RecordCounters(context.WithoutCancel(ctx))
	}
	if err == nil && audits {
		t.Progress.Status(t.job.Scenario.Name + ": the audit is reading the keys back")
		err = t.stage.Audit(ctx)
	}
	err = cmp.Or(err, t.sandbox.needs.RecordSideEffects(context.WithoutCancel(ctx), t.Cluster, t.job.Plan.Layout(), t.recorder))
	t.Reach = t.sandbox.reach(err == nil)
	if lost := t.sandbox.failure(ctx); lost != nil {
		return voidError{lost}
	}
	if driven, ok := t.Cluster.(cluster.Driven); ok {
		if misbehaviour := driven.SettleDrivers(ctx); misbehaviour != nil {
			return voidError{misbehaviour}
		}
	}
	return err
}

// voidError says why nothing that a run recorded is evidence.
type voidError struct{ error }

// End writes a history's last line: that it took all its steps, or why not.
func End(recorder *history.Recorder, failure error) {
	last := history.Op{Kind: history.End, Outcome: history.OK}
	if failure != nil {
		last = history.Op{Kind: history.Abort, Outcome: history.Fail, Error: failure.Error()}
	}
	if _, void := errors.AsType[voidError](failure); void {
		last.Kind = history.Void
	}
	recorder.Mark(last)
}

// Reset undoes the last run's faults, so that the next job can reuse the nodes.
// It closes a cluster that cannot be reused.
func (t *Testbed) Reset() {
	ctx, cancel := context.WithTimeout(context.Background(), teardownTimeout)
	defer cancel()
	if !t.reuses(t.job) || t.Cluster == nil || t.stage != nil && t.stage.Heal(ctx) != nil {
		_ = t.Close() // "stalemate clean" finds what is left
	}
}

// Close removes every trace of the cluster, if there is one.
func (t *Testbed) Close() (err error) {
	within := func(closer func(context.Context) error) {
		ctx, cancel := context.WithTimeout(context.Background(), teardownTimeout)
		defer cancel()
		err = errors.Join(err, closer(ctx))
	}
	if t.Cluster != nil {
		within(t.Cluster.Close)
	}
	if t.sandbox != nil {
		within(t.sandbox.Close)
		err = errors.Join(err, t.sandbox.closeProbe())
	}
	if t.space != nil {
		err = errors.Join(err, t.space.Close())
	}
	t.Cluster, t.sandbox, t.space = nil, nil, nil
	return err
}

// Record starts a cluster, runs steps and closes it, with the history in a file. It fails only
// if the history cannot be written: what goes wrong with the cluster is in the history.
func (t *Testbed) Record(ctx context.Context, j *Job, file string, header history.Header, steps Steps) (o Outcome, err error) {
	out, err := os.Create(file)
	if err != nil {
		return o, err
	}
	defer out.Close()
	header.NoAudit = header.NoAudit || t.Interactive
	header.Started = time.Now().UTC() // when its clock reads 0, so that logs can be lined up with it
	recorder, err := history.NewRecorder(out, header)
	if err != nil {
		return o, err
	}
	var inspector Inspector
	var crashed atomic.Bool
	var firstFailure atomic.Int64
	recorder.Tap = func(op history.Op) {
		if op.Kind == history.Exit {
			crashed.Store(true)
		}
		if op.Return != nil && op.Outcome != history.OK {
			firstFailure.CompareAndSwap(0, op.Call)
		}
		inspector.Tap(op)
		if t.Tap != nil {
			t.Tap(op)
		}
	}
	reuses := t.reuses(j)
	t.closes = func() bool { return !t.Keep || !reuses || crashed.Load() }
	t.Progress.Status(j.Scenario.Name + ": starting the cluster")
	if o.Failure = t.Start(ctx, j, recorder); o.Failure == nil {
		o.Failure = t.Run(ctx, j.Timeout(), header.Seed, func(stage *script.Stage) error { return steps(stage, recorder) })
		t.saveHangs(ctx, &inspector)
		if from := firstFailure.Load(); from > 0 {
			t.searchLogs(from)
		}
	}
	if o.Failure != nil || t.closes() || t.stage.Nemesis().Watch()() {
		o.Leftovers = t.Close()
	}
	End(recorder, o.Failure)
	return o, errors.Join(recorder.Close(), out.Close())
}

// Steps acts on a cluster that Record has started.
type Steps func(*script.Stage, *history.Recorder) error

// Outcome is what went wrong in a recorded run, and in cleaning up after it.
type Outcome struct{ Failure, Leftovers error }
