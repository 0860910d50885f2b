package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/reports"
)

const (
	keptSuffix = ".kept"
	keptLayout = "20060102-150405.000000"
	keptFor    = 30 * 24 * time.Hour
)

// Keep adds the runs' results, without their histories, to a folder that serves
// as a later baseline. It drops those that it kept there 30 days before the newest.
func (a *Archive) Keep(dir string) error {
	runs := slices.DeleteFunc(slices.Clone(a.Runs), func(r reports.Run) bool { return r.Started.IsZero() })
	if len(runs) == 0 {
		return nil
	}
	newest := slices.MaxFunc(runs, func(a, b reports.Run) int { return a.Started.Compare(b.Started) }).Started
	for _, night := range reports.Nights(runs) {
		if err := keepNight(dir, night); err != nil {
			return err
		}
	}
	return dropKeptBefore(dir, newest.Add(-keptFor))
}

func keepNight(dir string, runs []reports.Run) error {
	for _, run := range runs {
		run.Night = runs[0].Started
		name := fmt.Sprintf("%s-%.80s%s", run.Started.UTC().Format(keptLayout), SafeName(run.Scenario), keptSuffix)
		run.Dir, run.FaultLatency, run.Staleness = filepath.Join(dir, name), nil, nil
		if err := os.MkdirAll(run.Dir, 0o777); err != nil {
			return fmt.Errorf("--keep: %w", err)
		}
		if err := SaveResult(run); err != nil {
			return err
		}
	}
	return nil
}

func dropKeptBefore(dir string, oldest time.Time) error {
	entries, _ := os.ReadDir(dir)
	var failed error
	for _, e := range entries {
		name := e.Name()
		started, err := time.Parse(keptLayout, name[:min(len(name), len(keptLayout))])
		if err == nil && strings.HasSuffix(name, keptSuffix) && started.Before(oldest) {
			failed = errors.Join(failed, os.Remove(filepath.Join(dir, name, ResultFile)), os.Remove(filepath.Join(dir, name)))
		}
	}
	return failed
}
