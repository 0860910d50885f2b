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
		if j.Obstacle == nil && (r.Build != "" || r.Against != "") {
			j.Obstacle = j.checkSoftwareRuns()
		}
	}
	if r.Build != "" {
		skipOtherSystems(jobs, r.Build)
	}
	for _, j := range jobs {
		if ctx.Err() == nil && (testbed.Mistake(j.Obstacle) || testbed.Unsupported(j.Obstacle)) && !j.skippable() {
			return nil, j.Variant.Blame(j.Obstacle)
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

// list makes a configured job of each variant of each scenario, on each of its releases.
func (r *Runner) list(ctx context.Context, sources []catalog.Source) (jobs []*Job, err error) {
	variants, err := r.variants()
	if err != nil {
		return nil, err
	}
	var parsed []*Job
	for i, source := range sources {
		for _, variant := range variants {
			j, err := r.parseVariant(source, variant)
			if err != nil {
				return nil, variant.Blame(err)
			}
			j.operand = i + 1
			if !r.lacksSystemOf(j) {
				parsed = append(parsed, j)
			}
		}
	}
	if len(parsed) == 0 && len(sources) > 0 {
		return nil, errors.New("this program has the system of none of these scenarios")
	}
	if jobs, err = r.OnEachRelease(ctx, parsed); err != nil {
		return nil, err
	}
	for _, j := range jobs {
		if j.Obstacle = cmp.Or(j.Configure(ctx, r.Systems), j.Scenario.NeedSteps(), j.Obstacle); j.Obstacle != nil && !j.skippable() {
			return nil, j.Variant.Blame(j.Obstacle)
		}
	}
	return jobs, nil
}

// lacksSystemOf reports whether a pattern or a suite has matched a named scenario of a system
// that the program does not list. So a new system in the catalog breaks no such program.
func (r *Runner) lacksSystemOf(j *Job) bool {
	system, _, _ := strings.Cut(j.Source.Name, "/")
	return j.Source.Optional && j.Source.Dir == "" && system == j.Scenario.System &&
		!slices.ContainsFunc(r.Systems, func(s cluster.System) bool { return strings.EqualFold(s.Name(), system) })
}

// variants reads --vary, and refuses the flags that would undo it.
func (r *Runner) variants() ([]scenario.Variant, error) {
	all, err := scenario.Variants(r.Vary)
	switch {
	case err != nil:
		return nil, err
	case len(r.Vary) > 0 && r.Shard.Of > 1:
		return nil, errors.New("--vary takes no --shard, since variants are compared on one machine")
	case (all[0].Sets("release") || all[0].Sets("build")) && (r.Releases != nil || r.Build != ""):
		return nil, errors.New("--release or --build would replace the software that --vary names; give one of them")
	case all[0].Sets("seed") && r.Seed != nil:
		return nil, errors.New("--seed would replace the seeds that --vary names; give one of them")
	}
	return all, nil
}

// Parse reads a scenario with its overrides, into a job that has no release yet.
func (r *Runner) Parse(source catalog.Source) (*Job, error) {
	return r.parseVariant(source, scenario.Variant{})
}

func (r *Runner) parseVariant(source catalog.Source, variant scenario.Variant) (j *Job, err error) {
	if source.Entry, err = source.Entry.Against(r.Against); err != nil {
		return nil, err
	}
	j = &Job{Source: source, Variant: variant}
	j.Scenario, err = scenario.Parse(source.Source, r.overrides(j))
	return j, err
}

// OfSystem returns a configured job that has no steps, for a command that takes a system's name or file.
func (r *Runner) OfSystem(ctx context.Context, command, nameOrFile string) (*Job, error) {
	system, err := scenario.FindSystem(nameOrFile, r.Systems)
	if err != nil {
		return nil, err
	}
	if len(r.Releases) > 1 {
		return nil, errors.New(command + " takes one release")
	}
	j := new(Job)
	if j.Scenario, err = scenario.NewDraft(nameOrFile).Scenario(command+"-"+system.Name(), r.Overrides); err != nil {
		return nil, err
	}
	jobs, err := r.OnEachRelease(ctx, []*Job{j})
	if err != nil {
		return nil, err
	}
	return jobs[0], cmp.Or(jobs[0].Obstacle, jobs[0].Configure(ctx, r.Systems))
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

// overrides are a suite's, then the command line's, and then the variant's.
func (r *Runner) overrides(j *Job) []string {
	return slices.Concat(j.Source.Entry.Set, r.Overrides, j.Variant.Overrides)
}

// Renew gives a job a new plan, since a plan serves one run.
func (r *Runner) Renew(ctx context.Context, j *Job) {
	if j.Obstacle = j.Configure(ctx, r.Systems); j.Obstacle == nil {
		j.Obstacle = j.Prepare(ctx)
	}
}

func (j *Job) skippable() bool { return j.Source.Optional && testbed.Unsupported(j.Obstacle) }
