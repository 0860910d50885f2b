package export

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/internal/ownfile"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

// tries is how often a scenario that should fail is run on a release to see it do so.
const tries = 5

// Request says what to export.
type Request struct {
	// Run is a run's folder, or a scenario.
	Run string
	// Kind, if not empty, picks the finding.
	Kind string
	// File is where the program goes. The default is "bug", with the language's extension.
	File string
}

// Run runs a scenario on each release, and exports it from the first on which it fails. An
// error is a mistake in the input, and means that nothing was started.
func Run(ctx context.Context, r *suite.Runner, what Request) (report reports.BugReport, err error) {
	in, err := cases.LoadInput(ctx, r, what.Run, what.Kind, cmp.Or(what.File, "bug"))
	if err != nil {
		return report, err
	}
	first := in.Jobs[0]
	if err := obstacle(&first.Job, first.Scenario.Draft()); err != nil {
		return report, fmt.Errorf("%s cannot be exported: %w; %s shrink may find plainer steps", what.Run, err, buildinfo.Program)
	}
	if recorded, failed := in.Recorded.Pick(in.Kind); failed {
		in.Kind = recorded.Symptom.Kind
	}
	report = reports.BugReport{
		Format: history.Format, Stalemate: buildinfo.Version(), System: first.Scenario.System, Runtime: r.Runtime.Name(), Reasons: []string{},
	}
	if err := write(ctx, r, in, what.File, &report); err != nil {
		report.Reasons, report.Exit = append(report.Reasons, err.Error()), reports.ExitInconclusive
	}
	return report, nil
}

func write(ctx context.Context, r *suite.Runner, in cases.Input, file string, report *reports.BugReport) error {
	logs, err := os.MkdirTemp("", "stalemate-logs-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(logs)
	var chosen cases.Failure
	var chosenRunner *cases.Runner
	var affected, unaffected []string
	for _, j := range in.Jobs {
		runner := cases.NewRunner(r, j.Want, r.SeedFor(j.Scenario), logs)
		r.Progress.Status("running on " + j.Tested())
		f, err := runOn(ctx, runner, j, in.Kind)
		if err = errors.Join(err, runner.Close()); err != nil {
			return err
		}
		release := j.Tested()
		if f.Finding.Kind == "" {
			unaffected = append(unaffected, release)
		} else {
			affected, in.Kind = append(affected, release), f.Symptom.Kind
		}
		if chosen.Job == nil || chosen.Finding.Kind == "" && f.Finding.Kind != "" {
			chosen, chosenRunner = f, runner
		}
	}
	if affected == nil && in.Kind != "" {
		return fmt.Errorf("no %s showed in %d runs", in.Kind, tries)
	}
	report.Case = chosen.Case()
	report.Scenario = chosen.Standalone(cmp.Or(chosen.Finding.Message, in.Jobs[0].Scenario.About), chosen.Job.Software, r.SeedFor(in.Jobs[0].Scenario))
	u := &report.Upstream
	*u = Describe(ctx, r.Judge, chosen, chosenRunner.Stacks(ctx, chosen))
	if err := chosenRunner.Close(); err != nil {
		return err
	}
	u.Affected, u.Unaffected = affected, unaffected
	if u.NotExported != "" {
		return errors.New("no program was written: " + u.NotExported)
	}
	if at := slices.IndexFunc(in.Jobs[0].Scenario.Known, func(k scenario.Known) bool { return k.Matches(chosen.Finding) }); at >= 0 {
		u.KnownIn = in.Jobs[0].Scenario.Known[at].Releases
	}
	u.Program = cmp.Or(file, ownfile.Pick("bug"+u.Extension))
	return rundir.WriteIn(u.Program, ownfile.Seal(u.Program, []byte(u.Source)))
}

// runOn returns the failure of a job's scenario, or with no finding a trial that held. A
// stored history cannot stand in for the run, since it lacks the steps' parameters.
func runOn(ctx context.Context, runner *cases.Runner, j *suite.Job, kind string) (f cases.Failure, err error) {
	if j.Obstacle != nil {
		return f, j.Obstacle
	}
	for try := 1; ; try++ {
		t, err := runner.Try(ctx, cases.DraftOf(&j.Job), cases.Limit+2*j.Script.Time)
		if err != nil {
			return f, err
		}
		if f, failed := t.Pick(kind); failed {
			return f, nil
		} else if len(t.Result.Reasons) > 0 {
			return f, fmt.Errorf("the run on %s was inconclusive: %s", j.Tested(), t.Result.Reasons[0])
		} else if kind == "" || try == tries {
			return cases.Failure{Trial: t}, nil
		}
	}
}
