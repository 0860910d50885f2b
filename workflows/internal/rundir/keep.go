package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	keptSuffix = ".kept"
	keptLayout = "20060102-150405.000000"
	keptFor    = 30 * 24 * time.Hour
)

// Keep adds the runs' results, without their histories, to a folder that serves
// as a later baseline. It drops those that it kept there 30 days before the newest.
func (a *Archive) Keep(dir string) error {
	var newest time.Time
	for _, run := range a.Runs {
		if run.Started.IsZero() {
			continue
		}
		if run.Started.After(newest) {
			newest = run.Started
		}
		name := fmt.Sprintf("%s-%.80s%s", run.Started.UTC().Format(keptLayout), SafeName(run.Scenario), keptSuffix)
		run.Dir, run.FaultLatency, run.Staleness = filepath.Join(dir, name), nil, nil
		if err := os.MkdirAll(run.Dir, 0o777); err != nil {
			return fmt.Errorf("--keep: %w", err)
		}
		if err := SaveResult(run); err != nil {
			return err
		}
	}
	entries, _ := os.ReadDir(dir)
	var failed error
	for _, e := range entries {
		name := e.Name()
		started, err := time.Parse(keptLayout, name[:min(len(name), len(keptLayout))])
		if err == nil && strings.HasSuffix(name, keptSuffix) && started.Before(newest.Add(-keptFor)) {
			failed = errors.Join(failed, os.Remove(filepath.Join(dir, name, ResultFile)), os.Remove(filepath.Join(dir, name)))
		}
	}
	return failed
}
