package shrink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

const (
	// confirmShare is the part of the budget that is kept for counting how often
	// the result reproduces.
	confirmShare = 5
	// firstTries is how often a scenario is run to see it fail at all.
	firstTries = 20
	// runsInBudget is how many runs as long as the first the default budget allows.
	runsInBudget  = 8
	defaultBudget = 50 * time.Second
)

// Request says what to shrink.
type Request struct {
	// Run is a run's folder. It may also be a scenario, which is first run until it fails.
	Run string
	// Kind, if not empty, picks the finding to keep.
	Kind string
	// File is where the smaller scenario goes.
	File string
	// For is the time budget; 0 fits it to the run.
	For time.Duration
}

// Run cuts a failing run down to a small scenario. An error is a mistake in
// the input, and means that nothing was started.
func Run(ctx context.Context, r *suite.Runner, what Request) (result reports.Shrunk, err error) {
	began := time.Now()
	j, recorded, err := loadRun(ctx, r, &what)
	if err != nil {
		return result, err
	}
	logs, err := os.MkdirTemp("", "stalemate-logs-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(logs)
	seed := r.SeedFor(j.Scenario)
	runner := cases.NewRunner(r, j.Want, seed, logs)
	result = reports.Shrunk{
		Format: history.Format, Stalemate: buildinfo.Version(), System: j.Scenario.System, Release: j.Software.Release, Build: j.Software.Build,
		Runtime: r.Runtime.Name(), Reasons: []string{},
	}
	what.For = cmp.Or(what.For, max(defaultBudget, runsInBudget*j.Script.Time))
	if err = j.Obstacle; err == nil {
		err = (&command{what, r, j, runner, seed}).shrink(ctx, recorded, &result)
	}
	if err = errors.Join(err, runner.Close()); err != nil {
		result.Reasons, result.Exit = append(result.Reasons, err.Error()), reports.ExitInconclusive
	}
	result.Runs, result.DurationNS = runner.Runs, int64(time.Since(began))
	return result, nil
}

// loadRun returns the run's history too, unless the command line has changed
// what it would be a history of.
func loadRun(ctx context.Context, r *suite.Runner, what *Request) (j *suite.Job, t cases.Trial, err error) {
	if what.Kind, err = rundir.FindingKind(what.Kind); err != nil {
		return nil, t, err
	}
	if err := checkOutput(what.File); err != nil {
		return nil, t, fmt.Errorf("--out: %w", err)
	}
	if filepath.Base(what.Run) == rundir.HistoryFile {
		what.Run = filepath.Dir(what.Run)
	}
	sources, err := r.Catalog.Find(what.Run)
	if err != nil {
		return nil, t, err
	}
	if len(sources) > 1 || len(r.Releases) > 1 {
		return nil, t, errors.New("shrink takes one run, or one scenario on one release")
	}
	input, _ := os.Stat(sources[0].Name)
	if output, err := os.Stat(what.File); err == nil && input != nil && os.SameFile(input, output) {
		return nil, t, fmt.Errorf("--out %s would overwrite the scenario that is being shrunk", what.File)
	}
	if info, _ := os.Stat(what.Run); info != nil && info.IsDir() && r.Releases == nil && r.Build == "" && r.Overrides == nil {
		if t, err = recordedTrial(ctx, r, what.Run); err != nil {
			return nil, t, err
		}
		if _, ok := pick(t, what.Kind); !ok {
			return nil, t, fmt.Errorf("%s has no %s to shrink", what.Run, cmp.Or(what.Kind, "finding"))
		}
	}
	jobs, err := r.Plan(ctx, sources)
	if err != nil {
		return nil, t, err
	}
	return jobs[0], t, nil
}

func checkOutput(file string) error {
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file, such as bug.yaml", file)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	probe, err := os.CreateTemp(filepath.Dir(file), ".stalemate-")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

func recordedTrial(ctx context.Context, r *suite.Runner, dir string) (t cases.Trial, err error) {
	r.Progress.Status("checking " + dir)
	run, h, err := r.Judge.Side(ctx, dir, rundir.Rules{})
	if t.Result, t.History = run.Result, h; err != nil {
		return t, err
	}
	if n := t.History.Len(); n > 0 {
		t.Took = time.Duration(t.History.Row(n-1).Call - t.History.Row(0).Call)
	}
	return t, nil
}

// pick takes the first finding of the kind that is not known, or else the first.
func pick(t cases.Trial, kind string) (cases.Failure, bool) {
	failures := slices.DeleteFunc(t.Failures(), func(f cases.Failure) bool { return kind != "" && f.Symptom.Kind != kind })
	if len(failures) == 0 {
		return cases.Failure{}, false
	}
	return failures[max(0, slices.IndexFunc(failures, func(f cases.Failure) bool { return !f.Finding.Known }))], true
}

// command is one call of Run.
type command struct {
	Request
	runner *suite.Runner
	job    *suite.Job
	cases  *cases.Runner
	seed   int64
}

// shrink starts from a recorded trial if that has the finding, and else runs the scenario until it does.
func (c *command) shrink(ctx context.Context, t cases.Trial, result *reports.Shrunk) (err error) {
	r, j, what, budget := c.runner, c.job, c.Request, c.For
	rules := grammar.New(j.Verbs(), j.Space(), r.Overrides)
	t.Draft = rules.Resolved(j.Scenario.Draft())
	// The budget leaves out the first start of the cluster, which may take minutes.
	r.Progress.Status("starting the cluster")
	if err := c.cases.Warm(ctx, t.Draft); err != nil {
		return err
	}
	searching, cancel := context.WithTimeout(ctx, budget-budget/confirmShare)
	defer cancel()
	f, found := pick(t, what.Kind)
	for d, tries := t.Draft, 0; !found; f, found = pick(t, what.Kind) {
		if tries++; tries > firstTries || searching.Err() != nil {
			return fmt.Errorf("%s showed no %s in %d runs", what.Run, cmp.Or(what.Kind, "finding"), tries-1)
		}
		r.Progress.Status(fmt.Sprintf("running %s until it fails: run %d", what.Run, tries))
		if t, err = c.cases.Try(searching, d, cases.Limit+2*j.Script.Time); err != nil && searching.Err() == nil {
			return err
		}
	}
	result.FromOperations = f.History.Len()
	best := f
	shrinker := &Shrinker{
		Grammar: rules, Counts: j.Space().Counts,
		Try: func(ctx context.Context, d scenario.Draft, limit time.Duration) (cases.Trial, error) {
			r.Progress.Status(fmt.Sprintf("shrinking a %s: %d steps and %d operations, after %d runs",
				f.Symptom.Kind, len(best.Draft.Lines()), best.History.Len(), c.cases.Runs))
			return c.cases.Try(ctx, d, limit)
		},
		Progress: func(smaller cases.Failure) bool {
			best = smaller
			return false
		},
	}
	small, how := shrinker.Shrink(searching, f)
	if how == NeverAgain {
		return fmt.Errorf("the %s did not come back in %d runs; a longer --for gives it more", f.Symptom.Kind, c.cases.Runs)
	}
	r.Progress.Status("counting how often it reproduces")
	shrunk := small.Case()
	shrunk.File, shrunk.Unfinished = what.File, how == Unfinished
	shrunk.Reproduced, shrunk.Tries = c.cases.Confirm(ctx, small, budget/confirmShare/2)
	text := small.Standalone(cases.About(shrunk), j.Software, c.seed)
	if err := os.WriteFile(what.File, []byte(text), 0o666); err != nil {
		return err
	}
	if result.Case, result.Scenario = shrunk, text; shrunk.Reproduced == 0 {
		return fmt.Errorf("%s failed while shrinking, but not when it was run again", what.File)
	}
	return nil
}
