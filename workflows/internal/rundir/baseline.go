package rundir

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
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

// baselineRuns is how many of the latest runs make a scenario's baseline.
const baselineRuns = 9

// SetBaseline compares an index's runs with earlier ones, of which it leaves out any that are among its own.
func SetBaseline(x *reports.Index, earlier []reports.Run) {
	x.Baseline = slices.DeleteFunc(slices.Clone(earlier), func(old reports.Run) bool {
		return slices.ContainsFunc(x.Runs, func(r reports.Run) bool {
			return !r.Started.IsZero() && r.Started.Equal(old.Started) && r.Scenario == old.Scenario
		})
	})
	slices.SortStableFunc(x.Baseline, func(a, b reports.Run) int { return b.Started.Compare(a.Started) })
	x.Comparison = new(reports.Comparison)
	for _, side := range reports.Sides(x.Runs) {
		table := compare.TimingsSince(reports.Results(baselineFor(side[0], x.Baseline)), reports.Results(side))
		x.Comparison.Compared += len(table)
		x.Comparison.Regressions = appendRegressions(x.Comparison.Regressions, side[0], table)
	}
}

// baselineFor picks, from runs that come newest first, those of the same scenario and release
// or, if there are none, of the highest release. Of those it keeps the same configuration, or
// else the latest. Runs with faults are left out, since the faults set their latency.
func baselineFor(r reports.Run, earlier []reports.Run) []reports.Run {
	runs := slices.DeleteFunc(slices.Clone(earlier), func(old reports.Run) bool {
		return old.Scenario != r.Scenario || old.Variant != r.Variant || old.Runtime != r.Runtime ||
			len(old.Faults) > 0 || len(old.Latency) == 0 || old.Verdict == checker.Inconclusive
	})
	if len(runs) == 0 {
		return nil
	}
	if !slices.ContainsFunc(runs, func(old reports.Run) bool { return old.Release == r.Release }) {
		r = slices.MaxFunc(runs, reports.CompareReleases)
	}
	runs = slices.DeleteFunc(runs, func(old reports.Run) bool { return old.Release != r.Release })
	if !slices.ContainsFunc(runs, r.ConfiguredAs) {
		r = runs[0]
	}
	runs = slices.DeleteFunc(runs, func(old reports.Run) bool { return !r.ConfiguredAs(old) })
	return runs[:min(len(runs), baselineRuns)]
}
