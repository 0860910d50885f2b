package cases

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/stalemate-dev/stalemate/workflows/internal/grammar"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// Input is the one run or scenario that shrink or export works on.
type Input struct {
	// Jobs has the scenario on each release.
	Jobs []*suite.Job
	// Kind is the finding that was asked for, as the checks spell it, or empty.
	Kind string
	// Recorded has the history of a run's folder, unless the command line has changed
	// what it would be a history of.
	Recorded Trial
}

// LoadInput reads a command's operand and --kind, and checks that its --out can be written.
func LoadInput(ctx context.Context, r *suite.Runner, operand, kind, out string) (in Input, err error) {
	if in.Kind, err = rundir.FindingKind(kind); err != nil {
		return in, err
	}
	if err := checkOutput(out); err != nil {
		return in, fmt.Errorf("--out: %w", err)
	}
	if filepath.Base(operand) == rundir.HistoryFile {
		operand = filepath.Dir(operand)
	}
	sources, err := r.Catalog.Find(operand)
	if err != nil {
		return in, err
	}
	if len(sources) > 1 {
		return in, fmt.Errorf("%s is %d scenarios; name one run, or one scenario", operand, len(sources))
	}
	input, _ := os.Stat(sources[0].Name)
	if output, err := os.Stat(out); err == nil && input != nil && os.SameFile(input, output) {
		return in, fmt.Errorf("--out %s would overwrite the scenario itself", out)
	}
	if info, _ := os.Stat(operand); info != nil && info.IsDir() && r.Releases == nil && r.Build == "" && r.Overrides == nil {
		if in.Recorded, err = recordedTrial(ctx, r, operand); err != nil {
			return in, err
		}
	}
	in.Jobs, err = r.Plan(ctx, sources)
	return in, err
}

func checkOutput(file string) error {
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder; name a file", file)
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

func recordedTrial(ctx context.Context, r *suite.Runner, dir string) (t Trial, err error) {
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

// DraftOf returns a job's scenario, with each verb and parameter in its usual spelling.
func DraftOf(j *testbed.Job) scenario.Draft {
	return grammar.New(j.Verbs(), j.Space(), nil).Resolved(j.Scenario.Draft())
}
