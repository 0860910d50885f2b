package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// A difference between two sides is run again on both: leastPairs times in all
// if it shows every time. One that may be chance gets up to rundir.MostPairs, or
// repeatFor once it has had enoughPairs.
const (
	leastPairs  = 3
	enoughPairs = 5
	repeatFor   = 10 * time.Minute
)

// OtherSides reads --against: a build, or a release for each system.
func (r *Runner) OtherSides(against string, jobs []*Job) (bySystem map[string]cluster.Want, err error) {
	bySystem = map[string]cluster.Want{}
	releases := strings.Split(strings.ReplaceAll(against, " ", ""), ",")
	if slices.ContainsFunc(releases, func(text string) bool { return !r.isRelease(text) }) {
		if _, err := os.Stat(against); err != nil {
			return nil, fmt.Errorf("--against takes a release or the path of a build: %w", err)
		}
		against, err = filepath.Abs(against)
		for _, j := range jobs {
			bySystem[strings.ToLower(j.Scenario.System)] = r.Want("", against)
		}
		return bySystem, err
	}
	shared, err := r.shareReleases("--against", releases, jobs)
	for system, releases := range shared {
		if len(releases) > 1 {
			return nil, fmt.Errorf("--against takes one release of %s, not %d", system, len(releases))
		}
		bySystem[system] = r.Want(releases[0], "")
	}
	return bySystem, err
}

// isRelease reports whether text is a release, perhaps after "SYSTEM=".
func (r *Runner) isRelease(text string) bool {
	release := strings.ToLower(text[strings.Index(text, "=")+1:])
	_, bad := version.NewVersion(release)
	return !strings.Contains(text, "/") && (bad == nil || r.systemNaming(release) != "")
}

// addOtherSides gives each job that can run its twin on the other side.
func (r *Runner) addOtherSides(ctx context.Context, jobs []*Job, sides map[string]cluster.Want) error {
	var others []*Job
	for _, j := range jobs {
		want, named := sides[strings.ToLower(j.Scenario.System)]
		switch e := j.Source.Entry; {
		case j.Obstacle != nil, e.Question != "":
		case e.Release != nil || e.Planted():
			j.OneSided = "the suite fixes its release, or plants a bug in it"
		case !named:
			j.OneSided = "--against names no release of " + j.Scenario.System
		default:
			j.Other = j.On(want)
			r.Renew(ctx, j.Other)
			others = append(others, j.Other)
		}
	}
	if len(others) > 0 && others[0].Want.Build != "" {
		skipOtherSystems(others, others[0].Want.Build)
	}
	for _, j := range jobs {
		if j.Other == nil || j.Other.Obstacle == nil {
			continue
		}
		if skip, ok := errors.AsType[*cluster.UnsupportedError](j.Other.Obstacle); ok {
			j.Other, j.OneSided = nil, "the other side cannot run it: "+skip.Reason
		} else if testbed.Mistake(j.Other.Obstacle) && ctx.Err() == nil {
			return fmt.Errorf("--against: %w", j.Other.Obstacle)
		} else {
			j.Obstacle = fmt.Errorf("the other side: %w", j.Other.Obstacle)
		}
	}
	return nil
}

// runOtherSide runs a job's twin with the seed of its first run, and then both
// again for as long as more runs could change how they compare.
func (r *Runner) runOtherSide(ctx context.Context, j *Job, first reports.Run, rules rundir.Rules) reports.Run {
	var repeats, others []reports.Run
	// With --repeat or --vary, takeTurns makes the rounds that a comparison of speed needs.
	timed := first.Benchmark != nil && len(first.Faults) == 0 && r.askedRounds(j) == 0 && j.Variant.Number == 0
	compared := rules.Compare(first, nil, nil)
	for pair, began := 1, time.Now(); ctx.Err() == nil; pair++ {
		for _, side := range inTurn(pair-1, j, j.Other) {
			if side == j && pair == 1 {
				continue
			}
			if r.Renew(ctx, side); side == j {
				repeats = append(repeats, r.runSide(ctx, side, first.Seed, rundir.RepeatFolder(first.Dir, pair)))
			} else {
				others = append(others, r.runSide(ctx, side, first.Seed, rundir.AgainstFolder(first.Dir, pair)))
			}
		}
		compared = rules.Compare(first, repeats, others)
		outOfTime := pair == rundir.MostPairs || pair >= enoughPairs && time.Since(began) > repeatFor
		again := needsRepeat(compared.Differences, pair) || timed && needsRound([]reports.Run{compared}, pair, time.Since(began))
		if outOfTime || !again {
			break
		}
	}
	return compared
}

func needsRepeat(differences []reports.Difference, pairs int) bool {
	if pairs < leastPairs {
		return len(differences) > 0
	}
	// Nothing rests on an improvement, so only one that shows often is pursued.
	open := func(d reports.Difference) bool { return d.Change == "" && (d.Here > 0 || 2*d.There > d.RunsThere) }
	worse := func(d reports.Difference) bool { return d.Change == reports.ChangeWorse }
	return slices.ContainsFunc(differences, open) && !slices.ContainsFunc(differences, worse)
}
