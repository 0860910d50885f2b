package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

func needPrograms(t *testing.T, names ...string) {
	t.Helper()
	for _, name := range names {
		_, err := exec.LookPath(name)
		testenv.Need(t, err)
	}
}

// copyOf returns a copy of a folder of this module.
func copyOf(t *testing.T, folder string) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(filepath.Join("../../..", folder))); err != nil {
		t.Fatal(err)
	}
	return dir
}

// starterWith returns the folder that "stalemate init" writes, with one text in one file replaced.
func starterWith(t *testing.T, file, from, to string) string {
	t.Helper()
	needPrograms(t, "python3")
	dir := copyOf(t, "cli/starter")
	text, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil || !strings.Contains(string(text), from) {
		t.Fatalf("%s has no %q: %v", file, from, err)
	}
	if err := os.WriteFile(filepath.Join(dir, file), []byte(strings.Replace(string(text), from, to, 1)), 0o666); err != nil {
		t.Fatal(err)
	}
	return dir
}

func runStarter(t *testing.T, dir, text string) reports.Run {
	t.Helper()
	return runOperand(t, rocksRunner(t), scenarioIn(t, dir, "system: ./kv.system.yaml\n"+text))
}

func TestAPromiseDecidesWhetherALossIsAViolation(t *testing.T) {
	t.Parallel()
	const steps = "steps: [put store-0 k, power-cut store-0, restart store-0, get store-0 k, put store-0 k, get store-0 k]\nchecks: {staleness: catch-up}\n"
	const sync = "os.fsync(log.fileno())  # remove"
	expectRun(t, runStarter(t, starterWith(t, "server.py", sync, sync), steps), reports.ExitOK)
	careless := starterWith(t, "server.py", sync, "pass  #")
	expectRun(t, runStarter(t, careless, steps), reports.ExitViolated, "stale-read")
	expectRun(t, runStarter(t, careless, steps+"cluster: {survive-power-cut: 1h}"), reports.ExitOK)
	expectRun(t, runStarter(t, careless, steps+"cluster: {survive-power-cut: 1ns}"), reports.ExitViolated, "stale-read")
}

// Each driver first reports a value that nobody wrote, which would be a violation if it were trusted.
func TestADriverThatMisbehavesGivesNoVerdict(t *testing.T) {
	for want, misbehave := range map[string]string{
		"exit status 7.*last words": `print("last words", file=sys.stderr, flush=True); __import__("os")._exit(7)`,
		"unanswered":                `return`,
		"more than 64 MiB":          `sys.stdout.write("x" * 70_000_000)`,
		"a second time":             `print(json.dumps(reply), flush=True)`,
		"is not a reply":            `print("hello", flush=True)`,
		`needs an "outcome"`:        `reply["outcome"] = "fine"`,
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			dir := starterWith(t, "driver.py", "    with printing:\n",
				"    if request['key'] == 'lie': reply['value'] = '99'\n    if request['key'] == 'bad': "+misbehave+"\n    with printing:\n")
			run := runStarter(t, dir, "timeout: 2s\nsteps: [get store-0 lie, put store-0 bad, get store-0 bad]")
			expectRun(t, run, reports.ExitInconclusive)
			for part := range strings.SplitSeq(want, ".*") {
				if !strings.Contains(run.Reasons[0], part) {
					t.Errorf("the reason lacks %q: %s", part, run.Reasons)
				}
			}
		})
	}
}

func TestDoctorNamesTheVerbThatIsWrong(t *testing.T) {
	dir := starterWith(t, "server.py", `request["op"] != "get"`, `request["op"] == "put"`)
	found, err := rocksRunner(t).Examine(t.Context(), filepath.Join(dir, "kv.system.yaml"))
	wrong := slices.DeleteFunc(slices.Clone(found), func(d cluster.Diagnosis) bool { return d.OK })
	if err != nil || len(wrong) != 1 || wrong[0].Subject != "store delete" || !strings.Contains(wrong[0].Detail, "kv.system.yaml:12: ") {
		t.Errorf("got %v, with error %v", found, err)
	}
}

func TestTheServiceThatEmbedsRocksDB(t *testing.T) {
	t.Parallel()
	needPrograms(t, "g++")
	_, err := os.Stat("/usr/include/rocksdb/db.h")
	testenv.Need(t, err)
	dir := copyOf(t, "examples/rocksdb-service")
	for _, words := range [][]string{
		{"go", "build", "-buildvcs=false", "-o", dir + "/bin/driver", "../../../examples/rocksdb-service/driver"},
		{"g++", "-std=c++17", dir + "/service.cc", "-o", dir + "/bin/service", "-lrocksdb", "-pthread"},
	} {
		if out, err := exec.CommandContext(t.Context(), words[0], words[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", words, err, out)
		}
	}
	r := rocksRunner(t)
	expectRun(t, runOperand(t, r, dir+"/power-cuts.yaml"), reports.ExitOK)
	r.Overrides = []string{"cluster.sync=false"}
	expectRun(t, runOperand(t, r, dir+"/power-cuts.yaml"), reports.ExitViolated, "not-linearizable")
}

// Package controls has the scenarios that hold.
func TestEtcdAndRedis(t *testing.T) {
	needPrograms(t, "etcd", "redis-server", "micromamba")
	inBothRuntimes(t, func(t *testing.T, r *workflows.Runner) {
		r.Systems = []cluster.System{declared.Etcd(), declared.Redis()}
		expectRun(t, runOperand(t, r, "redis/power-cut-everysec"), reports.ExitOK, "stale-read")
		stale := "redis/stalled-replica"
		if r.Runtime.Name() == "docker" {
			stale = "etcd/serializable-reads"
		}
		run := runOperand(t, r, stale)
		expectRun(t, run, reports.ExitOK, "stale-read")
		if time.Duration(*run.StalenessNS) < 2*time.Second {
			t.Errorf("%s: a node that was cut off for 2 s was %d ns stale", stale, *run.StalenessNS)
		}
		r.Releases = []string{"3.4.16"}
		expectRun(t, runOperand(t, r, "etcd/lost-put"), reports.ExitOK, "stale-read")
	})
}
