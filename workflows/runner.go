package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
)

// Runner runs scenarios. Its fields are the flags of "stalemate run".
type Runner struct {
	Systems []cluster.System
	Runtime cluster.Runtime
	// Image is the one that Runtime was given, if any.
	Image string
	// Out is the folder that run folders go in.
	Out string
	// Releases and Build, if set, replace the scenario's own.
	Releases []string
	Build    string
	// Against, if set, is a release or the path of a build. Each scenario also
	// runs on that, and is judged by the difference.
	Against string
	Seed    *int64
	// Repeat runs each scenario that many times, with seeds that count up.
	Repeat int
	// Overrides are such as "cluster.secondaries=3".
	Overrides []string
	Shard     Shard
	Judge     Judge
	Progress  cluster.Progress
}

// job is one scenario on one release.
type job struct {
	scenario *scenario
	want     cluster.Want
	plan     cluster.Plan
	script   *script.Script
	software cluster.Software
	// obstacle is why it cannot run: a skip, or a fetch that failed.
	obstacle error
	// other is the same job on the side that it is compared with. If there is
	// none though one was asked for, oneSided says why.
	other    *job
	oneSided string
}

// Run runs each scenario on each release, and hands over each result as it
// comes. An error is a mistake in the input, and means that nothing was started.
func (r *Runner) Run(ctx context.Context, sources []Source, each func(reports.Run)) error {
	jobs, err := r.plan(ctx, sources)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(r.Out, 0o777); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	// What dead runs left is no reason to stop this one.
	if removed, _ := Clean(ctx, r.Runtime); len(removed) > 0 {
		r.Progress.Note(fmt.Sprintf("removed %d things that dead runs left", len(removed)))
	}
	for _, j := range jobs {
		r.repeat(ctx, j, each)
	}
	return nil
}

// repeat runs a job as often as was asked, until it meets an obstacle or ctx ends.
func (r *Runner) repeat(ctx context.Context, j *job, each func(reports.Run)) {
	seed := *cmp.Or(r.Seed, j.scenario.Seed, new(rand.Int64N(1_000_000_000)))
	for i := range int64(max(1, r.Repeat, j.scenario.source.entry.Repeat)) {
		if ctx.Err() != nil {
			return
		}
		if i > 0 {
			r.renew(ctx, j)
		}
		if each(r.execute(ctx, j, seed+i)); j.obstacle != nil {
			return
		}
	}
}

// plan checks every scenario, and only then fetches anything.
func (r *Runner) plan(ctx context.Context, sources []Source) (jobs []*job, err error) {
	if err := r.Judge.Validate(); err != nil {
		return nil, err
	}
	if jobs, err = r.list(sources); err != nil {
		return nil, err
	}
	claimed, err := r.claimedButNotRun(jobs)
	if err != nil {
		return nil, err
	}
	var sides map[string]cluster.Want
	if r.Against != "" {
		var scenarios []*scenario
		for _, j := range jobs {
			scenarios = append(scenarios, j.scenario)
		}
		if sides, err = r.otherSides(r.Against, scenarios); err != nil {
			return nil, err
		}
	}
	jobs = r.Shard.take(jobs)
	for _, j := range jobs {
		j.obstacle = r.prepare(ctx, j, j.obstacle)
	}
	if r.Build != "" {
		skipOtherSystems(jobs, r.Build)
	}
	for _, j := range jobs {
		_, mistake := errors.AsType[*cluster.InputError](j.obstacle)
		if ctx.Err() == nil && (mistake || unsupported(j.obstacle)) && !j.skippable() {
			return nil, j.obstacle
		}
	}
	if r.Shard.Of <= 1 && !slices.ContainsFunc(jobs, func(j *job) bool { return !j.skippable() }) {
		return nil, fmt.Errorf("none of these scenarios can run here: %w", jobs[0].obstacle)
	}
	if r.Against != "" {
		err = r.addOtherSides(ctx, jobs, sides)
	}
	if r.Shard.Index <= 1 {
		jobs = append(jobs, claimed...)
	}
	return jobs, err
}

