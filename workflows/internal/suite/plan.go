package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// Plan checks every scenario, and only then fetches anything.
func (r *Runner) Plan(ctx context.Context, sources []catalog.Source) (jobs []*Job, err error) {
	if err := r.Judge.Validate(); err != nil {
		return nil, err
	}
	if jobs, err = r.list(ctx, sources); err != nil {
		return nil, err
	}
	claimed, err := r.claimedButNotRun(jobs)
	if err != nil {
		return nil, err
	}
	var sides map[string]cluster.Want
	if r.Against != "" {
		if sides, err = r.OtherSides(r.Against, jobs); err != nil {
			return nil, err
		}
	}
	jobs = take(r.Shard, jobs)
	for _, j := range jobs {
		if j.Obstacle == nil {
			j.Obstacle = j.Prepare(ctx)
		}
	}
	if r.Build != "" {
		skipOtherSystems(jobs, r.Build)
	}
	for _, j := range jobs {
		if ctx.Err() == nil && (testbed.Mistake(j.Obstacle) || testbed.Unsupported(j.Obstacle)) && !j.skippable() {
			return nil, j.Obstacle
		}
	}
	if r.Shard.Of <= 1 && !slices.ContainsFunc(jobs, func(j *Job) bool { return !j.skippable() }) {
		return nil, fmt.Errorf("none of these scenarios can run here: %w", jobs[0].Obstacle)
	}
	if r.Against != "" {
		err = r.addOtherSides(ctx, jobs, sides)
	}
	if r.Shard.Index <= 1 {
		jobs = append(jobs, claimed...)
	}
	return jobs, err
}

// list makes a configured job of each scenario on each of its releases.
func (r *Runner) list(ctx context.Context, sources []catalog.Source) (jobs []*Job, err error) {
	parsed := make([]*Job, len(sources))
	for i, source := range sources {
		if parsed[i], err = r.Parse(source); err != nil {
			return nil, err
		}
	}
	if jobs, err = r.OnEachRelease(parsed); err != nil {
		return nil, err
	}
	for _, j := range jobs {
		if j.Obstacle = cmp.Or(j.Configure(ctx, r.Systems), j.Scenario.NeedSteps(), j.Obstacle); j.Obstacle != nil && !j.skippable() {
			return nil, j.Obstacle
		}
	}
	return jobs, nil
}

// Parse reads a scenario with its overrides, into a job that has no release yet.
func (r *Runner) Parse(source catalog.Source) (j *Job, err error) {
	if source.Entry, err = source.Entry.Against(r.Against); err != nil {
		return nil, err
	}
	j = &Job{Source: source}
	j.Scenario, err = scenario.Parse(source.Source, r.overrides(source))
	return j, err
}

// claimedButNotRun returns a job that cannot run for each named scenario that
// --fixes matches and the run leaves out. Otherwise an untested fix would pass.
func (r *Runner) claimedButNotRun(jobs []*Job) (claimed []*Job, err error) {
	listed := func(match func(name string) bool) bool {
		return slices.ContainsFunc(slices.Concat(jobs, claimed), func(j *Job) bool { return match(j.Scenario.Name) })
	}
	for _, pattern := range r.Judge.Fixes {
		matches := func(name string) bool { return scenario.NameMatches(name, pattern) }
		if !listed(matches) && !slices.ContainsFunc(r.Catalog.Names(), matches) {
			_, err := r.Catalog.Named(pattern)
			return nil, fmt.Errorf("--fixes matches nothing: %w", err)
		}
		for _, name := range r.Catalog.Names() {
			if pattern != "*" && matches(name) && !listed(func(other string) bool { return other == name }) {
				system, _, _ := strings.Cut(name, "/")
				j := &Job{Obstacle: errors.New("--fixes names it, but it is not among the scenarios of this run")}
				j.Scenario, j.Want = new(scenario.Scenario), r.Want("", r.Build)
				j.Scenario.Name, j.Scenario.System, claimed = name, system, append(claimed, j)
			}
		}
	}
	return claimed, nil
}

// overrides are a suite's, and then the command line's.
func (r *Runner) overrides(source catalog.Source) []string {
	return slices.Concat(source.Entry.Set, r.Overrides)
}

// Renew gives a job a new plan, since a plan serves one run.
func (r *Runner) Renew(ctx context.Context, j *Job) {
	if j.Obstacle = j.Configure(ctx, r.Systems); j.Obstacle == nil {
		j.Obstacle = j.Prepare(ctx)
	}
}

func (j *Job) skippable() bool { return j.Source.Optional && testbed.Unsupported(j.Obstacle) }
