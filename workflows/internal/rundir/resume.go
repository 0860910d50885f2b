package rundir

import (
	"context"
	"os"
	"path/filepath"

	"github.com/stalemate-dev/stalemate/reports"
)

// Resumable returns the results of one job that a folder of runs already has. It removes the job's
// runs that were cut short or had no verdict, since the new ones take their place. A run that saw
// something is always kept, so that running again cannot wash it out.
func Resumable(ctx context.Context, out, job string) (runs []reports.Run, err error) {
	entries, err := os.ReadDir(out)
	if err != nil {
		return nil, err
	}
	for _, e := range entries {
		dir := filepath.Join(out, e.Name())
		if rules, _ := readRules(dir, reports.Run{}); !e.IsDir() || rules.Job != job {
			continue
		}
		run := Judge{}.folderOrReason(ctx, dir)
		if run.Exit != reports.ExitInconclusive || run.Differences != nil || run.Missing != nil {
			runs = append(runs, run)
		} else if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		} else if err := os.RemoveAll(dir); err != nil {
			return nil, err
		}
	}
	return runs, nil
}
