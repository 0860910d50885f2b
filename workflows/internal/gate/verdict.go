package gate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

const (
	defaultMinReach = 0.5
)

// finish completes the report, decides, and saves it.
func (g *gate) finish(ctx context.Context) reports.Gate {
	x := &g.report
	x.DurationNS, x.Promises = int64(time.Since(g.began)), promiseTable(g.underFault)
	x.Coverage = g.runner.CoverageTotals()
	if x.Builds == reports.BuildsEqual || x.Builds == reports.BuildsDiffer {
		var err error
		if x.Changed, err = listChanges(g.runner.Coverage, x.Index().Exit() == reports.ExitViolated); err != nil {
			g.doubt("the changed functions", err.Error())
		}
	}
	if ctx.Err() != nil {
		g.doubt("the gate", "It was interrupted.")
	}
	decide(x, g.MinReach)
	if err := g.save(true); err != nil {
		g.doubt("the gate", "Its reports were not saved: "+err.Error())
		x.Exit = x.Index().Exit()
	}
	return *x
}

// decide gives a gate its exit status, which is the worst of its runs'. It first adds a run for each
// reason not to pass that is no run's own, so that every report of the folder shows that too.
func decide(x *reports.Gate, minReach *float64) {
	if x.Cases == 0 && x.Index().Exit() == reports.ExitOK {
		x.Runs = append(x.Runs, rundir.Inconclusive("the gate", "It had nothing to run. Name some scenarios with --scenarios."))
	}
	if doubt := doubtOfReach(*x, minReach); doubt != "" && x.Index().Exit() != reports.ExitViolated {
		x.Runs = append(x.Runs, rundir.Inconclusive("the changed functions", doubt))
	}
	x.Exit = x.Index().Exit()
}

// doubtOfReach says why too little of the patch is known to have run, or returns "".
func doubtOfReach(x reports.Gate, minReach *float64) string {
	least := defaultMinReach
	if minReach != nil {
		least = *minReach
	}
	if x.Changed == nil && minReach != nil && least > 0 {
		return "--min-reach cannot be met, since it is not known which functions changed."
	}
	counted := x.Counted()
	ran := len(slices.DeleteFunc(x.Counted(), func(f reports.ChangedFunction) bool { return !f.Reached }))
	if len(counted) > 0 && float64(ran)/float64(len(counted)) < least {
		return fmt.Sprintf("Only %d of %d ran, and %.4g%% must. Give the gate more time or a scenario that reaches them.", ran, len(counted), 100*least)
	}
	return ""
}

// save writes the reports, and a manifest from which "stalemate report" comes to the same exit status.
func (g *gate) save(finished bool) error {
	x := g.report
	manifest := rundir.Manifest{Suite: x.Index().Title, Finished: finished}
	manifest.Unrun = slices.DeleteFunc(slices.Clone(x.Runs), func(run reports.Run) bool { return run.Dir != "" })
	x.Runs = slices.Concat(x.Runs, manifest.Gaps())
	x.Exit = x.Index().Exit()
	data, err := json.MarshalIndent(x, "", "  ")
	if err == nil {
		_, err = rundir.WriteIndex(x.Dir, x.Index())
	}
	if err != nil {
		return fmt.Errorf("--out: %w", err)
	}
	return errors.Join(manifest.Save(x.Dir), rundir.WriteIn(filepath.Join(x.Dir, rundir.GateFile), append(data, '\n')))
}
