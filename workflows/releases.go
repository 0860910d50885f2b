package workflows

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// shareReleases gives each of a flag's releases to the systems that it is meant for.
// "rocksdb=10.2.1" names one. With several systems in play, a bare number goes
// to the one whose nightly releases are nearest, and a word to the one that has it.
func (r *Runner) shareReleases(flag string, releases []string, scenarios []*scenario) (bySystem map[string][]string, err error) {
	var all []string
	for _, system := range r.Systems {
		all = append(all, system.Name())
	}
	inPlay := map[string]bool{}
	for _, s := range scenarios {
		inPlay[strings.ToLower(s.System)] = true
		if suite := s.source.entry.suite; suite != nil {
			if err := suite.checkSystems(all); err != nil {
				return nil, err
			}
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
			if !slices.Contains(bySystem[system], release) {
				bySystem[system] = append(bySystem[system], release)
			}
		}
	}
	return bySystem, nil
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
	nightly, _ := namedSuite("nightly")
	s, err := parseSuite(nightly)
	if bad != nil || err != nil {
		return systems
	}
	nearest, least := systems, math.MaxInt
	for _, system := range systems {
		for _, listed := range s.Releases[system] {
			if v, err := version.NewVersion(listed); err == nil {
				if gap := v.Segments()[0] - asked.Segments()[0]; max(gap, -gap) < least {
					nearest, least = []string{system}, max(gap, -gap)
				}
			}
		}
	}
	return nearest
}

// wants lists the software to run a scenario on. An entry's own release comes
// first, then the command line, then the suite's list, then the scenario's.
func (r *Runner) wants(s *scenario, asked []string) (wants []cluster.Want, skip error) {
	want := cluster.Want{Runtime: r.Runtime.Name(), Image: r.Image, Progress: r.Progress}
	var releases []string
	switch e := s.source.entry; {
	case e.Release != nil:
		releases = e.Release
	case r.Build != "":
		want.Build = r.Build
	case r.Releases != nil:
		if releases = asked; asked == nil {
			skip = cluster.Unsupported("--release names no release of %s; add %[1]s=V to it", s.System)
		}
	default:
		if e.suite != nil && s.Release == "" && s.Build == "" {
			releases = ofSystem(e.suite.Releases, s.System)
		}
		want.Release, want.Build = s.Release, string(s.Build)
	}
	for _, release := range releases {
		want.Release = release
		wants = append(wants, want)
	}
	if wants == nil {
		wants = append(wants, want)
	}
	return wants, skip
}

// skipOtherSystems skips the systems that reject a build, if another takes it.
func skipOtherSystems(jobs []*job, build string) {
	takes := map[string]bool{}
	for _, j := range jobs {
		if j.obstacle == nil && j.want.Build == build {
			takes[j.scenario.System] = true
		}
	}
	for _, j := range jobs {
		_, rejects := errors.AsType[*cluster.InputError](j.obstacle)
		if rejects && j.want.Build == build && len(takes) > 0 && !takes[j.scenario.System] {
			j.obstacle = cluster.Unsupported("%s is not a build of %s", build, j.scenario.System)
		}
	}
}
