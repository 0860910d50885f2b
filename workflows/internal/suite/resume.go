package suite

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"sync"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

// fingerprint is equal for jobs that differ at most in a seed that nobody chose. A build or
// another file that has changed since makes another job.
func (r *Runner) fingerprint(j *Job) string {
	e, sum := j.Source.Entry, sha256.New()
	fmt.Fprintln(sum, j.Scenario.Name, j.Scenario.Draft().Tree().YAML(), r.seedOr(j.Scenario, -1), r.Command(j, 0), e.Name, e.Question, e.Sweep, e.Finds)
	for _, file := range append(j.RequiredFiles().Files, j.Want.Build, r.Against) {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(sum, file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return fmt.Sprintf("%.12x", sum.Sum(nil))
}

// earlierRuns has results by their fingerprints.
type earlierRuns struct {
	sync.Mutex
	byJob map[string][]reports.Run
}

// takeEarlier returns a result of the job that the folder had before this run began, each one once.
func (r *Runner) takeEarlier(ctx context.Context, job string) (run reports.Run, found bool, err error) {
	r.earlier.Lock()
	defer r.earlier.Unlock()
	runs, looked := r.earlier.byJob[job]
	if !looked {
		runs, err = rundir.Resumable(ctx, r.Out, job)
	}
	r.earlier.byJob[job] = runs[min(1, len(runs)):]
	if len(runs) == 0 {
		return run, false, err
	}
	return runs[0], true, nil
}
