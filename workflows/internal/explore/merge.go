package explore

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/triage"
)

var casesFlag = regexp.MustCompile(`--cases \d+`)

// Merge joins the parts of a search on one release, in a new folder under out. Each of missing says
// why a part is not there, and makes the whole inconclusive. The groups' files are moved there.
func Merge(out string, parts []reports.Exploration, missing []string, strict bool) (x reports.Exploration, err error) {
	x = parts[0]
	x.Reasons, x.Warnings, x.Coverage, x.Tried = append([]string{}, missing...), nil, nil, map[string]int64{}
	name := "explore " + x.System
	if x.Sweep != nil {
		x.Sweep = new(*x.Sweep)
		x.Sweep.Map, name = nil, x.Sweep.Scenario
	}
	for i, part := range parts {
		if i > 0 {
			addCounts(&x, part)
		}
		if x.Sweep != nil && part.Sweep != nil {
			x.Sweep.Map = append(x.Sweep.Map, part.Sweep.Map...)
		}
		for verb, count := range part.Tried {
			x.Tried[verb] += count
		}
		x.Reasons, x.Warnings = union(x.Reasons, part.Reasons), union(x.Warnings, part.Warnings)
	}
	if x.Sweep != nil {
		x.CountPoints()
	}
	x.Command = casesFlag.ReplaceAllString(x.Command, fmt.Sprint("--cases ", max(1, x.Cases+x.Skipped)))
	if x.Dir, err = rundir.New(out, name, x.Release); err != nil {
		return x, err
	}
	err = triage.Merge(&x, parts)
	requireTried(&x)
	conclude(&x, strict)
	return x, errors.Join(err, saveReport(x))
}

func addCounts(x *reports.Exploration, part reports.Exploration) {
	x.Cases += part.Cases
	x.Runs += part.Runs
	x.Operations += part.Operations
	x.Judged += part.Judged
	x.Failing += part.Failing
	x.Unshrunk += part.Unshrunk
	x.Skipped += part.Skipped
	x.Uncompared += part.Uncompared
	x.DroppedSteps += part.DroppedSteps
	x.ShrinkRuns += part.ShrinkRuns
	x.Jobs += part.Jobs
	x.DurationNS = max(x.DurationNS, part.DurationNS)
}

func union(all, more []string) []string {
	for _, text := range more {
		if !slices.Contains(all, text) {
			all = append(all, text)
		}
	}
	return all
}
