package e2e

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

// The tests of this file run on the in-memory system. No runner has a Progress,
// which a library's user may leave out too.

func memoryRunner(t *testing.T, bugs map[string][]clustertest.Bug) (*workflows.Runner, *clustertest.System) {
	system, runtime := &clustertest.System{Bugs: bugs, Seed: 1}, new(clustertest.Runtime)
	t.Cleanup(func() {
		if n := runtime.OpenSandboxes(); n != 0 {
			t.Errorf("%d sandboxes were left open", n)
		}
	})
	return &workflows.Runner{
		Systems: []cluster.System{system}, Runtime: runtime, Out: t.TempDir(), Seed: new(int64(1)),
		Catalog: workflows.Catalog{clustertest.Scenarios()},
	}, system
}

func exploreMemory(t *testing.T, r *workflows.Runner, cases int64) (x reports.Exploration) {
	t.Helper()
	err := r.Explore(t.Context(), workflows.Search{System: "memory", Cases: cases, Jobs: 1}, func(found reports.Exploration) { x = found })
	if err != nil {
		t.Fatal(err)
	}
	return x
}

// The bug under test resembles one that both sides have, and that a named scenario lists.
func TestExploreTellsANewBugFromAnOldOne(t *testing.T) {
	r, _ := memoryRunner(t, map[string][]clustertest.Bug{
		"1.0.0": {clustertest.StaleAfterFlush}, "1.1.0": {clustertest.StaleAfterFlush, clustertest.StaleDelete},
	})
	r.Releases, r.Against = []string{"1.1.0"}, "1.0.0"
	x := exploreMemory(t, r, 400)
	seen := map[compare.Change]bool{}
	for _, g := range x.Groups {
		seen[g.Change] = true
		worse := g.Change == compare.Worse
		if worse && (!slices.Contains(g.Shape, "delete") || g.Known) || g.BothViolated == worse || g.Unshrunk == worse {
			t.Errorf("%s (known: %t): %q", g.Change, g.Known, g.Steps)
		}
		// A worse group's file must fail here and hold there.
		r.Releases, r.Against = nil, "1.0.0"
		if run := runOperand(t, r, g.File); run.Change != g.Change {
			reports.Terminal{Out: t.Output()}.Run(run)
			t.Errorf("%s is %q when it is run; want %q", g.Name, run.Change, g.Change)
		}
	}
	if x.Exit != reports.ExitViolated || !seen[compare.Worse] || !seen[compare.Same] {
		t.Errorf("%+v", x)
	}
}

func TestExploreSaysWhatIsBetter(t *testing.T) {
	r, _ := memoryRunner(t, map[string][]clustertest.Bug{"1.0.0": {clustertest.StaleAfterFlush}, "2.0.0": {}})
	r.Releases, r.Against = []string{"2.0.0"}, "1.0.0"
	x := exploreMemory(t, r, 150)
	if x.Exit != reports.ExitOK || x.Verdict != "held" || len(x.Groups) != 1 || x.Groups[0].Change != compare.Better || x.Groups[0].Scenario != "memory/stale-after-flush" {
		t.Errorf("%+v", x)
	}
}

// memoryFixes is a suite that names the releases on which a search looks for the end of a bug.
var memoryFixes = fstest.MapFS{"suites/fixes.yaml": {Data: []byte(`entries:
  - {run: memory/stale-after-flush, release: 1.2.0, finds: stale-read, fixed-in: 1.3.0}
  - {run: memory/stale-delete, release: 1.3.0, finds: stale-read, fixed-in: 2.0.0}`)}}

// The catalog says that 1.2.0 has stale-after-flush until 1.3.0. A bug with the same steps that lasts longer is another.
func TestAListedBugEndsWithItsFix(t *testing.T) {
	for fix, next := range map[string][]clustertest.Bug{"1.3.0": {}, "2.0.0": {clustertest.StaleAfterFlush}} {
		r, _ := memoryRunner(t, map[string][]clustertest.Bug{"1.2.0": {clustertest.StaleAfterFlush}, "1.3.0": next, "2.0.0": {}})
		r.Releases, r.Catalog = []string{"1.2.0"}, append(r.Catalog, memoryFixes)
		if x := exploreMemory(t, r, 150); len(x.Groups) != 1 || x.Groups[0].EndedBy != fix || x.Known != (fix == "1.3.0") {
			t.Errorf("fixed in %s: %+v", fix, x)
		}
	}
}

