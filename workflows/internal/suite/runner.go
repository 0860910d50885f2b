// Package suite runs a list of scenarios: it gives each its releases, takes a
// shard of them, runs each in a folder of its own, and compares two sides. Its
// Runner holds the settings that every command shares.
package suite

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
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
	// Vary has such as "cluster.secondaries=[1, 3]". Each scenario runs with every combination,
	// in turns. Unless Repeat is set, one under load runs until its figures are settled.
	Vary  []string
	Shard rundir.Shard
	// Index, if set, is called before the first run. It writes the index to which the runs' pages
	// link, and reports whether there is one for that many runs.
	Index func(runs int) bool
	// Resume takes the results that Out already has in place of running their scenarios again. It needs Index.
	Resume bool
	// Part is the share of a search's cases to run. All the parts need the same Seed.
	Part     rundir.Shard
	Judge    rundir.Judge
	Catalog  catalog.Catalog
	Progress cluster.Progress
	// RunSweep runs a job whose suite entry asks for a sweep. It is a field since sweeps use this package.
	RunSweep func(context.Context, *Runner, *Job) (reports.Run, error)
	// Coverage, unless nil, measures the runs of its software. A search or a gate sets it.
	Coverage *testbed.Coverage

	// kept is a batch's, and nil outside one.
	kept *keptClusters
	// earlier has the results that Resume has yet to take.
	earlier *earlierRuns
	indexed bool
	// floor is nil unless a round's sides are taking turns in slices.
	floor *floor
}

// Job is one scenario on one release.
type Job struct {
	testbed.Job
	Source  catalog.Source
	Variant scenario.Variant
	// operand is the place of Source among those of the run, from 1.
	operand int
	// Untimed says that nobody asked for its timings, so they get no rounds of their own.
	Untimed bool
	// inRounds says that runVariants repeats it until its timings are settled.
	inRounds bool
	// startsAnew says that its next run takes over no cluster.
	startsAnew bool
	// Obstacle is why it cannot run: a skip, or a fetch that failed.
	Obstacle error
	// Other is the same job on the side that it is compared with. If there is
	// none though one was asked for, OneSided says why.
	Other    *Job
	OneSided string
}

// On returns a new job of the same scenario, on other software.
func (j *Job) On(want cluster.Want) *Job {
	return &Job{Job: testbed.Job{Scenario: j.Scenario, Want: want}, Source: j.Source, Variant: j.Variant, operand: j.operand}
}

// Want returns a release or build in the runner's runtime.
func (r *Runner) Want(release, build string) cluster.Want {
	want := cluster.Want{Release: release, Build: build, Image: r.Image, Progress: r.Progress}
	if r.Coverage != nil {
		want.Gated, want.Unchanged = true, r.Coverage.Difference().Unchanged
	}
	return want.On(r.Runtime)
}

// SeedFor returns the command line's seed, or the scenario's, or a random one.
func (r *Runner) SeedFor(s *scenario.Scenario) int64 { return r.seedOr(s, randomSeed()) }

func (r *Runner) seedOr(s *scenario.Scenario, random int64) int64 {
	return *cmp.Or(r.Seed, s.Seed, &random)
}

// CoverageTotals returns how much of the measured code has run, or nil if that is not known.
func (r *Runner) CoverageTotals() *reports.Coverage {
	if r.Coverage == nil {
		return nil
	}
	if totals := r.Coverage.Totals(); totals.Blocks > 0 {
		return new(reports.Coverage(totals))
	}
	return nil
}

// Begin makes the folder for runs, and removes what dead runs left.
func (r *Runner) Begin(ctx context.Context) error {
	if err := os.MkdirAll(r.Out, 0o777); err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	// What cannot be removed is no reason to stop this run.
	if removed, _ := testbed.Clean(ctx, r.Runtime); len(removed) > 0 {
		r.Progress.Note(fmt.Sprintf("removed %d things that dead runs left", len(removed)))
	}
	return nil
}

// Run runs each scenario on each release, and hands over each result as it
// comes. An error is a mistake in the input, and means that nothing was started.
func (r *Runner) Run(ctx context.Context, sources []catalog.Source, each func(reports.Run)) error {
	jobs, err := r.Plan(ctx, sources)
	if err == nil {
		err = checkRoom(jobs)
	}
	if err == nil {
		err = r.Begin(ctx)
	}
	if err != nil {
		return err
	}
	r.earlier = &earlierRuns{byJob: map[string][]reports.Run{}}
	r.indexed = r.Index != nil && r.Index(len(jobs)*max(1, r.Repeat))
	r.runBatches(ctx, r.bySource(jobs), each)
	return nil
}

// checkRoom refuses a soak that would run all night, and then be too large to judge.
func checkRoom(jobs []*Job) error {
	for _, j := range jobs {
		if j.Obstacle != nil {
			continue
		}
		if err := j.Script.Size.CheckRoom(); err != nil {
			return fmt.Errorf("%s: %w", j.Scenario.Source.Name, err)
		}
	}
	return nil
}
