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

var errMachine = errors.New("the machine, not the system, failed a case")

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
	warnings  []string
	// whole ends only if the user interrupts. A comparison that is under way is finished.
	whole context.Context

	drawn, cases, failing, judged, skipped, uncompared, shrinkRuns atomic.Int64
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
	asked, err := r.shareReleases("--release", r.Releases, []*scenario{s})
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
		e.findings = newFindings(e)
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
	if j.obstacle == nil {
		if err := e.addOtherSide(ctx, system); err != nil {
			return err
		}
	}
	if err = e.useSpace(system, e.space); err != nil || j.other == nil || j.obstacle != nil || e.bothCanRun(ctx) {
		return err
	}
	// What is promised may depend on the release, and only the other's cases may suit both.
	if err = e.useSpace(system, spaceOf(j.other)); err == nil && !e.bothCanRun(ctx) && ctx.Err() == nil {
		err = errors.New("no generated case can run on both sides")
	}
	return err
}

// addOtherSide readies what failures are compared with: --against, or else the
// release of --known-as if it can be had.
func (e *exploration) addOtherSide(ctx context.Context, system cluster.System) error {
	r, j := e.runner, e.job
	against := r.Against
	if against == "" && j.software.Release == "" {
		against = r.Judge.KnownAs
	}
	if against == "" {
		return nil
	}
	sides, err := r.otherSides(against, []*scenario{j.scenario})
	want, named := sides[j.scenario.System]
	if err != nil || !named {
		return cmp.Or(err, fmt.Errorf("--against names no release of %s", j.scenario.System))
	}
	other := &job{scenario: j.scenario, want: want}
	if other.plan, err = system.Configure(func(settings any) error { return j.scenario.decode(j.scenario.Cluster, settings) }); err == nil {
		err = r.prepare(ctx, other, nil)
	}
	_, mistake := errors.AsType[*cluster.InputError](err)
	switch {
	case err == nil:
		j.other = other
	case r.Against == "":
		e.warnings = append(e.warnings, fmt.Sprintf(`%s cannot be run here, so "known" is a guess from the shape of a case: %v`, against, err))
		r.Progress.Note(e.warnings[0])
	case ctx.Err() == nil && (mistake || unsupported(err)):
		return fmt.Errorf("--against: %w", err)
	default:
		j.obstacle = fmt.Errorf("the other side: %w", err)
	}
	return nil
}

// against names the other side, if there is one.
func (e *exploration) against() string {
	if e.job.other == nil {
		return ""
	}
	return cmp.Or(e.job.other.software.Release, e.job.other.software.Build)
}

// bothCanRun tries a sample of the cases.
func (e *exploration) bothCanRun(ctx context.Context) bool {
	b := e.newBench(0)
	for n := range int64(maxSkips) {
		if d := e.generator.Case(e.seed, n+1, nil); b.supports(ctx, d) == nil && b.other.supports(ctx, d) == nil {
			return true
		}
	}
	return false
}

func (e *exploration) useSpace(system cluster.System, space cluster.Space) (err error) {
	e.space, e.grammar = space, draft.NewGrammar(system, space, e.runner.Overrides)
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
	e.began, e.whole = time.Now(), ctx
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

func (e *exploration) newBench(worker int) *bench {
	thrift := slices.DeleteFunc(slices.Clone(e.space.Thrift), func(setting string) bool {
		path, _, _ := strings.Cut(setting, "=")
		return e.grammar.Pins(path)
	})
	logs := filepath.Join(e.findings.dir, logsFolder, strconv.Itoa(worker))
	b := &bench{runner: e.runner, want: e.job.want, seed: e.seed, haste: true, thrift: thrift, logs: logs}
	if other := e.job.other; other != nil {
		b.other = &bench{runner: e.runner, want: other.want, seed: e.seed, haste: true, thrift: thrift, logs: logs + "-against"}
	}
	return b
}

// try runs a case that both sides support, on the side under test.
func (e *exploration) try(ctx context.Context, b *bench, d draft.Draft) (shrink.Trial, error) {
	if b.other != nil {
		if err := b.other.supports(ctx, d); err != nil {
			return shrink.Trial{}, err
		}
	}
	t, err := b.try(ctx, d, caseLimit)
	if t.Result.MachineTrouble != "" {
		return t, fmt.Errorf("%w: %s", errMachine, t.Result.MachineTrouble)
	}
	if err != nil || b.other == nil || t.Result.Verdict != checker.Violated {
		return t, err
	}
	if t, err = b.tryOtherSide(e.whole, t); err != nil || t.Result.Findings == nil {
		e.uncompared.Add(1)
	}
	return t, err
}

// work runs cases on one bench until the search is over, or it cannot go on.
func (e *exploration) work(ctx context.Context, worker int) (err error) {
	b := e.newBench(worker)
	defer func() {
		if err = errors.Join(err, b.close()); b.other != nil {
			err = errors.Join(err, b.other.close())
		}
	}()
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
		t, err := e.try(ctx, b, e.generator.Case(e.seed, n, e.findings.triggers()))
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
			if obstacles++; obstacles == maxObstacles || mistake || errors.Is(err, errMachine) {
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
		Against: e.against(), Uncompared: e.uncompared.Load(), Command: e.command(), Reasons: []string{}, Warnings: e.warnings,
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
	changed := func(g reports.Group) bool { return g.Change != reports.ChangeSame }
	switch {
	case x.Against == "" && len(x.Unconfirmed) > 0:
		x.Reasons = append(x.Reasons, "some cases failed once, and did not fail again")
	case slices.ContainsFunc(x.Unconfirmed, changed):
		x.Reasons = append(x.Reasons, "some cases failed only on the side under test, but not beyond chance")
	case e.findings.provenWorse.Load() > 0 && !slices.ContainsFunc(x.Groups, changed):
		x.Reasons = append(x.Reasons, "some cases failed only on the side under test, and there was no time to shrink them")
	case 2*x.Uncompared > x.Failing:
		x.Reasons = append(x.Reasons, "the other side did not get through most of the cases that failed")
	}
	x.Conclude(r.Judge.Strict)
	return x
}

func (e *exploration) command() string {
	words := []string{"stalemate", "explore", e.job.scenario.System, "--seed", strconv.FormatInt(e.seed, 10), "--release", e.job.software.Release}
	if build := e.job.software.Build; build != "" {
		words = append(words[:len(words)-2], "--build", build)
	}
	if e.job.other != nil {
		words = append(words, "--against", e.against())
	}
	for _, override := range e.runner.Overrides {
		words = append(words, "--set", override)
	}
	cases := max(1, e.cases.Load()+e.skipped.Load())
	return shellquote.Join(append(words, "--cases", strconv.FormatInt(cases, 10), "--runtime", e.runner.Runtime.Name())...)
}
