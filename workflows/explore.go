package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kballard/go-shellquote"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/draft"
	"github.com/stalemate-dev/stalemate/workflows/internal/generate"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
)

const (
	// A case waits on its nodes often enough to leave a core half idle.
	jobsPerCore    = 2
	maxDefaultJobs = 16
	gcPercent      = 800
	caseLimit      = 10 * time.Minute
	// A worker gives up after this many cases in a row that it could not run.
	maxObstacles = 4
	maxSkips     = 200
	// leastGrace is how long a shrink that is under way may outlast the search.
	leastGrace = 5 * time.Second
)

// Search bounds an exploration. It ends at whichever of For and Cases comes
// first; 0 is no bound.
type Search struct {
	System string
	For    time.Duration
	Cases  int64
	// Jobs is how many clusters run at once; 0 lets the system choose.
	Jobs int
}

// exploration is one search of one release.
type exploration struct {
	Search
	runner    *Runner
	job       *job
	seed      int64
	space     cluster.Space
	grammar   draft.Grammar
	generator *generate.Generator
	findings  *findings
	began     time.Time

	drawn, cases, failing, judged, skipped, shrinkRuns atomic.Int64
}

// Explore runs generated cases on each release, and hands over what it found on
// each. An error is a mistake in the input, and means that nothing was started.
func (r *Runner) Explore(ctx context.Context, search Search, each func(reports.Exploration)) error {
	system, err := spell.Find("system", search.System, r.Systems, cluster.System.Name)
	if err != nil {
		return err
	}
	if err := r.Judge.Validate(); err != nil {
		return err
	}
	base := &tree.Node{Kind: tree.Map}
	base.Put("system", tree.Text(system.Name()))
	s, err := parseTree(Source{Name: "explore " + system.Name()}, base, r.Overrides)
	if err != nil {
		return err
	}
	if s.Steps != nil || s.System != system.Name() {
		return errors.New("--set cannot give the steps or the system of an exploration")
	}
	asked, err := r.shareReleases([]*scenario{s})
	if err != nil {
		return err
	}
	wants, err := r.wants(s, ofSystem(asked, s.System))
	if err != nil {
		return err
	}
	var all []*exploration
	seed := *cmp.Or(r.Seed, s.Seed, new(rand.Int64N(1_000_000_000)))
	for _, want := range wants {
		e := &exploration{Search: search, runner: r, job: &job{scenario: s, want: want}, seed: seed}
		if err := e.prepare(ctx, system); err != nil {
			return err
		}
		all = append(all, e)
	}
	if err := os.MkdirAll(r.Out, 0o777); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	_, _ = Clean(ctx, r.Runtime) // what dead runs left is no reason to stop this one
	for _, e := range all {
		if each(e.run(ctx)); ctx.Err() != nil {
			break
		}
	}
	return nil //nolint:nilerr // an interruption is in the report, and no mistake in the input
}

// prepare leaves a fetch that failed as the job's obstacle.
func (e *exploration) prepare(ctx context.Context, system cluster.System) (err error) {
	j, s := e.job, e.job.scenario
	if j.plan, err = system.Configure(func(settings any) error { return s.decode(s.Cluster, settings) }); err != nil {
		return s.locate(err)
	}
	if e.space = spaceOf(j); e.space.Themes == nil {
		return fmt.Errorf("%s declares nothing to explore", system.Name())
	}
	j.obstacle = e.runner.prepare(ctx, j, nil)
	if _, mistake := errors.AsType[*cluster.InputError](j.obstacle); ctx.Err() == nil && (mistake || unsupported(j.obstacle)) {
		return j.obstacle
	}
	e.grammar = draft.NewGrammar(system, e.space, e.runner.Overrides)
	base := &tree.Node{Kind: tree.Map}
	base.Put("system", tree.Text(system.Name()))
	e.generator, err = generate.New(base, e.space, e.grammar, e.runner.Overrides)
	e.Jobs = cmp.Or(e.Jobs, e.space.Jobs, min(jobsPerCore*runtime.GOMAXPROCS(0), maxDefaultJobs))
	return err
}

func spaceOf(j *job) cluster.Space {
	if explorable, ok := j.plan.(cluster.Explorable); ok {
		return explorable.Space(j.want)
	}
	return cluster.Space{}
}

