package clustertest_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func newRunner(t *testing.T, system *clustertest.System) *workflows.Runner {
	runtime := new(clustertest.Runtime)
	t.Cleanup(func() {
		if n := runtime.OpenSandboxes(); n != 0 {
			t.Errorf("%d sandboxes were left open", n)
		}
	})
	return &workflows.Runner{Systems: []cluster.System{system}, Runtime: runtime, Out: t.TempDir(), Progress: testenv.Quiet{}}
}

func runAll(t *testing.T, r *workflows.Runner, operand string) (runs []reports.Run) {
	t.Helper()
	sources, err := new(workflows.Catalog).Find(operand)
	if err == nil {
		err = r.Run(t.Context(), sources, func(run reports.Run) { runs = append(runs, run) })
	}
	if err != nil {
		t.Fatal(err)
	}
	return runs
}

func violated(run reports.Run) bool { return run.Verdict == checker.Violated }

func TestEachBugShowsOnItsReleasesAndNotOnTheCorrectOne(t *testing.T) {
	for release, bugs := range clustertest.Releases() {
		for _, bug := range bugs {
			r := newRunner(t, new(clustertest.System))
			r.Releases = []string{release, clustertest.CorrectRelease}
			if bug == clustertest.FlakyCatchUp {
				r.Repeat = 8
			}
			runs := runAll(t, r, "scenarios/memory/"+string(bug)+".yaml")
			buggy, correct := runs[:len(runs)/2], runs[len(runs)/2:]
			if !slices.ContainsFunc(buggy, violated) || slices.ContainsFunc(correct, violated) {
				t.Errorf("%s does not tell %s from the correct release", bug, release)
			}
			if bug == clustertest.FlakyCatchUp && len(slices.DeleteFunc(slices.Clone(buggy), violated)) == 0 {
				t.Errorf("%s failed every time", bug)
			}
			for _, run := range runs {
				if run.Exit != reports.ExitOK || !slices.Contains(run.Warnings, clustertest.Caveat) {
					t.Errorf("%s on %s: exit %d, warnings %q, reasons %v", bug, run.Release, run.Exit, run.Warnings, run.Reasons)
				}
			}
		}
	}
}

func TestABugCanBePlantedByASettingOrABuild(t *testing.T) {
	build := filepath.Join(t.TempDir(), "build")
	if err := os.WriteFile(build, []byte("stale-delete\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	bySetting, byBuild := newRunner(t, new(clustertest.System)), newRunner(t, new(clustertest.System))
	bySetting.Overrides, byBuild.Build = []string{"cluster.bugs=[stale-delete]"}, build
	for _, r := range []*workflows.Runner{bySetting, byBuild} {
		for name, want := range map[string]int{"stale-delete": reports.ExitViolated, "stale-after-flush": reports.ExitOK} {
			if run := runAll(t, r, "scenarios/memory/"+name+".yaml")[0]; run.Exit != want {
				t.Errorf("%s with build %q: exit %d; want %d", name, r.Build, run.Exit, want)
			}
		}
	}
}

func explore(t *testing.T, r *workflows.Runner, cases int64) (found reports.Exploration) {
	t.Helper()
	r.Seed = new(int64(1))
	search := workflows.Search{System: "memory", Cases: cases, Jobs: 1}
	if err := r.Explore(t.Context(), search, func(x reports.Exploration) { found = x }); err != nil {
		t.Fatal(err)
	}
	return found
}

func TestExploreFindsPlantedBugsAndNothingOnTheCorrectRelease(t *testing.T) {
	for release, bugs := range clustertest.Releases() {
		if release == "1.1.0" || len(bugs) > 1 || slices.Contains(bugs, clustertest.HangOnFlush) {
			continue // other releases have these bugs alone, and each hang costs a time-out
		}
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			r := newRunner(t, new(clustertest.System))
			r.Releases = []string{release}
			x := explore(t, r, 400)
			if (len(x.Groups) > 0) != (len(bugs) > 0) || x.Judged == 0 {
				t.Errorf("%d groups in %d judged cases, with the bugs %v", len(x.Groups), x.Judged, bugs)
			}
		})
	}
}

func TestReuseCanBeTurnedOff(t *testing.T) {
	const cases = 20
	for setting, starts := range map[string]int{"cluster.reuse=true": 1, "cluster.reuse=false": cases} {
		system := new(clustertest.System)
		r := newRunner(t, system)
		r.Overrides = []string{setting}
		explore(t, r, cases)
		if got := system.Starts(); got < starts || got > starts+1 || (system.Reuses() == 0) != (starts == cases) {
			t.Errorf("%s: %d starts and %d reuses in %d cases", setting, got, system.Reuses(), cases)
		}
	}
}

func TestTheCorrectReleaseHoldsUnderLoadKillsAndPauses(t *testing.T) {
	const scenario = `
system: memory
cluster: {replicas: 2}
steps:
  - start register rate=1000/s
  - start cas rate=500/s read=primary
  - start batch rate=500/s
  - start catch-up rate=200/s
  - start flush rate=50/s
  - chaos 300ms faults=kill,pause every=20ms for=10ms
  - stop
  - put primary k
  - pause primary
  - get primary k timeout=20ms expect=unknown
  - resume primary
  - catch-up replica
  - get replica k
checks: {staleness: catch-up, lost-reads: true, monotonic: true, atomic: true}
`
	file := filepath.Join(t.TempDir(), "load.yaml")
	if err := os.WriteFile(file, []byte(scenario), 0o666); err != nil {
		t.Fatal(err)
	}
	if run := runAll(t, newRunner(t, new(clustertest.System)), file)[0]; run.Verdict != checker.Held {
		reports.Terminal{Out: t.Output()}.Run(run)
		t.Fail()
	}
}
