package suite

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// shareReleases gives each of a flag's releases to the systems that it is meant for.
// "rocksdb=10.2.1" names one. With several systems in play, a bare number goes
// to the one whose nightly releases are nearest, and a word to the one that has it.
func (r *Runner) shareReleases(flag string, releases []string, jobs []*Job) (bySystem map[string][]string, err error) {
	var all []string
	for _, system := range r.Systems {
		all = append(all, system.Name())
	}
	inPlay := map[string]bool{}
	for _, j := range jobs {
		if err := j.Scenario.LoadSystem(); err != nil {
			return nil, err
		}
		if name := j.Scenario.System; name != j.Scenario.SystemField() && !slices.Contains(all, name) {
			all = append(all, name)
		}
	}
	for _, j := range jobs {
		inPlay[strings.ToLower(j.Scenario.System)] = true
		if err := j.Source.Entry.CheckSystems(all); err != nil {
			return nil, err
		}
	}
	bySystem = map[string][]string{}
	for _, release := range releases {
		systems := slices.Sorted(maps.Keys(inPlay))
		if system, number, named := strings.Cut(release, "="); named {
			if system, err = spell.Find("system", system, all, strings.Clone); err != nil {
				return nil, fmt.Errorf("%s: %w", flag, err)
			}
			if systems, release = []string{system}, number; release == "" {
				return nil, fmt.Errorf("%s %s= has no release after it", flag, system)
			}
		} else if len(systems) > 1 {
			systems = r.nearestSystem(release, systems)
		}
		for _, system := range systems {
			if system = strings.ToLower(system); !slices.Contains(bySystem[system], release) {
				bySystem[system] = append(bySystem[system], release)
			}
		}
	}
	return bySystem, nil
}

// latest stands for a system's newest published release.
const latest = "latest"

// resolveLatest puts each system's own release in place of that word. Among several systems, one
// that cannot list its releases is left without any.
func (r *Runner) resolveLatest(ctx context.Context, bySystem map[string][]string) error {
	isLatest := func(release string) bool { return strings.EqualFold(release, latest) }
	for name, releases := range bySystem {
		if !slices.ContainsFunc(releases, isLatest) {
			continue
		}
		newest, err := r.newestRelease(ctx, name)
		bySystem[name] = slices.DeleteFunc(releases, func(release string) bool { return isLatest(release) || release == newest })
		if err == nil {
			bySystem[name] = append(bySystem[name], newest)
		} else if !testbed.Unsupported(err) || len(bySystem) == 1 {
			return fmt.Errorf("--release latest: %w", err)
		}
	}
	return nil
}

func (r *Runner) newestRelease(ctx context.Context, system string) (string, error) {
	var all []*version.Version
	for _, s := range r.Systems {
		publisher, ok := s.(cluster.Publisher)
		if !ok || !strings.EqualFold(s.Name(), system) {
			continue
		}
		listed, err := publisher.Releases(ctx, r.Progress)
		if err != nil {
			return "", err
		}
		for _, release := range listed {
			if v, err := version.NewVersion(release); err == nil && v.Prerelease() == "" {
				all = append(all, v)
			}
		}
	}
	if all == nil {
		return "", cluster.Unsupported("%s lists no releases; name one", system)
	}
	return slices.MaxFunc(all, (*version.Version).Compare).Original(), nil
}

// systemNaming returns the system that has a release named by a word, if any.
func (r *Runner) systemNaming(release string) string {
	for _, system := range r.Systems {
		if namer, ok := system.(cluster.ReleaseNamer); ok && slices.Contains(namer.NamedReleases(), strings.ToLower(release)) {
			return system.Name()
		}
	}
	return ""
}

func (r *Runner) nearestSystem(release string, systems []string) (nearest []string) {
	if system := r.systemNaming(release); system != "" {
		return []string{system}
	}
	asked, bad := version.NewVersion(release)
	if bad != nil {
		return systems
	}
	nearest, least := systems, math.MaxInt
	for _, system := range systems {
		for _, listed := range r.Catalog.NightlyReleases(system) {
			if v, err := version.NewVersion(listed); err == nil {
				if gap := v.Segments()[0] - asked.Segments()[0]; max(gap, -gap) < least {
					nearest, least = []string{system}, max(gap, -gap)
				}
			}
		}
	}
	return nearest
}

// OnEachRelease makes a job of each parsed scenario for each release or build that
// it is to run on. An entry's own release comes first, then the command line,
// then the suite's list, then the scenario's.
func (r *Runner) OnEachRelease(ctx context.Context, parsed []*Job) (jobs []*Job, err error) {
	asked, err := r.shareReleases("--release", r.Releases, parsed)
	if err == nil {
		err = r.resolveLatest(ctx, asked)
	}
	if err != nil {
		return nil, err
	}
	for _, j := range parsed {
		s, e := j.Scenario, j.Source.Entry
		only, releases := j.On(r.Want(s.Release, string(s.Build))), e.Release
		switch {
		case releases != nil:
		case r.Build != "":
			only.Want = r.Want("", r.Build)
		case r.Releases != nil:
			releases, only.Want = asked[strings.ToLower(s.System)], r.Want("", "")
			only.Obstacle = cluster.Unsupported("--release names no release of %s; add %[1]s=V to it", s.System)
		case s.Release == "" && s.Build == "":
			releases = e.Releases(s.System)
		}
		if len(releases) == 0 {
			jobs = append(jobs, only)
		}
		for _, release := range releases {
			jobs = append(jobs, j.On(r.Want(release, "")))
		}
	}
	return jobs, nil
}

// skipOtherSystems skips the systems that reject a build, if another takes it.
func skipOtherSystems(jobs []*Job, build string) {
	takes := map[string]bool{}
	for _, j := range jobs {
		if j.Obstacle == nil && j.Want.Build == build {
			takes[j.Scenario.System] = true
		}
	}
	for _, j := range jobs {
		if testbed.Mistake(j.Obstacle) && j.Want.Build == build && len(takes) > 0 && !takes[j.Scenario.System] {
			j.Obstacle = cluster.Unsupported("%s is not a build of %s", build, j.Scenario.System)
		}
	}
}

// checkSoftwareRuns fails if a prepared job's scenario keeps every node on a release of its own.
// The run would then report on software that it never started.
func (j *Job) checkSoftwareRuns() error {
	nodes := j.Software.Nodes
	starts := slices.ContainsFunc(nodes, func(n history.Node) bool { return n.Release == j.Software.Release })
	restarts := slices.ContainsFunc(j.Scenario.Draft().Lines(), func(s scenario.Step) bool {
		return s.Verb == "restart" && (s.Param("release") != "" || s.Param("build") != "")
	})
	if len(nodes) == 0 || starts || restarts {
		return nil
	}
	return cluster.Unsupported("%s puts every node on another release, so none would run %s", j.Scenario.Name, j.Tested())
}
