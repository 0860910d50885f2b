// Package explore searches for bugs that nobody scripted. Workers run generated
// cases, on two sides if there is a comparison, and hand each to package triage,
// which keeps one group for each bug.
package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/pace"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/corpus"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
	"github.com/stalemate-dev/stalemate/workflows/internal/triage"
)

const (
	// A case waits on its nodes often enough to leave a core half idle.
	jobsPerCore    = 2
	maxDefaultJobs = 16
	gcPercent      = 800
	// A worker gives up after this many cases in a row that it could not run.
	maxObstacles = 4
	maxSkips     = 200
	// leastGrace is how long a shrink that is under way may outlast the search.
	leastGrace = 15 * time.Second
)

var (
	errMachine  = errors.New("the machine, not the system, failed a case")
	errOneSided = errors.New("a case that the other side can run does not start on this one")
)

// Search bounds an exploration. It ends at whichever of For and Cases comes
// first; 0 is no bound.
type Search struct {
	System string
	For    time.Duration
	Cases  int64
	// Jobs is how many clusters run at once; 0 lets the system choose.
	Jobs int
	// Corpus, if not empty, is a folder of the cases that reached new code. The search runs them first, and adds its own.
	Corpus string
	// FailFast ends the search once a group fails it.
	FailFast bool
}

// Validate rejects a search that could not begin. It makes the corpus's folder.
func (s Search) Validate() error {
	_, err := corpus.Open(s.Corpus)
	return err
}

// exploration is one search of one release.
type exploration struct {
	Search
	runner  *suite.Runner
	job     *suite.Job
	seed    int64
	space   cluster.Space
	grammar grammar.Grammar
	source  Source
	pool    pool
	began   time.Time
	dir     string
	// exhaustive says that each case is the only one of its sort, so no failure may be left unshrunk.
	exhaustive bool
	triage     *triage.Triage
	verbs      *verbCounts
	// block is how many cases in a row a worker takes.
	block int64
	// waves is nil unless the cases run in waves.
	waves *waveSource

	warningsMu sync.Mutex
	warnings   []string
	// whole ends only if the user interrupts. A comparison that is under way is finished.
	whole context.Context
	// firstDropped says why the first step that was left out of a case was not valid.
	firstDropped atomic.Pointer[error]

	drawn, ran, runs, operations, failing, judged, skipped, uncompared, dropped atomic.Int64
}

func newExploration(r *suite.Runner, j *suite.Job, search Search, seed int64) *exploration {
	return &exploration{Search: search, runner: r, job: j, seed: seed, verbs: newVerbCounts(nil)}
}

// warn says something at once, and again in the report.
func (e *exploration) warn(text string) {
	e.warningsMu.Lock()
	defer e.warningsMu.Unlock()
	e.warnings = append(e.warnings, text)
	e.runner.Progress.Note(text)
}

func (e *exploration) warned() []string {
	e.warningsMu.Lock()
	defer e.warningsMu.Unlock()
	return slices.Clone(e.warnings)
}

// Run runs generated cases on each release, and hands over what it found on
// each. An error is a mistake in the input, and means that nothing was started.
func Run(ctx context.Context, r *suite.Runner, search Search, each func(reports.Exploration)) error {
	all, err := plan(ctx, r, search)
	if err == nil {
		err = r.Begin(ctx)
	}
	for i := 0; err == nil && i < len(all) && (i == 0 || ctx.Err() == nil); i++ {
		each(all[i].measured(ctx))
	}
	return err
}

// Jobs prepares a search, and returns its job on each release.
func Jobs(ctx context.Context, r *suite.Runner, search Search) (jobs []*suite.Job, err error) {
	all, err := plan(ctx, r, search)
	for _, e := range all {
		jobs = append(jobs, e.job)
	}
	return jobs, err
}

func plan(ctx context.Context, r *suite.Runner, search Search) (all []*exploration, err error) {
	system, err := scenario.FindSystem(search.System, r.Systems)
	if err = cmp.Or(err, r.Judge.Validate(), search.Validate()); err != nil {
		return nil, err
	}
	empty := new(suite.Job)
	if empty.Scenario, err = scenario.NewDraft(search.System).Scenario("explore "+system.Name(), r.Overrides); err != nil {
		return nil, err
	}
	if err := empty.Scenario.LoadSystem(); err != nil {
		return nil, err
	}
	if empty.Scenario.Steps != nil || !strings.EqualFold(empty.Scenario.System, system.Name()) {
		return nil, errors.New("--set cannot give the steps or the system of an exploration")
	}
	jobs, err := r.OnEachRelease(ctx, []*suite.Job{empty})
	if err != nil {
		return nil, err
	}
	seed := r.SeedFor(empty.Scenario)
	for _, j := range jobs {
		e := newExploration(r, j, search, seed)
		if err := cmp.Or(j.Obstacle, e.prepare(ctx)); err != nil {
			return nil, err
		}
		all = append(all, e)
	}
	return all, nil
}

