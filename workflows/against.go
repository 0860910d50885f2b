package workflows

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
)

// A difference between two sides is run again on both: leastPairs times in all
// if it shows every time. One that may be chance gets up to mostPairs, or
// repeatFor once it has had enoughPairs.
const (
	leastPairs  = 3
	enoughPairs = 5
	mostPairs   = 20
	repeatFor   = 10 * time.Minute
)

// otherSides reads --against: a build, or a release for each system.
func (r *Runner) otherSides(against string, scenarios []*scenario) (bySystem map[string]cluster.Want, err error) {
	want := cluster.Want{Runtime: r.Runtime.Name(), Image: r.Image, Progress: r.Progress}
	bySystem = map[string]cluster.Want{}
	releases := strings.Split(strings.ReplaceAll(against, " ", ""), ",")
	if slices.ContainsFunc(releases, func(text string) bool { return !r.isRelease(text) }) {
		if _, err := os.Stat(against); err != nil {
			return nil, fmt.Errorf("--against takes a release or the path of a build: %w", err)
		}
		want.Build, err = filepath.Abs(against)
		for _, s := range scenarios {
			bySystem[strings.ToLower(s.System)] = want
		}
		return bySystem, err
	}
	shared, err := r.shareReleases("--against", releases, scenarios)
	for system, releases := range shared {
		if len(releases) > 1 {
			return nil, fmt.Errorf("--against takes one release of %s, not %d", system, len(releases))
		}
		want.Release = releases[0]
		bySystem[system] = want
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
func (r *Runner) addOtherSides(ctx context.Context, jobs []*job, sides map[string]cluster.Want) error {
	var others []*job
	for _, j := range jobs {
		want, named := sides[j.scenario.System]
		switch e := j.scenario.source.entry; {
		case j.obstacle != nil:
		case e.Release != nil || e.planted():
			j.oneSided = "the suite fixes its release, or plants a bug in it"
		case !named:
			j.oneSided = "--against names no release of " + j.scenario.System
		default:
			j.other = &job{scenario: j.scenario, want: want}
			r.renew(ctx, j.other)
			others = append(others, j.other)
		}
	}
	if len(others) > 0 && others[0].want.Build != "" {
		skipOtherSystems(others, others[0].want.Build)
	}
	for _, j := range jobs {
		if j.other == nil || j.other.obstacle == nil {
			continue
		}
		_, mistake := errors.AsType[*cluster.InputError](j.other.obstacle)
		if skip, ok := errors.AsType[*cluster.UnsupportedError](j.other.obstacle); ok {
			j.other, j.oneSided = nil, "the other side cannot run it: "+skip.Reason
		} else if mistake && ctx.Err() == nil {
			return fmt.Errorf("--against: %w", j.other.obstacle)
		} else {
			j.obstacle = fmt.Errorf("the other side: %w", j.other.obstacle)
		}
	}
	return nil
}

// runOtherSide runs a job's twin with the seed of its first run, and then both
// again for as long as more runs could change how they compare.
func (r *Runner) runOtherSide(ctx context.Context, j *job, first reports.Run, rules rules) reports.Run {
	var repeats, others []reports.Run
	again := func(j *job, dir string) reports.Run {
		r.renew(ctx, j)
		return r.runSide(ctx, j, first.Seed, dir)
	}
	compared := rules.compare(first, nil, nil)
	for pair, began := 1, time.Now(); ctx.Err() == nil; pair++ {
		if pair > 1 {
			repeats = append(repeats, again(j, repeatFolder(first.Dir, pair)))
		}
		others = append(others, again(j.other, againstFolder(first.Dir, pair)))
		compared = rules.compare(first, repeats, others)
		outOfTime := pair == mostPairs || pair >= enoughPairs && time.Since(began) > repeatFor
		if outOfTime || !needsRepeat(compared.Differences, pair) {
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
