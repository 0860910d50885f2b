package hugegraph_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/docker"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

// TestOneClusterInContainers is the suite's only whole cluster, since each costs
// most of a minute.
func TestOneClusterInContainers(t *testing.T) {
	testenv.Heavy(t)
	engine := docker.New("")
	testenv.Need(t, engine.Available(t.Context()))
	run := runOne(t, engine, must(workflows.Find("testdata/one-cluster.yaml"))(t)[0])
	if len(run.Reasons) > 0 {
		t.Fatal(run.Reasons)
	}

	var found []string
	for _, f := range run.Findings {
		found = append(found, strings.Join([]string{f.Kind, f.Node, f.Key}, " "))
		t.Log(f.Message)
	}
	if want := []string{"stale-read server-1 stale", "lost-update server-0 list"}; !slices.Equal(found, want) {
		t.Errorf("found %q, want %q", found, want)
	}
	for op, proof := range map[string]string{"stall": "held ", "delay": "delayed ", "cut": "reset ", "partition": "dropped ", "kill": "process "} {
		if !slices.ContainsFunc(run.Faults, func(f checker.Fault) bool { return f.Op == op && f.Landed && strings.HasPrefix(f.Proof, proof) }) {
			t.Errorf("no proof of the %s in %+v", op, run.Faults)
		}
	}
	if !slices.ContainsFunc(run.Latency, func(l checker.Latency) bool {
		return l.Op == "get" && l.Node == "server-1" && l.MaxNS > int64(time.Second)
	}) {
		t.Errorf("the stall held no get: %+v", run.Latency)
	}
}

func TestFailedStartIsExplained(t *testing.T) {
	for settings, want := range map[string]string{
		"{pds: 1, pd: {flags: [-XX:+NoSuchFlag]}}":          "Unrecognized VM option 'NoSuchFlag'",
		"{pds: 1, pd: {config: {raft.rpc-timeout: never}}}": `"never"`,
	} {
		source := workflows.Source{Name: "my.yaml", Text: "system: hugegraph\nsteps: [heal]\ncluster: " + settings}
		run := runOne(t, process.New(), source)
		why := strings.Join(run.Reasons, " ")
		if run.Exit != reports.ExitInconclusive || !strings.Contains(why, "pd-0 did not start") || !strings.Contains(why, want) {
			t.Errorf("%s: got status %d and %q, want the log's %s", settings, run.Exit, why, want)
		}
	}
}

func runOne(t *testing.T, runtime cluster.Runtime, source workflows.Source) (run reports.Run) {
	t.Helper()
	requireSoftware(t)
	runner := workflows.Runner{Systems: []cluster.System{hugegraph.New()}, Runtime: runtime, Out: t.TempDir(), Progress: testenv.Quiet{}}
	if err := runner.Run(t.Context(), []workflows.Source{source}, func(r reports.Run) { run = r }); err != nil {
		t.Fatal(err)
	}
	return run
}
