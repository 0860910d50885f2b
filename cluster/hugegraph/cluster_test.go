package hugegraph_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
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

// TestOneClusterInContainers puts many steps on one cluster, since each costs most of a minute.
func TestOneClusterInContainers(t *testing.T) {
	testenv.Heavy(t)
	engine := docker.New("")
	testenv.Need(t, engine.Available(t.Context()))
	run := runOne(t, engine, must(new(workflows.Catalog).Find("testdata/one-cluster.yaml"))(t)[0])
	if len(run.Reasons) > 0 {
		t.Fatal(run.Reasons)
	}

	var found []string
	for _, f := range run.Findings {
		found = append(found, strings.Join([]string{f.Kind, f.Node, f.Key}, " "))
		t.Log(f.Message)
	}
	// The last is the audit's: the cache of server-1 keeps its own copy of the list.
	if want := []string{"stale-read server-1 stale", "lost-update server-0 list", "stale-read server-1 list"}; !slices.Equal(found, want) {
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

func TestThreeStores(t *testing.T) {
	testenv.Heavy(t)
	requireSoftware(t)
	watchListeners(t, 15)
	var got []string
	runner := newRunner(t, process.New())
	err := runner.Run(t.Context(), must(new(workflows.Catalog).Suite("testdata/three-stores.yaml"))(t), func(run reports.Run) {
		line := fmt.Sprint(run.Scenario, " ", run.Exit, run.Reasons)
		for _, f := range run.Findings {
			line += " " + f.Kind
			t.Log(f.Message)
		}
		got = append(got, strings.Join(slices.Compact(strings.Fields(line)), " "))
	})
	if want := []string{"hugegraph/short-scan 0 [] lost-read", "hugegraph/store-failover 0 []"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, want %q: %v", got, want, err)
	}
}

// TestExportedScripts also has each way to read graph data judged, in the runs that the scripts come from.
func TestExportedScripts(t *testing.T) {
	testenv.Nightly(t)
	testenv.Heavy(t)
	plan := prepare(t, "{pds: 1, servers: 2}")
	for _, tool := range []string{"curl", "jq"} {
		_, err := exec.LookPath(tool)
		testenv.Need(t, err)
	}
	// graph-data goes first, since it lists every edge.
	scripts := []struct{ name, want, file string }{
		{name: "graph-data", want: "right"}, {name: "edge-paging", want: "wrong: read 1202 values"},
		{name: "lost-append", want: "wrong"}, {name: "graphs-share-data", want: "right"},
	}
	for i, s := range scripts { // each export starts a cluster of its own
		scripts[i].file = filepath.Join(t.TempDir(), s.name+".sh")
		report := must(newRunner(t, process.New()).Export(t.Context(), workflows.Exporting{Run: "hugegraph/" + s.name, File: scripts[i].file}))(t)
		if report.Exit != reports.ExitOK {
			t.Fatal(s.name, report.Reasons)
		}
	}
	env := append(os.Environ(), "no_proxy=*")
	run := func(file string) (output string, status int) {
		cmd := exec.CommandContext(t.Context(), "bash", file)
		cmd.Env = env
		text, _ := cmd.CombinedOutput()
		return string(text), cmd.ProcessState.ExitCode()
	}
	start(t, plan, func(c cluster.Cluster, err error) {
		for i := range 2 {
			graph := must(c, err)(t).(cluster.Addresser).Addresses(fmt.Sprint("server-", i))[0]
			env = append(env, fmt.Sprintf("SERVER_%d=%s", i, strings.TrimSuffix(graph, "/graphs/hugegraph")))
		}
		for _, s := range scripts {
			if output, status := run(s.file); !strings.HasPrefix(output, s.want) || (status == 0) != (output == "right\n") || status > 1 {
				t.Errorf("%s exited %d with %q, want %q", s.name, status, output, s.want)
			}
		}
	})
	for _, s := range scripts {
		if output, status := run(s.file); status != 2 {
			t.Errorf("with no cluster, %s exited %d with %q", s.name, status, output)
		}
	}
}

func TestFailedStartIsExplained(t *testing.T) {
	for settings, want := range map[string]string{
		"{pds: 1, pd: {flags: [-XX:+NoSuchFlag]}}":          "Unrecognized VM option 'NoSuchFlag'",
		"{pds: 1, pd: {config: {raft.rpc-timeout: never}}}": `"never"`,
	} {
		source := sourceOf("my.yaml", "system: hugegraph\nsteps: [heal]\ncluster: "+settings)
		run := runOne(t, process.New(), source)
		why := strings.Join(run.Reasons, " ")
		if run.Exit != reports.ExitInconclusive || !strings.Contains(why, "pd-0 did not start") || !strings.Contains(why, want) {
			t.Errorf("%s: got status %d and %q, want the log's %s", settings, run.Exit, why, want)
		}
	}
}

func newRunner(t *testing.T, runtime cluster.Runtime) *workflows.Runner {
	return &workflows.Runner{Systems: []cluster.System{hugegraph.New()}, Runtime: runtime, Out: t.TempDir(), Progress: testenv.Quiet{}}
}

func runOne(t *testing.T, runtime cluster.Runtime, source workflows.Source) (run reports.Run) {
	t.Helper()
	requireSoftware(t)
	if err := newRunner(t, runtime).Run(t.Context(), []workflows.Source{source}, func(r reports.Run) { run = r }); err != nil {
		t.Fatal(err)
	}
	return run
}

func sourceOf(name, text string) (source workflows.Source) {
	source.Name, source.Text = name, text
	return source
}