// The bug that is not listed needs only a delete more than the one that is, and turns into that if the delete becomes a put.
func TestBugsThatDifferentReleasesFixAreTwoGroups(t *testing.T) {
	r, _ := memoryRunner(t, map[string][]clustertest.Bug{
		"1.1.0": {clustertest.StaleAfterFlush, clustertest.StaleDelete}, "1.3.0": {clustertest.StaleDelete}, "2.0.0": {},
	})
	r.Releases, r.Catalog = []string{"1.1.0"}, append(r.Catalog, memoryFixes)
	x := exploreMemory(t, r, 400)
	knownByFix := map[string]bool{}
	for _, g := range x.Groups {
		knownByFix[g.EndedBy] = g.Known
	}
	if !maps.Equal(knownByFix, map[string]bool{"1.3.0": true, "2.0.0": false}) || x.Exit != reports.ExitViolated {
		t.Errorf("%+v", x)
	}
}

func TestABuildsBugHasItsNameAndItsLikeness(t *testing.T) {
	r, _ := memoryRunner(t, nil)
	r.Build = filepath.Join(t.TempDir(), "patched")
	if err := os.WriteFile(r.Build, []byte(clustertest.StaleAfterFlush), 0o666); err != nil {
		t.Fatal(err)
	}
	x := exploreMemory(t, r, 150)
	if g := x.Groups[0]; x.Exit != reports.ExitViolated || g.Known || g.Scenario != "memory/stale-after-flush" || !slices.Equal(g.Upstream.Affected, []string{r.Build}) {
		t.Errorf("%+v", x)
	}
}

func TestASearchThatLeavesAVerbUntriedIsNotGreen(t *testing.T) {
	r, _ := memoryRunner(t, nil)
	if x := exploreMemory(t, r, 1); x.Exit != reports.ExitInconclusive || len(x.Untried) == 0 {
		t.Errorf("one case: %+v", x)
	}
	if x := exploreMemory(t, r, 8); x.Exit != reports.ExitOK || x.Tried["restart"] == 0 {
		t.Errorf("a case for each verb: %+v", x)
	}
}

func TestExploreFindsNothingWorseThanItself(t *testing.T) {
	for _, bug := range []clustertest.Bug{clustertest.StaleAfterFlush, clustertest.FlakyCatchUp} {
		r, _ := memoryRunner(t, map[string][]clustertest.Bug{"1.0.0": {bug}})
		r.Releases, r.Against = []string{"1.0.0"}, "1.0.0"
		x := exploreMemory(t, r, 150)
		if x.Exit != reports.ExitOK || len(x.Groups) == 0 || slices.ContainsFunc(x.Groups, func(g reports.Group) bool { return g.Change != compare.Same }) {
			t.Errorf("%s: %+v", bug, x)
		}
	}
}

func TestKnownAsRunsThatReleaseIfItCan(t *testing.T) {
	build := filepath.Join(t.TempDir(), "build")
	if err := os.WriteFile(build, []byte(clustertest.StaleAfterFlush), 0o666); err != nil {
		t.Fatal(err)
	}
	r, _ := memoryRunner(t, map[string][]clustertest.Bug{"1.0.0": {}})
	r.Build, r.Judge.KnownAs = build, "1.0.0" // the catalog lists the bug for this release, which does not have it
	if x := exploreMemory(t, r, 150); x.Exit != reports.ExitViolated || x.Groups[0].Change != compare.Worse {
		t.Errorf("with the release at hand: %+v", x)
	}
	r.Judge.KnownAs = "0.0.1"
	if x := exploreMemory(t, r, 5); x.Against != "" || len(x.Warnings) != 1 || !strings.Contains(x.Warnings[0], "a guess from the shape") {
		t.Errorf("without it: %+v", x)
	}
}

func TestARaceIsRepeatedOnBothSides(t *testing.T) {
	for against, want := range map[string]compare.Change{"1.0.0": compare.Same, "2.0.0": compare.Worse} {
		r, _ := memoryRunner(t, map[string][]clustertest.Bug{"1.0.0": {clustertest.FlakyCatchUp}, "2.0.0": {}})
		r.Releases, r.Against = []string{"1.0.0"}, against
		run := runOperand(t, r, scenarioIn(t, t.TempDir(), `{system: memory, checks: {staleness: catch-up}, steps: [together: [put primary i, put primary j],
			{repeat: 4, steps: [put primary k, catch-up replica-0, get replica-0 k]}]}`))
		again, err := workflows.Judge{}.Path(t.Context(), run.Dir)
		if run.Change != want || err != nil || again.Change != want || again.Exit != run.Exit {
			t.Errorf("against %s: %q, and %q when checked (%v); want %q: %+v", against, run.Change, again.Change, err, want, run.Differences)
		}
		if want == compare.Worse && run.Differences[0].RunsThere < 5 {
			t.Errorf("a race was decided by %+v", run.Differences[0])
		}
	}
}

