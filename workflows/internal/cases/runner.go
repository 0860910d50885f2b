// Package cases runs drafts for explore and shrink, one after another or in waves, with
// their histories in memory, and on the same nodes for as long as the system allows.
// A Runner gives a Trial of each draft, and each finding of a trial is a Failure.
package cases

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/nemesis"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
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
	// A hang must outlast hangFactor times that. RocksDB, for one, sleeps for a second after an error in a flush.
	hangFactor = 8
	// generated stands for the file in the position of a draft's line.
	generated = "a generated step"
)

// Runner runs drafts on one release or build. It is not safe for concurrent use, but see Fork.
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

	// Usual is about how long one case takes.
	Usual time.Duration
	runs  *runCount

	systems []cluster.System
	judge   rundir.Judge
	want    cluster.Want
	seed    int64
	// coverage measures a search. It never measures a confirmation, or a run under a debugger.
	coverage *testbed.Coverage
	// Cases with faults inside a call have a cluster of their own, since its filter would slow the others.
	plain, filtered testbed.Testbed
	// fresh is for the runs that need new nodes, so that the search keeps its own.
	fresh testbed.Testbed
	// waves, unless nil, has the only cluster. hostsWaves says that this is the runner in there.
	waves      *waves
	hostsWaves bool
}

// NewRunner returns a runner that keeps its nodes' output in the folder logs.
func NewRunner(r *suite.Runner, want cluster.Want, seed int64, logs string) *Runner {
	bed := testbed.Testbed{Runtime: r.Runtime, Progress: notesOnly{r.Progress}, Logs: logs}
	filtered, fresh := bed, bed
	filtered.Logs, fresh.Logs = filepath.Join(logs, "filtered"), filepath.Join(logs, "fresh")
	return &Runner{runs: new(runCount), systems: r.Systems, judge: r.Judge, want: want, seed: seed, coverage: r.Coverage, plain: bed, filtered: filtered, fresh: fresh}
}

// runCount counts the drafts that a runner and its forks have run.
type runCount struct {
	atomic.Int64
	host *runCount
}

// Runs counts the drafts that were run.
func (r *Runner) Runs() int64 { return r.runs.Load() }

// notesOnly drops the statuses of a cluster, which would hide those of the search.
type notesOnly struct{ cluster.Progress }

func (notesOnly) Status(string) {}

// Close removes the clusters of both sides.
func (r *Runner) Close() error {
	own := r
	if r.waves != nil {
		own = r.waves.owner
	}
	err := errors.Join(own.plain.Close(), own.filtered.Close(), own.fresh.Close())
	if r.Other != nil {
		err = errors.Join(err, r.Other.Close())
	}
	return err
}

// bedFor readies the cluster that suits an attempt.
func (r *Runner) bedFor(j *testbed.Job, a attempt) *testbed.Testbed {
	if a.playback != nil {
		j.Script.Needs = nil // the cut needs no agent, since it leaves an image
	} else if a.searching {
		j.Script.Needs = j.Script.Needs.Union(r.Filters)
	}
	bed := &r.plain
	if a.repeats != nil && !a.searching && r.StartsQuickly() {
		bed = &r.fresh
	} else if len(j.Script.Needs) > 0 {
		bed = &r.filtered
	}
	bed.Hurried, bed.Tape, bed.Playback = a.searching, a.tape, a.playback
	bed.SharesData, bed.InMemory = a.searching && r.SharesData, a.searching && len(r.SearchSettings) > 0
	bed.Coverage = nil
	if a.searching || r.hostsWaves { // an unmeasured run would need a new cluster
		bed.Coverage = r.coverage
	}
	return bed
}

// StartsQuickly reports whether a new cluster costs little.
func (r *Runner) StartsQuickly() bool {
	return r.waves == nil && !r.hostsWaves && max(r.plain.Startup, r.filtered.Startup, r.fresh.Startup) < quickStartup
}

// ShortTimeout is how long an operation may take during a search.
func (r *Runner) ShortTimeout() time.Duration { return max(leastTimeout, timeoutCases*r.Usual) }

// HangTimeout is how long an operation must take in order to be called a hang.
func (r *Runner) HangTimeout() time.Duration {
	return (hangFactor * r.ShortTimeout()).Round(time.Second)
}

// configure drops the steps that are not valid, such as a commit that has lost
// its prepare. The trial that it returns has the rest, and says what was dropped.
func (r *Runner) configure(ctx context.Context, d scenario.Draft, searching bool) (j *testbed.Job, t Trial, err error) {
	var settings []string
	if searching {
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
	j, _, err := r.configure(ctx, d, r.Searching)
	if err != nil {
		return err
	}
	return j.Prepare(ctx)
}

// Warm starts a cluster for a draft, if a later run can reuse it.
func (r *Runner) Warm(ctx context.Context, d scenario.Draft) error {
	j, _, err := r.configure(ctx, d, r.Searching)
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
	return errors.Join(r.bedFor(j, r.ordinary(Limit)).Start(ctx, j, recorder), recorder.Close())
}
