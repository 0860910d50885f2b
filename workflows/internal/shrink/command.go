package shrink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/internal/ownfile"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/export"
	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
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
	if len(r.Releases) > 1 {
		return result, errors.New("shrink takes one release")
	}
	in, err := cases.LoadInput(ctx, r, what.Run, what.Kind, what.File)
	if err != nil {
		return result, err
	}
	j, recorded := in.Jobs[0], in.Recorded
	what.Kind = in.Kind
	if _, failed := recorded.Pick(what.Kind); recorded.History != nil && !failed {
		return result, fmt.Errorf("%s has no %s to shrink", what.Run, cmp.Or(what.Kind, "finding"))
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
	result.Runs, result.DurationNS = int(runner.Runs()), int64(time.Since(began))
	return result, nil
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
	t.Draft = cases.DraftOf(&j.Job)
	// The budget leaves out the first start of the cluster, which may take minutes.
	r.Progress.Status("starting the cluster")
	if err := c.cases.Warm(ctx, t.Draft); err != nil {
		return err
	}
	searching, cancel := context.WithTimeout(ctx, budget-budget/confirmShare)
	defer cancel()
	f, found := t.Pick(what.Kind)
	for d, tries := t.Draft, 0; !found; f, found = t.Pick(what.Kind) {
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
				f.Symptom.Kind, len(best.Draft.Lines()), best.History.Len(), c.cases.Runs()))
			return c.cases.Try(ctx, d, limit)
		},
		Progress: func(smaller cases.Failure) bool {
			best = smaller
			return false
		},
	}
	small, how := shrinker.Shrink(searching, f)
	if how == NeverAgain {
		return fmt.Errorf("the %s did not come back in %d runs; a longer --for gives it more", f.Symptom.Kind, c.cases.Runs())
	}
	r.Progress.Status("counting how often it reproduces")
	shrunk := small.Case()
	shrunk.File, shrunk.Unfinished = what.File, how == Unfinished
	var again cases.Failure
	again, shrunk.Reproduced, shrunk.Tries = c.cases.Confirm(ctx, small, budget/confirmShare/2)
	text := small.Standalone(cases.About(shrunk), j.Software, c.seed)
	if err := os.WriteFile(what.File, ownfile.Seal(what.File, []byte(text)), 0o666); err != nil {
		return err
	}
	if result.Case, result.Scenario = shrunk, text; shrunk.Reproduced == 0 {
		return fmt.Errorf("%s failed while shrinking, but not when it was run again", what.File)
	}
	result.Upstream = export.Describe(ctx, r.Judge, again, c.cases.Stacks(ctx, again))
	report := result.BugReport()
	err = export.Beside(&report)
	result.Upstream = report.Upstream
	return err
}