func TestExploreReusesNodesOnlyIfTheSystemAgrees(t *testing.T) {
	for reuse, starts := range map[string]int{"true": 1, "false": 20} {
		r, system := memoryRunner(t, nil)
		r.Overrides = []string{"cluster.reuse=" + reuse}
		if x := exploreMemory(t, r, 20); x.Exit != reports.ExitOK || x.Cases != 20 || system.Starts() != starts {
			t.Errorf("reuse=%s: %d starts, want %d: %+v", reuse, system.Starts(), starts, x)
		}
	}
}

func TestExploreSaysWhichStepsItLeftOut(t *testing.T) {
	r, _ := memoryRunner(t, nil)
	r.Overrides = []string{"cluster.replicas=0"}
	if x := exploreMemory(t, r, 5); x.DroppedSteps == 0 || len(x.Warnings) == 0 || !strings.Contains(x.Warnings[0], `unknown node "replica-0"`) {
		t.Errorf("%+v", x)
	}
}

func TestEveryHistoryHasTheCaveatAndTheVersion(t *testing.T) {
	r, _ := memoryRunner(t, nil)
	r.Overrides = []string{"cluster.bugs=[stale-after-flush]"}
	x := exploreMemory(t, r, 150)
	for _, file := range []string{x.Groups[0].History, filepath.Join(runOperand(t, r, x.Groups[0].File).Dir, rundir.HistoryFile)} {
		h, err := history.ReadFile(file)
		if err != nil || h.Header.Caveat != clustertest.Caveat || h.Header.Stalemate == "" || h.Header.Stalemate != x.Stalemate {
			t.Errorf("%s: %v", file, err)
		}
	}
}

func TestShrinkAndBisectInMemory(t *testing.T) {
	r, _ := memoryRunner(t, map[string][]clustertest.Bug{"1.0.0": {}, "1.1.0": {}, "1.2.0": {clustertest.CrashOnFlush}, "2.0.0": {clustertest.CrashOnFlush}})
	long := scenarioIn(t, t.TempDir(), `{system: memory, steps: [{repeat: 3, steps: ["put primary k{i}", Sleep 1 ms, catch-up replica-0, flush primary]},
		scan replica-0, delete primary k2, put primary j, flush primary]}`)
	file := filepath.Join(t.TempDir(), "bug.yaml")
	s, err := r.Shrink(t.Context(), workflows.Shrinking{Run: long, File: file})
	if want := []string{"- put primary k", "- flush primary", "- delete primary k", "- flush primary"}; err != nil || !slices.Equal(s.Steps, want) {
		t.Fatalf("%+v, %v", s, err)
	}
	sources, _ := new(workflows.Catalog).Find(file)
	if b, err := r.Bisect(t.Context(), sources[0], "..", ""); err != nil || b.Before != "1.1.0" || b.After != "1.2.0" || b.Change != "broken" {
		t.Errorf("%+v, %v", b, err)
	}
}

// crashWatcher is a runtime that calls a function at each crash.
type crashWatcher struct {
	cluster.Runtime
	crashed func()
}

type watchedSandbox struct {
	cluster.Sandbox
	crashed func()
}

func (w crashWatcher) Abilities() cluster.Abilities { return cluster.Want{}.On(w.Runtime).Abilities() }

func (w crashWatcher) Open(ctx context.Context, space *cluster.Workspace) (cluster.Sandbox, error) {
	sandbox, err := w.Runtime.Open(ctx, space)
	return watchedSandbox{sandbox, w.crashed}, err
}

func (w watchedSandbox) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	report := spec.OnCrash
	spec.OnCrash = func(status string) {
		w.crashed()
		report(status)
	}
	return w.Sandbox.Add(ctx, spec)
}

func TestACrashThatNeverComesAgainIsAGroup(t *testing.T) {
	for against, want := range map[string]int{"": reports.ExitViolated, clustertest.CorrectRelease: reports.ExitInconclusive} {
		r, _ := memoryRunner(t, nil)
		r.Build, r.Against, r.Overrides = filepath.Join(t.TempDir(), "build"), against, []string{"cluster.reuse=false"}
		if err := os.WriteFile(r.Build, []byte(clustertest.CrashOnFlush), 0o666); err != nil {
			t.Fatal(err)
		}
		r.Runtime = crashWatcher{r.Runtime, func() { _ = os.Truncate(r.Build, 0) }} // the next cluster has no bug
		x := exploreMemory(t, r, 100)
		if x.Exit != want || len(x.Groups) != 1 || x.Groups[0].Kind != "crash" || x.Groups[0].Count != 1 || len(x.Unconfirmed) > 0 {
			t.Errorf("against %q: %+v", against, x)
		}
	}
}
