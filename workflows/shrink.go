package workflows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/draft"
	"github.com/stalemate-dev/stalemate/workflows/internal/shrink"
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

// Shrinking says what to shrink.
type Shrinking struct {
	// Run is a run's folder. It may also be a scenario, which is first run until it fails.
	Run string
	// Kind, if not empty, picks the finding to keep.
	Kind string
	// File is where the smaller scenario goes.
	File string
	// For is the time budget; 0 fits it to the run.
	For time.Duration
}

// Shrink cuts a failing run down to a small scenario. An error is a mistake in
// the input, and means that nothing was started.
func (r *Runner) Shrink(ctx context.Context, what Shrinking) (result reports.Shrunk, err error) {
	began := time.Now()
	j, recorded, err := r.loadRun(ctx, &what)
	if err != nil {
		return result, err
	}
	d, err := draft.From(j.scenario.root)
	if err != nil {
		return result, err
	}
	logs, err := os.MkdirTemp("", "stalemate-logs-")
	if err != nil {
		return result, err
	}
	defer os.RemoveAll(logs)
	b := &bench{runner: r, want: j.want, logs: logs, seed: *cmp.Or(r.Seed, j.scenario.Seed, new(rand.Int64N(1_000_000_000)))}
	result = reports.Shrunk{
		Format: history.Format, System: j.scenario.System, Release: j.software.Release, Build: j.software.Build,
		Runtime: r.Runtime.Name(), Reasons: []string{},
	}
	budget := cmp.Or(what.For, max(defaultBudget, runsInBudget*j.script.Time))
	if err = j.obstacle; err == nil {
		recorded.Draft = d
		err = r.shrink(ctx, j, b, recorded, what, budget, &result)
	}
	if err = errors.Join(err, b.close()); err != nil {
		result.Reasons, result.Exit = append(result.Reasons, err.Error()), reports.ExitInconclusive
	}
	result.Runs, result.DurationNS = b.runs, int64(time.Since(began))
	return result, nil
}

// loadRun returns the run's history too, unless the command line has changed
// what it would be a history of.
func (r *Runner) loadRun(ctx context.Context, what *Shrinking) (j *job, t shrink.Trial, err error) {
	if what.Kind, err = findingKind(what.Kind); err != nil {
		return nil, t, err
	}
	if err := checkOutput(what.File); err != nil {
		return nil, t, fmt.Errorf("--out: %w", err)
	}
	if filepath.Base(what.Run) == historyFile {
		what.Run = filepath.Dir(what.Run)
	}
	sources, err := Find(what.Run)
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
		if t, err = r.recordedTrial(ctx, what.Run); err != nil {
			return nil, t, err
		}
		if _, ok := pick(t, what.Kind); !ok {
			return nil, t, fmt.Errorf("%s has no %s to shrink", what.Run, cmp.Or(what.Kind, "finding"))
		}
	}
	jobs, err := r.plan(ctx, sources)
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

func (r *Runner) recordedTrial(ctx context.Context, dir string) (t shrink.Trial, err error) {
	source, err := readSource(filepath.Join(dir, scenarioFile))
	if err != nil {
		return t, err
	}
	s, err := parse(source, nil)
	if err != nil {
		return t, err
	}
	if t.History, err = history.ReadFile(filepath.Join(dir, historyFile)); err != nil {
		return t, err
	}
	if n := t.History.Len(); n > 0 {
		t.Took = time.Duration(t.History.Row(n-1).Call - t.History.Row(0).Call)
	}
	r.Progress.Status("checking " + dir)
	run, err := r.Judge.history(ctx, t.History, s.known, rules{})
	t.Result = run.Result
	return t, err
}

// pick takes the first finding of the kind that is not known, or else the first.
func pick(t shrink.Trial, kind string) (shrink.Failure, bool) {
	failures := slices.DeleteFunc(t.Failures(), func(f shrink.Failure) bool { return kind != "" && f.Symptom.Kind != kind })
	if len(failures) == 0 {
		return shrink.Failure{}, false
	}
	return failures[max(0, slices.IndexFunc(failures, func(f shrink.Failure) bool { return !f.Finding.Known }))], true
}

func (r *Runner) shrink(ctx context.Context, j *job, b *bench, t shrink.Trial, what Shrinking, budget time.Duration, result *reports.Shrunk) (err error) {
	// The budget leaves out the first start of the cluster, which may take minutes.
	r.Progress.Status("starting the cluster")
	if err := b.warm(ctx, t.Draft); err != nil {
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
		if t, err = b.try(searching, d, caseLimit+2*j.script.Time); err != nil && searching.Err() == nil {
			return err
		}
	}
	result.FromOperations = f.History.Len()
	system, _ := spell.Find("system", j.scenario.System, r.Systems, cluster.System.Name)
	space := spaceOf(j)
	best := f
	shrinker := &shrink.Shrinker{
		Grammar: draft.NewGrammar(system, space, r.Overrides), Counts: space.Counts,
		Try: func(ctx context.Context, d draft.Draft, limit time.Duration) (shrink.Trial, error) {
			r.Progress.Status(fmt.Sprintf("shrinking a %s: %d steps and %d operations, after %d runs",
				f.Symptom.Kind, len(best.Draft.Lines()), best.History.Len(), b.runs))
			return b.try(ctx, d, limit)
		},
		Progress: func(smaller shrink.Failure) bool {
			best = smaller
			return false
		},
	}
	small, how := shrinker.Shrink(searching, f)
	if how == shrink.NeverAgain {
		return fmt.Errorf("the %s did not come back in %d runs; a longer --for gives it more", f.Symptom.Kind, b.runs)
	}
	r.Progress.Status("counting how often it reproduces")
	c := describeCase(small)
	c.File, c.Unfinished = what.File, how == shrink.Unfinished
	c.Reproduced, c.Tries = b.confirm(ctx, small, confirmations, budget/confirmShare/2)
	text := standalone(small, about(c), j.software, b.seed)
	if err := os.WriteFile(what.File, []byte(text), 0o666); err != nil {
		return err
	}
	if result.Case, result.Scenario = c, text; c.Reproduced == 0 {
		return fmt.Errorf("%s failed while shrinking, but not when it was run again", what.File)
	}
	return nil
}
