package suite

import (
	"os"
	"path/filepath"

	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// jobSoftware is what two jobs must share to share a cluster. Their system decides the rest.
type jobSoftware struct{ system, release, build string }

func softwareOf(j *Job) jobSoftware {
	return jobSoftware{j.System.Name(), j.Want.Release, j.Want.Build}
}

// testbedFor returns a new testbed, or for an entry with "reuse:" the one that the last such run had.
func (r *Runner) testbedFor(j *Job, dir string) *testbed.Testbed {
	bed := r.Testbed(dir)
	if !j.Source.Entry.Reuse {
		return bed
	}
	if kept := r.kept[softwareOf(j)]; kept != nil {
		kept.Logs = bed.Logs
		return kept
	}
	if r.kept == nil {
		r.kept = map[jobSoftware]*testbed.Testbed{}
	}
	bed.Keep, r.kept[softwareOf(j)] = true, bed
	return bed
}

// closeKept closes the clusters that the next job, if any, cannot reuse. They would disturb its timings.
func (r *Runner) closeKept(next *Job) {
	if next != nil && next.Obstacle != nil {
		return
	}
	for software, bed := range r.kept {
		if next != nil && next.Source.Entry.Reuse && (software == softwareOf(next) || next.Other != nil && software == softwareOf(next.Other)) {
			continue
		}
		if err := bed.Close(); err != nil {
			r.Progress.Note("cleaning up: " + err.Error())
		}
		delete(r.kept, software)
	}
}

// linkLogs leads from a run on reused nodes to their logs, which are in the run that started them.
func linkLogs(bed *testbed.Testbed, dir string) error {
	dir, err := filepath.Abs(dir)
	own := filepath.Join(dir, rundir.LogsFolder)
	if err != nil || bed.LogsAtStart == "" || bed.LogsAtStart == own {
		return err
	}
	target, err := filepath.Rel(dir, bed.LogsAtStart)
	if err != nil {
		return err
	}
	return os.Symlink(target, own)
}
