package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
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
	Seed     *int64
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
			j.obstacle = r.prepare(ctx, j, r.configure(j))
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
	if err := r.checkFixes(jobs); err != nil {
		return nil, err
	}
	jobs = r.Shard.take(jobs)
	for _, j := range jobs {
		j.obstacle = r.prepare(ctx, j, j.obstacle)
	}
	if r.Build != "" {
		r.skipOtherSystems(jobs)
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
	return jobs, nil
}

// list makes a job of each scenario on each of its releases.
func (r *Runner) list(sources []Source) (jobs []*job, err error) {
	scenarios := make([]*scenario, len(sources))
	for i, source := range sources {
		if scenarios[i], err = parse(source, r.overrides(source)); err != nil {
			return nil, err
		}
	}
	asked, err := r.shareReleases(scenarios)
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

// checkFixes catches a misspelt --fixes, which would let an unfixed bug pass.
func (r *Runner) checkFixes(jobs []*job) error {
	for _, pattern := range r.Judge.Fixes {
		one := Judge{Fixes: []string{pattern}}
		if !slices.ContainsFunc(jobs, func(j *job) bool { return one.fixes(j.scenario.Name) }) && !slices.ContainsFunc(names(), one.fixes) {
			_, err := Named(pattern)
			return fmt.Errorf("--fixes matches nothing: %w", err)
		}
	}
	return nil
}

// overrides are a suite's, and then the command line's.
func (r *Runner) overrides(source Source) []string {
	return slices.Concat(source.entry.Set, r.Overrides)
}

func (r *Runner) configure(j *job) (err error) {
	j.plan, j.script, err = j.scenario.configure(r.Systems)
	return err
}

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
func (r *Runner) unrun(j *job, seed int64, why error) reports.Run {
	run := reports.Run{Exit: reports.ExitInconclusive, Result: checker.Result{
		Format: history.Format, Scenario: j.scenario.Name, System: j.scenario.System, Runtime: r.Runtime.Name(), Seed: seed,
		Release: cmp.Or(j.software.Release, j.want.Release), Build: j.want.Build,
		Verdict: checker.Inconclusive, Reasons: []string{why.Error()},
		Findings: []checker.Finding{}, Faults: []checker.Fault{}, Latency: []checker.Latency{},
	}}
	if skip, ok := errors.AsType[*cluster.UnsupportedError](why); ok {
		run.Verdict, run.Exit, run.Reason, run.Reasons = reports.Skipped, reports.ExitOK, skip.Reason, []string{skip.Reason}
	}
	j.scenario.source.entry.apply(&run)
	return run
}
