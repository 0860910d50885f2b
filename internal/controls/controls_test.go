package controls

import (
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows"
)

// doctored maps a scenario to where its sound history comes from: a run, or a file
// under testdata/ if a run would take long. The .gz files are runs on the reference
// or, if they need a Store, on HugeGraph 1.5.0; etcd's is on 3.4.23, and PostgreSQL's on 15.18. The others are written out.
var doctored = map[string]string{
	"rocksdb/bench-catch-up":         fromRun,
	"rocksdb/bench-data":             fromRun,
	"rocksdb/highest-rate":           fromRun,
	"rocksdb/ycsb-a":                 fromRun,
	"rocksdb/ycsb-b":                 fromRun,
	"rocksdb/ycsb-c":                 fromRun,
	"rocksdb/ycsb-d":                 fromRun,
	"rocksdb/ycsb-e":                 fromRun,
	"rocksdb/ycsb-f":                 fromRun,
	"rocksdb/bench-reads":            fromRun,
	"rocksdb/chaos-reopen":           fromRun,
	"rocksdb/clock-jumps":            fromRun,
	"rocksdb/dropped-family":         fromRun,
	"rocksdb/follower":               fromRun,
	"rocksdb/list-append":            fromRun,
	"rocksdb/missing-sst":            fromRun,
	"rocksdb/partial-replay-failure": fromRun,
	"rocksdb/power-cuts":             fromRun,
	"rocksdb/primary-crash":          fromRun,
	"rocksdb/reopen-secondary":       fromRun,
	"rocksdb/shared-wal":             fromRun,
	"rocksdb/two-phase-commit":       fromRun,
	"rocksdb/unflushed-survives":     fromRun,
	"rocksdb/upgrade-rolling":        fromRun,

	"etcd/crashes":           fromRun,
	"etcd/partitions":        "etcd-partitions.jsonl.gz",
	"redis/power-cut-always": fromRun,
	"postgres/serializable":  "postgres.jsonl.gz",
	"postgres/crashes":       "postgres.jsonl.gz",

	"hugegraph/bench-rest":             "bench-rest.jsonl",
	"hugegraph/ycsb-a":                 "ycsb.jsonl.gz",
	"hugegraph/ycsb-b":                 "ycsb.jsonl.gz",
	"hugegraph/ycsb-c":                 "ycsb.jsonl.gz",
	"hugegraph/ycsb-d":                 "ycsb.jsonl.gz",
	"hugegraph/ycsb-f":                 "ycsb.jsonl.gz",
	"hugegraph/burst-frames":           "burst-frames.jsonl.gz",
	"hugegraph/clock-jumps":            "clock-jumps.jsonl.gz",
	"hugegraph/idle":                   "idle.jsonl.gz",
	"hugegraph/idle-lease":             "idle-lease.jsonl.gz",
	"hugegraph/mixed-pd-versions":      "mixed-pd-versions.jsonl.gz",
	"hugegraph/pd-linearizable":        "pd-linearizable.jsonl.gz",
	"hugegraph/power-cut-all":          "store-crash.jsonl",
	"hugegraph/slow-leader-sync":       "pd-linearizable.jsonl.gz",
	"hugegraph/store-disk-full":        "store-crash.jsonl",
	"hugegraph/store-crash":            "store-crash.jsonl",
	"hugegraph/store-clock-jumps":      "store-clock-jumps.jsonl.gz",
	"hugegraph/full-restart":           "full-restart.jsonl.gz",
	"hugegraph/graph-data":             "graph-data.jsonl.gz",
	"hugegraph/gremlin":                "gremlin.jsonl.gz",
	"hugegraph/gremlin-after-create":   "gremlin-after-create.jsonl.gz",
	"hugegraph/rolling-restart":        "rolling-restart.jsonl.gz",
	"hugegraph/one-store-of-four":      "one-store-of-four.jsonl.gz",
	"hugegraph/store-joins":            "store-failover.jsonl.gz",
	"hugegraph/upgrade-mixed-versions": "store-failover.jsonl.gz",
	"hugegraph/store-failover":         "store-failover.jsonl.gz",
}

const fromRun = ""

func TestEveryScenarioHasAControl(t *testing.T) {
	scenarios, err := new(workflows.Catalog).List()
	if err != nil {
		t.Fatal(err)
	}
	flawed, err := new(workflows.Catalog).Suite("flaws")
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range scenarios {
		_, isDoctored := doctored[s.Name]
		if len(s.Known) == 0 && !isDoctored && !slices.ContainsFunc(flawed, func(f workflows.Source) bool { return f.Name == s.Name }) {
			t.Errorf("nothing shows that %s can fail; give it a known: entry, a flaw, or a line in doctored", s.Name)
		}
	}
}

func TestEachCheckCatchesADoctoredHistory(t *testing.T) {
	testenv.Heavy(t)
	for _, name := range slices.Sorted(maps.Keys(doctored)) {
		t.Run(name, func(t *testing.T) {
			source, err := new(workflows.Catalog).Named(name)
			if err != nil {
				t.Fatal(err)
			}
			file := filepath.Join("testdata", doctored[name])
			if doctored[name] == fromRun {
				file = run(t, source)
			}
			sound, err := history.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for check, checks := range checksOf(t, source) {
				t.Run(check, func(t *testing.T) { control(t, sound, check, checks) })
			}
		})
	}
}

// A benchmark loads much data, and runs for seconds to gather latencies. A control needs neither.
var (
	benchmarkName  = regexp.MustCompile(`/(bench-|ycsb-|highest-rate)`)
	benchmarkSleep = regexp.MustCompile(`- sleep \d+s\n`)
	smallBenchmark = strings.NewReplacer("keys=1000000", "keys=100", "keys=100000", "keys=100", "rate=10000/s", "rate=1000/s",
		"within=10ms each=1s", "within=1ns each=50ms")
)

// run returns the file of a real run's history.
func run(t *testing.T, source workflows.Source) (file string) {
	r := workflows.Runner{
		Systems: []cluster.System{rocksdb.New(), hugegraph.New(reference.New()), declared.Etcd(), declared.Redis()},
		Runtime: process.New(), Seed: new(int64(1)), Out: t.TempDir(), Progress: testenv.Quiet{},
	}
	if system, _, _ := strings.Cut(source.Name, "/"); system == "hugegraph" {
		r.Releases = []string{"reference"}
	} else {
		_, err := exec.LookPath(map[string]string{"rocksdb": "mvn", "etcd": "etcd", "redis": "redis-server"}[system])
		testenv.Need(t, err)
	}
	if benchmarkName.MatchString(source.Name) {
		source.Text = benchmarkSleep.ReplaceAllString(smallBenchmark.Replace(source.Text), "- sleep 700ms\n")
	}
	err := r.Run(t.Context(), []workflows.Source{source}, func(run reports.Run) { file = filepath.Join(run.Dir, "history.jsonl") })
	if err != nil {
		t.Fatal(err)
	}
	return file
}

// checksOf returns each of a scenario's checks by itself, since a read that one
// check reports is not reported again by another.
func checksOf(t *testing.T, source workflows.Source) map[string]checker.Checks {
	var scenario struct{ Checks map[string]yaml.RawMessage }
	if err := yaml.Unmarshal([]byte(source.Text), &scenario); err != nil || len(scenario.Checks) == 0 {
		t.Fatalf("found no checks: %v", err)
	}
	each := map[string]checker.Checks{}
	for name, value := range scenario.Checks {
		var checks checker.Checks
		if err := checks.Set(name, string(value)); err != nil {
			t.Fatal(err)
		}
		each[name] = checks
	}
	return each
}