func (e *exploration) run(ctx context.Context) reports.Exploration {
	e.began, e.findings = time.Now(), newFindings(e)
	err := e.job.obstacle
	if err == nil {
		e.findings.dir, err = newFolder(e.runner.Out, e.job, e.began)
	}
	if err != nil {
		return e.report(err)
	}
	e.runner.Progress.Note(fmt.Sprintf("exploring %s %s with seed %d; findings go in %s",
		e.job.scenario.System, cmp.Or(e.job.software.Release, e.job.software.Build), e.seed, filepath.Join(e.findings.dir, findingsFolder)))

	// The heap is small and each case makes much garbage.
	defer debug.SetGCPercent(debug.SetGCPercent(gcPercent))

	// A case that is under way at the end is finished, and so is a shrink, within reason.
	working, stop := context.WithCancel(ctx)
	defer stop()
	if e.For > 0 {
		defer time.AfterFunc(e.For+max(leastGrace, e.For/10), stop).Stop()
	}
	var workers, watcher sync.WaitGroup
	watcher.Go(func() {
		for pace.Sleep(working, statusInterval) == nil {
			e.runner.Progress.Status(e.report(nil).Status())
		}
	})
	obstacles := make([]error, e.Jobs)
	for i := range e.Jobs {
		workers.Go(func() { obstacles[i] = e.work(working, i) })
	}
	workers.Wait()
	stop()
	watcher.Wait()

	report := e.report(obstacles...)
	if err := e.findings.saveReport(report); err != nil {
		report.Reasons, report.Exit = append(report.Reasons, err.Error()), reports.Worse(report.Exit, reports.ExitInconclusive)
	}
	return report
}

// work runs cases on one bench until the search is over, or it cannot go on.
func (e *exploration) work(ctx context.Context, worker int) (err error) {
	b := &bench{runner: e.runner, want: e.job.want, seed: e.seed, haste: true, logs: filepath.Join(e.findings.dir, logsFolder, strconv.Itoa(worker))}
	b.thrift = slices.DeleteFunc(slices.Clone(e.space.Thrift), func(setting string) bool {
		path, _, _ := strings.Cut(setting, "=")
		return e.grammar.Pins(path)
	})
	defer func() { err = errors.Join(err, b.close()) }()
	var n int64
	streak := max(1, e.space.Streak)
	for obstacles, skips := 0, 0; e.For == 0 || time.Since(e.began) < e.For; {
		if n%streak == 0 {
			n = e.drawn.Add(streak) - streak
		}
		n++
		if e.Cases > 0 && n > e.Cases {
			break
		}
		t, err := b.try(ctx, e.generator.Case(e.seed, n, e.findings.triggers()), caseLimit)
		switch {
		case ctx.Err() != nil:
			return nil
		case unsupported(err):
			if e.skipped.Add(1); skips == maxSkips {
				return err
			}
			skips++
		case err != nil:
			_, mistake := errors.AsType[*cluster.InputError](err)
			if obstacles++; obstacles == maxObstacles || mistake {
				return err
			}
			e.skipped.Add(1)
		default:
			obstacles, skips = 0, 0
			if err := e.count(ctx, b, t); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *exploration) count(ctx context.Context, b *bench, t shrink.Trial) error {
	e.cases.Add(1)
	if slices.ContainsFunc(t.Result.Checks, func(c checker.CheckResult) bool { return !c.Always && c.Verdict != checker.Inconclusive }) {
		e.judged.Add(1)
	}
	if t.Result.Verdict != checker.Violated {
		return nil
	}
	e.failing.Add(1)
	before := b.runs
	defer func() { e.shrinkRuns.Add(int64(b.runs - before)) }()
	return e.findings.triage(ctx, b, t.Failures())
}

func (e *exploration) report(obstacles ...error) reports.Exploration {
	r, software := e.runner, e.job.software
	x := reports.Exploration{
		Format: history.Format, System: e.job.scenario.System, Release: cmp.Or(software.Release, e.job.want.Release), Build: software.Build,
		Runtime: r.Runtime.Name(), Seed: e.seed, Dir: e.findings.dir, Jobs: e.Jobs, DurationNS: int64(time.Since(e.began)),
		Cases: e.cases.Load(), Judged: e.judged.Load(), Failing: e.failing.Load(), Skipped: e.skipped.Load(), ShrinkRuns: e.shrinkRuns.Load(),
		Command: e.command(), Reasons: []string{},
	}
	x.Groups, x.Unconfirmed, x.Unshrunk = e.findings.list()
	for _, err := range obstacles {
		if err != nil && !slices.Contains(x.Reasons, err.Error()) {
			x.Reasons = append(x.Reasons, err.Error())
		}
	}
	if x.Judged == 0 && len(x.Reasons) == 0 {
		x.Reasons = append(x.Reasons, "no case gave the checks anything to judge")
	}
	if len(x.Unconfirmed) > 0 {
		x.Reasons = append(x.Reasons, "some cases failed once, and did not fail again")
	}
	x.Conclude(r.Judge.Strict)
	return x
}

func (e *exploration) command() string {
	words := []string{"stalemate", "explore", e.job.scenario.System, "--seed", strconv.FormatInt(e.seed, 10), "--release", e.job.software.Release}
	if build := e.job.software.Build; build != "" {
		words = append(words[:len(words)-2], "--build", build)
	}
	for _, override := range e.runner.Overrides {
		words = append(words, "--set", override)
	}
	cases := max(1, e.cases.Load()+e.skipped.Load())
	return shellquote.Join(append(words, "--cases", strconv.FormatInt(cases, 10), "--runtime", e.runner.Runtime.Name())...)
}
