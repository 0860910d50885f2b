package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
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
			if err := j.Other.checkSoftwareRuns(); err != nil && !j.Source.Optional {
				return fmt.Errorf("--against: %w", err)
			} else if err != nil {
				j.Other.Obstacle = err
			}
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