// list makes a job of each scenario on each of its releases.
func (r *Runner) list(sources []Source) (jobs []*job, err error) {
	scenarios := make([]*scenario, len(sources))
	for i, source := range sources {
		if scenarios[i], err = parse(source, r.overrides(source)); err != nil {
			return nil, err
		}
	}
	asked, err := r.shareReleases("--release", r.Releases, scenarios)
	if err != nil {
		return nil, err
	}
	for _, s := range scenarios {
		wants, skip := r.wants(s, ofSystem(asked, s.System))
		for _, want := range wants {
			j := &job{scenario: s, want: want}
			if j.obstacle = cmp.Or(r.configure(j), skip); j.obstacle != nil && !j.skippable() {
				return nil, j.obstacle
			}
			jobs = append(jobs, j)
		}
	}
	return jobs, nil
}

// claimedButNotRun returns a job that cannot run for each named scenario that
// --fixes matches and the run leaves out. Otherwise an untested fix would pass.
func (r *Runner) claimedButNotRun(jobs []*job) (claimed []*job, err error) {
	listed := func(match func(name string) bool) bool {
		return slices.ContainsFunc(slices.Concat(jobs, claimed), func(j *job) bool { return match(j.scenario.Name) })
	}
	for _, pattern := range r.Judge.Fixes {
		matches := func(name string) bool { return matchesAny(name, pattern) }
		if !listed(matches) && !slices.ContainsFunc(names(), matches) {
			_, err := Named(pattern)
			return nil, fmt.Errorf("--fixes matches nothing: %w", err)
		}
		for _, name := range names() {
			if pattern != "*" && matches(name) && !listed(func(other string) bool { return other == name }) {
				system, _, _ := strings.Cut(name, "/")
				claimed = append(claimed, &job{
					scenario: &scenario{Name: name, System: system}, want: cluster.Want{Build: r.Build},
					obstacle: errors.New("--fixes names it, but it is not among the scenarios of this run"),
				})
			}
		}
	}
	return claimed, nil
}

// overrides are a suite's, and then the command line's.
func (r *Runner) overrides(source Source) []string {
	return slices.Concat(source.entry.Set, r.Overrides)
}

func (r *Runner) configure(j *job) (err error) {
	j.plan, j.script, err = j.scenario.configure(r.Systems)
	return err
}

// renew gives a job a new plan, since a plan serves one run.
func (r *Runner) renew(ctx context.Context, j *job) { j.obstacle = r.prepare(ctx, j, r.configure(j)) }

// prepare fetches the job's software, unless configuring it failed.
func (r *Runner) prepare(ctx context.Context, j *job, configured error) (err error) {
	if configured != nil {
		return configured
	}
	j.software, err = j.plan.Prepare(ctx, j.want)
	if input, ok := errors.AsType[*cluster.InputError](err); err != nil && (!ok || input.Setting == nil) {
		return fmt.Errorf("%s: %w", j.scenario.source.Name, err)
	}
	return j.scenario.locate(err)
}

func unsupported(err error) bool {
	_, ok := errors.AsType[*cluster.UnsupportedError](err)
	return ok
}

func (j *job) skippable() bool { return j.scenario.source.swept && unsupported(j.obstacle) }

// unrun is the result of a job that has no history.
func (r *Runner) unrun(j *job, seed int64, why error, rules rules) reports.Run {
	run := inconclusive(j.scenario.Name, why.Error())
	run.System, run.Runtime, run.Seed = j.scenario.System, r.Runtime.Name(), seed
	run.Release, run.Build = cmp.Or(j.software.Release, j.want.Release), j.want.Build
	if skip, ok := errors.AsType[*cluster.UnsupportedError](why); ok {
		run.Verdict, run.Exit, run.Reason, run.Reasons = reports.Skipped, reports.ExitOK, skip.Reason, []string{skip.Reason}
	}
	rules.apply(&run)
	return run
}
