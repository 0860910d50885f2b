package reference_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/docker"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/flaw"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func runner(t testing.TB, runtime cluster.Runtime, release string, overrides ...string) *workflows.Runner {
	return &workflows.Runner{
		Systems: []cluster.System{hugegraph.New(reference.New())}, Runtime: runtime, Releases: []string{release},
		Overrides: overrides, Out: t.TempDir(), Progress: testenv.Quiet{},
	}
}

func find(t testing.TB, name string) []workflows.Source {
	t.Helper()
	sources, err := new(workflows.Catalog).Find(name)
	if err != nil {
		t.Fatal(err)
	}
	return sources
}

func expect(t *testing.T, runtime cluster.Runtime, sources []workflows.Source, want checker.Verdict) (run reports.Run) {
	t.Helper()
	if err := runner(t, runtime, "reference").Run(t.Context(), sources, func(r reports.Run) { run = r }); err != nil {
		t.Fatal(err)
	}
	if run.Verdict != want || run.Exit != reports.ExitOK {
		var text strings.Builder
		reports.Terminal{Out: &text}.Run(run)
		t.Fatalf("want %s:\n%s", want, &text)
	}
	if !slices.ContainsFunc(run.Warnings, func(w string) bool { return strings.Contains(w, "not HugeGraph") }) {
		t.Errorf("the result does not say what it ran: %q", run.Warnings)
	}
	return run
}

// TestClusters runs them all at once, past -parallel, since they mostly sleep.
func TestClusters(t *testing.T) {
	testenv.Heavy(t)
	var runs sync.WaitGroup
	defer runs.Wait()
	start := func(name string, test func(*testing.T)) { runs.Go(func() { t.Run(name, test) }) }

	flawed, err := new(workflows.Catalog).Suite("flaws")
	if err != nil || len(flawed) != len(flaw.All) {
		t.Fatalf("the suite has %d entries for %d flaws: %v", len(flawed), len(flaw.All), err)
	}
	sound := []string{"hugegraph/mixed-pd-versions", "hugegraph/lost-index-id", "hugegraph/truncate-id-reset", "hugegraph/silent-leader", "hugegraph/clock-jumps", "testdata/woken-leader.yaml"}
	for i, source := range flawed {
		start(string(flaw.All[i]), func(t *testing.T) {
			if run := expect(t, process.New(), flawed[i:i+1], checker.Violated); run.Variant != string(flaw.All[i]) {
				t.Errorf("the suite runs %s in its place", run.Variant)
			}
		})
		sound = append(sound, source.Name)
	}
	for _, name := range slices.Compact(sound) {
		start(name, func(t *testing.T) { expect(t, process.New(), find(t, name), checker.Held) })
	}
	start("every PD is killed", func(t *testing.T) {
		run := expect(t, process.New(), find(t, "testdata/blackout.yaml"), checker.Held)
		log, err := os.ReadFile(filepath.Join(run.Dir, "logs", "pd-0.log"))
		if err != nil || !strings.Contains(string(log), "restored from snapshot") {
			t.Errorf("pd-0 did not start from a snapshot: %v\n%s", err, log)
		}
	})
	start("a slow clock lengthens the lease", func(t *testing.T) {
		var run reports.Run
		err := runner(t, process.New(), "reference", "cluster.clock-rate=0.5").Run(t.Context(), find(t, "hugegraph/clock-set-back"), func(r reports.Run) { run = r })
		if err != nil || len(run.Findings) == 0 || run.Findings[0].Kind != "stale-read" {
			t.Errorf("want a stale read; got %+v, with error %v", run.Findings, err)
		}
	})
	start("a suite reuses nodes", testReuse)
	start("an exported script", testExport)
	start("containers", func(t *testing.T) {
		runtime := docker.New("")
		testenv.Need(t, runtime.Available(t.Context()))
		expect(t, runtime, find(t, "testdata/isolated-leader.yaml"), checker.Held)
	})
}

// testReuse tells a run on reused nodes by its logs, which are a link to those of an earlier run.
func testReuse(t *testing.T) {
	sources, err := new(workflows.Catalog).Suite("testdata/reuse-suite.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var reused []bool
	err = runner(t, process.New(), "reference").Run(t.Context(), sources, func(run reports.Run) {
		logs := filepath.Join(run.Dir, "logs")
		if _, err := os.Stat(filepath.Join(logs, "pd-0.log")); err != nil || run.Verdict != checker.Held {
			t.Errorf("%s is %s, with %v %q", run.Scenario, run.Verdict, err, run.Reasons)
		}
		_, notLink := os.Readlink(logs)
		reused = append(reused, notLink == nil)
	})
	if want := []bool{false, true, true, true, false, false, false}; err != nil || !slices.Equal(reused, want) {
		t.Errorf("reused %v, want %v: %v", reused, want, err)
	}
}

func TestWhatCannotRun(t *testing.T) {
	for _, c := range []struct{ scenario, release, set, want string }{
		{"store-crash", "reference", "", "has no Store"},
		{"missing-graph", "reference", "", "no list of graphs"},
		{"pd-half-alive", "reference", "", "no REST on its PDs"},
		{"held-frame", "1.5.0", "", "window is a setting of --release reference, or of a --build that has the lease"},
		{"mixed-pd-versions", "1.5.0", "", "--release reference alone"},
		{"stale-schema", "1.5.0", "cluster.flaw=no-lease", "--release reference alone"},
		{"stale-schema", "reference", "cluster.flaw=no-leese", `did you mean "no-lease"`},
		{"stale-schema", "reference", "cluster.lease=0s", "the limit is 100ms to 1h"},
		{"stale-schema", "reference", "cluster.clock-rate=0", "the limit is 0.5 to 2"},
		{"stale-schema", "reference", "cluster.echo=12s", "less than the lease"},
		{"stale-schema", "reference", "cluster.window=11s", "less than lease minus echo"},
		{"stale-schema", "reference", "cluster.pd.version=older", `unknown version "older"`},
		{"stale-schema", "reference", "cluster.server.version=old", "only a PD has a version"},
		{"stale-schema", "reference", "cluster.nodes.server-1.release=1.5.0", "cannot share a cluster"},
	} {
		err := runner(t, process.New(), c.release, strings.Fields(c.set)...).Run(t.Context(), find(t, "hugegraph/"+c.scenario), func(reports.Run) {})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