// prepare leaves a fetch that failed as the job's obstacle.
func (e *exploration) prepare(ctx context.Context) (err error) {
	j := e.job
	if err := j.Configure(ctx, e.runner.Systems); err != nil {
		return err
	}
	if j.Space().Themes == nil {
		return fmt.Errorf("%s declares nothing to explore", j.Scenario.System)
	}
	if j.Obstacle = j.Prepare(ctx); j.Obstacle == nil {
		err = e.addOtherSide(ctx)
	} else if ctx.Err() == nil && (testbed.Mistake(j.Obstacle) || testbed.Unsupported(j.Obstacle)) {
		err = j.Obstacle
	}
	space := j.Space()
	if j.Other != nil {
		keepSharedTunings(space, j.Other.Space())
	}
	if err = cmp.Or(err, e.generateFrom(space)); err != nil || j.Other == nil || e.bothCanRun(ctx) {
		return err
	}
	// What is promised may depend on the release, and only the other's cases may suit both.
	if err = e.generateFrom(j.Other.Space()); err == nil && !e.bothCanRun(ctx) && ctx.Err() == nil {
		err = errors.New("no generated case can run on both sides")
	}
	return err
}

func (e *exploration) useSpace(space cluster.Space) {
	e.space, e.grammar = space, grammar.New(e.job.Verbs(), space, e.runner.Overrides)
	e.block = max(1, space.Streak)
}

func (e *exploration) generateFrom(space cluster.Space) error {
	other := e.job.Other
	if e.runner.Against == "" { // the release of --known-as is not one that the user would restart on
		other = nil
	}
	space.Themes = offerOtherSide(space.Themes, other)
	e.useSpace(space)
	generator, err := generate.New(scenario.NewDraft(e.job.Scenario.SystemField()).Root, space, e.grammar, e.runner.Overrides)
	e.source = &generated{exploration: e, generator: generator}
	return err
}

// measured runs a search whose cases are steered by the code that they reach, where that can be measured.
func (e *exploration) measured(ctx context.Context) reports.Exploration {
	if e.runner.Coverage != nil || e.job.Obstacle != nil {
		return e.run(ctx)
	}
	m, err := e.job.OpenCoverage(ctx, nil)
	if err == nil {
		defer m.Release()
		e.runner = new(*e.runner)
		e.runner.Coverage = m
	} else if e.Corpus != "" || e.job.Software.Library != "" {
		e.warn("the search keeps no corpus, and does not know what code it reaches, since " + err.Error())
	}
	return e.run(ctx)
}

func (e *exploration) run(ctx context.Context) reports.Exploration {
	e.began, e.whole = time.Now(), ctx
	err := e.job.Obstacle
	if err == nil {
		e.dir, err = rundir.New(e.runner.Out, e.job.Scenario.Name, e.job.Software.Release)
	}
	e.triage = triage.New(ctx, triage.Search{
		Runner: e.runner, Job: e.job, Seed: e.seed, Space: e.space, Grammar: e.grammar, Dir: e.dir, Began: e.began, Length: e.For,
		Exhaustive: e.exhaustive, NewSide: e.newSide, Warn: e.warn,
	})
	if err != nil {
		return e.report(err)
	}
	e.runner.Progress.Note(fmt.Sprintf("exploring %s %s with seed %d; findings go in %s",
		e.job.Scenario.System, e.job.Tested(), e.seed, filepath.Join(e.dir, triage.FindingsFolder)))

	// The heap is small and each case makes much garbage.
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))

	// A case that is under way at the end is finished, and so is a shrink, within reason.
	working, stop := context.WithCancel(ctx)
	defer stop()
	if e.For > 0 {
		defer time.AfterFunc(e.For+max(leastGrace, e.For/10), stop).Stop()
	}
	first := e.newRunner(0)
	if err := e.source.Start(ctx, first); err != nil {
		return e.finish(err, first.Close())
	}
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for pace.Sleep(working, suite.StatusInterval) == nil {
			x := e.report(nil)
			e.runner.Progress.Status(x.Status())
			e.triage.Failed.Store(x.Exit == reports.ExitViolated)
		}
	})
	obstacles := e.runWorkers(working, first)
	stop()
	watcher.Wait()
	if !e.exhaustive {
		obstacles = append(obstacles, e.space.Incomplete)
	}
	return e.finish(append(obstacles, e.triage.Close())...)
}

func (e *exploration) finish(obstacles ...error) reports.Exploration {
	report := e.report(obstacles...)
	report.Coverage = e.runner.CoverageTotals()
	if err := saveReport(report); err != nil {
		report.Reasons, report.Exit = append(report.Reasons, err.Error()), reports.Worse(report.Exit, reports.ExitInconclusive)
	}
	return report
}
