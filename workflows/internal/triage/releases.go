package triage

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
	"github.com/stalemate-dev/stalemate/workflows/internal/causes"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

// A release holds once a case has passed there so often that it would have failed with
// a chance of 1-missChance, or maxRunsOnRelease times.
const (
	missChance       = 0.01
	maxRunsOnRelease = 100
)

// laterReleases runs failing cases on releases after one side's, to see which of them ends each
// failure. A release is fetched when it is first needed. It is safe for concurrent use.
type laterReleases struct {
	search *progress
	// names are in order. other is the release of the other side, which has been run already.
	names []string
	other string

	releases map[string]*laterRelease
}

// laterRelease runs one case at a time. Once it has been tried, runner is nil if it cannot be run here.
type laterRelease struct {
	mu     sync.Mutex
	tried  bool
	runner *cases.Runner
}

// newLaterReleases takes the releases that a suite names as the fix of some bug. In a
// comparison it stops at the other side, and so fetches nothing for neighbours or builds.
func newLaterReleases(t *progress, own, other *suite.Job) *laterReleases {
	l := &laterReleases{search: t, releases: map[string]*laterRelease{}}
	var fixes []string
	for _, name := range t.Runner.Catalog.SuiteNames() {
		sources, _ := t.Runner.Catalog.Suite(name) // a suite that is not valid says so when it is run
		for _, s := range sources {
			if strings.HasPrefix(s.Name, own.Scenario.System+"/") {
				fixes = append(fixes, s.Entry.FixedIn)
			}
		}
	}
	if other != nil {
		l.other = other.Software.Release
		fixes = append(slices.DeleteFunc(fixes, func(fix string) bool { return compareReleases(fix, l.other) >= 0 }), l.other)
	}
	l.names = slices.DeleteFunc(fixes, func(fix string) bool { return compareReleases(fix, own.Software.Release) <= 0 })
	slices.SortFunc(l.names, compareReleases)
	l.names = slices.Compact(l.names)
	for _, name := range l.names {
		l.releases[name] = new(laterRelease)
	}
	return l
}

// compareReleases returns 0 if either is no version.
func compareReleases(a, b string) int {
	first, errFirst := version.NewVersion(a)
	second, errSecond := version.NewVersion(b)
	if errFirst != nil || errSecond != nil {
		return 0
	}
	return first.Compare(second)
}

// runsToHold is how often a case that failed in some of its tries must pass on a release.
func runsToHold(failed, tries int) int {
	passes := 1 - float64(failed)/float64(tries+1)
	return min(maxRunsOnRelease, int(math.Ceil(math.Log(missChance)/math.Log(passes))))
}

// endedBy returns a failure's Cause.EndedBy. A release holds if the case passes there in so many runs.
// usual is about how long a case takes, which decides when an operation hangs.
func (l *laterReleases) endedBy(ctx context.Context, f cases.Failure, runs int, usual time.Duration) string {
	return firstToHold(l.names, func(release string) (bool, bool) { return l.holdsOn(ctx, release, f, runs, usual) })
}

// endsWith reports whether nothing shows that a failure has another Cause.EndedBy than endedBy. It
// takes a run on that release, and one on the release before it, if there are those.
func (l *laterReleases) endsWith(ctx context.Context, f cases.Failure, endedBy string, usual time.Duration) bool {
	at := slices.Index(append(slices.Clip(l.names), causes.NoRelease), endedBy)
	for i := max(0, at-1); i <= at && i < len(l.names); i++ {
		if holds, known := l.holdsOn(ctx, l.names[i], f, 1, usual); known && holds != (i == at) {
			return false
		}
	}
	return true
}

// keepingEnd makes a shrinker's Try pass over each smaller case that an earlier release ends than endedBy. A bug
// that has no fix would otherwise shrink into a plainer one beside it that has.
func (l *laterReleases) keepingEnd(try cases.Try, f cases.Failure, endedBy string, usual time.Duration) cases.Try {
	failing := slices.Index(append(slices.Clip(l.names), causes.NoRelease), endedBy)
	if failing < 1 {
		return try
	}
	return func(ctx context.Context, d scenario.Draft, limit time.Duration) (cases.Trial, error) {
		t, err := try(ctx, d, limit)
		if smaller, fails := t.Shows(f.Symptom); fails {
			if holds, _ := l.holdsOn(ctx, l.names[failing-1], smaller, 1, usual); holds {
				t.Result.Findings = nil
			}
		}
		return t, err
	}
}

func (l *laterReleases) holdsOn(ctx context.Context, release string, f cases.Failure, runs int, usual time.Duration) (holds, known bool) {
	if release == l.other {
		return f.Symptom.Worse, true
	}
	l.releases[release].mu.Lock()
	defer l.releases[release].mu.Unlock()
	r := l.runnerOf(ctx, release)
	if r == nil {
		return false, false
	}
	r.Usual = max(r.Usual, usual)
	// An answer may be wrong in other words, or by another check, on another release.
	alike := func(there cases.Failure) bool {
		return there.Symptom.Role == f.Symptom.Role && causes.EffectOf(there).Kind == causes.EffectOf(f).Kind
	}
	for range runs {
		t, err := r.TryAgain(ctx, f)
		l.search.shrinkRuns.Add(1)
		switch {
		case err != nil:
			return false, false
		case slices.ContainsFunc(t.Failures(), alike):
			return false, true
		case t.Hung || t.Taken < f.Taken:
			return false, false
		}
	}
	return true, true
}

// firstToHold bisects releases. It tries the newest first, since that settles a bug which has no fix.
func firstToHold(releases []string, holds func(release string) (holds, known bool)) string {
	if len(releases) == 0 {
		return ""
	}
	first, good := 0, len(releases)
	for at := good - 1; first < good; at = (first + good) / 2 {
		switch held, known := holds(releases[at]); {
		case !known:
			return ""
		case held:
			good = at
		default:
			first = at + 1
		}
	}
	if good == len(releases) {
		return causes.NoRelease
	}
	return releases[good]
}

// runnerOf needs the release's mu.
func (l *laterReleases) runnerOf(ctx context.Context, name string) *cases.Runner {
	release, s := l.releases[name], l.search
	if release.tried {
		return release.runner
	}
	j := s.Job.On(s.Runner.Want(name, ""))
	s.Runner.Renew(ctx, j)
	if j.Obstacle == nil {
		release.tried, release.runner = true, s.NewSide(j, "on-"+name)
	} else if ctx.Err() == nil {
		release.tried = true
		s.Warn(fmt.Sprintf("%s cannot be run here, so a new group may be a listed bug that it fixes: %v", name, j.Obstacle))
	}
	return release.runner
}

func (l *laterReleases) close() (err error) {
	for _, release := range l.releases {
		if release.runner != nil {
			err = errors.Join(err, release.runner.Close())
		}
	}
	return err
}
