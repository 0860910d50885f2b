package workflows

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/testenv"
	"github.com/stalemate-dev/stalemate/reports"
)

func suiteJobs(t *testing.T, name string, releases ...string) []*job {
	t.Helper()
	r := &Runner{Systems: []cluster.System{rocksdb.New(), hugegraph.New(reference.New())}, Runtime: process.New(), Releases: releases}
	sources, err := Suite(name)
	if err != nil {
		t.Fatal(err)
	}
	jobs, err := r.list(sources)
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

func TestNamedSuitesAreValid(t *testing.T) {
	for _, name := range SuiteNames() {
		if len(suiteJobs(t, name)) == 0 {
			t.Errorf("%s is empty", name)
		}
	}
	sources, _ := Suite("nightly")
	var covered []string
	for _, s := range sources {
		covered = append(covered, s.Name)
	}
	if slices.Sort(covered); !slices.Equal(covered, slices.Sorted(slices.Values(names()))) {
		t.Errorf("nightly does not have each scenario once: %v", covered)
	}
}

func TestShardsSplitEvenlyAndLoseNothing(t *testing.T) {
	all := suiteJobs(t, "nightly")
	longest := slices.MaxFunc(all, func(a, b *job) int { return int(a.expected() - b.expected()) }).expected()
	for _, of := range []int{1, 2, 7, maxShards} {
		taken, loads := map[*job]int{}, make([]time.Duration, of)
		for i := range of {
			for _, j := range (Shard{i + 1, of}).take(slices.Clone(all)) {
				taken[j]++
				loads[i] += j.expected()
			}
		}
		if slices.ContainsFunc(all, func(j *job) bool { return taken[j] != 1 }) || slices.Max(loads)-slices.Min(loads) > longest {
			t.Errorf("%d shards take %d of %d jobs, with loads %v", of, len(taken), len(all), loads)
		}
	}
}

func TestEachSystemGetsItsOwnReleases(t *testing.T) {
	for asked, want := range map[string]string{
		"":                            "hugegraph 1.5.0, hugegraph reference, rocksdb 10.4.2, rocksdb 11.8.1, rocksdb 8.11.4",
		"6.29.5 1.7.0 12.0.0":         "hugegraph 1.7.0, rocksdb 12.0.0, rocksdb 6.29.5",
		"10.2.1":                      "hugegraph skipped, rocksdb 10.2.1",
		"HugeGraph=9.0.0 rocksdb=1.0": "hugegraph 9.0.0, rocksdb 1.0",
		"reference":                   "hugegraph reference, rocksdb skipped",
	} {
		var got []string
		for _, j := range suiteJobs(t, "nightly", append([]string(nil), strings.Fields(asked)...)...) {
			if j.want.Release == "" && j.skippable() {
				j.want.Release = "skipped"
			}
			got = append(got, j.scenario.System+" "+j.want.Release)
		}
		if slices.Sort(got); strings.Join(slices.Compact(got), ", ") != want {
			t.Errorf("--release %s runs %v", asked, slices.Compact(got))
		}
	}
}

func TestKeepDropsOnlyItsOwnOldResults(t *testing.T) {
	dir, first := t.TempDir(), time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	if err := os.Mkdir(filepath.Join(dir, "20200101-000000.000000-mine"), 0o777); err != nil {
		t.Fatal(err)
	}
	for _, day := range []int{0, 20, 20, 40} {
		run := reports.Run{Started: first.AddDate(0, 0, day)}
		run.Format, run.Scenario, run.Verdict = history.Format, "../a", "held"
		if err := (&Archive{Index: reports.Index{Runs: []reports.Run{run}}}).Keep(dir); err != nil {
			t.Fatal(err)
		}
	}
	entries, _ := os.ReadDir(dir)
	if runs, err := LoadBaseline(t.Context(), dir); err != nil || len(runs) != 2 || len(entries) != 3 {
		t.Errorf("%d runs in %v, and error %v", len(runs), entries, err)
	}
}

func TestNodesAreSampled(t *testing.T) {
	inBothRuntimes(t, func(t *testing.T, r *Runner) {
		run := runText(t, r, "steps: [put primary k, restart secondary-0]")
		pids := map[string]map[int]bool{}
		for _, s := range newPage(run, nil).Samples {
			if pids[s.Node] == nil {
				pids[s.Node] = map[int]bool{}
			}
			if s.RSSBytes > 1e6 && s.Threads > 1 && s.OpenFiles > 2 {
				pids[s.Node][s.PID] = true
			}
		}
		if got := fmt.Sprint(len(pids["primary"]), len(pids["secondary-0"]), len(pids[history.Harness])); got != "1 2 1" {
			t.Errorf("processes sampled: %v", pids)
		}
	})
}

// BenchmarkFrozenNode freezes a real node for 1 s in every 10. A tenth of the
// gets wait evenly from 0 to 1 s, so arithmetic gives a p99 of 900 ms.
func BenchmarkFrozenNode(b *testing.B) {
	r := &Runner{Systems: []cluster.System{rocksdb.New()}, Runtime: process.New(), Out: b.TempDir(), Progress: testenv.Quiet{}}
	source := Source{Name: "frozen", Text: `
system: rocksdb
steps:
  - start register write-rate=0 read=secondary-0 read-rate=500/s
  - repeat: 3
    steps: [sleep 4s, pause secondary-0, sleep 1s, resume secondary-0, sleep 5s]
  - stop
`}
	err := r.Run(b.Context(), []Source{source}, func(run reports.Run) {
		if len(run.Latency) == 0 || run.Latency[0].Service == nil {
			b.Fatal(run.Reasons)
		}
		gets := run.Latency[0]
		b.ReportMetric(0, "ns/op")
		b.ReportMetric(float64(gets.P99NS)/1e6, "p99-ms")
		b.ReportMetric(100*math.Abs(float64(gets.P99NS)/900e6-1), "%-from-900ms")
		b.ReportMetric(float64(gets.Service.P99NS)/1e6, "service-p99-ms")
	})
	if err != nil {
		b.Fatal(err)
	}
}

// Jobs of two releases alternate, so equal weights would deal all the slow ones to one shard.
func TestShardsShareTheSlowRelease(t *testing.T) {
	all, slow := suiteJobs(t, "nightly"), [2]int{}
	for i := range slow {
		for _, j := range (Shard{i + 1, 2}).take(slices.Clone(all)) {
			if j.want.Release == "1.5.0" {
				slow[i]++
			}
		}
	}
	if 2*min(slow[0], slow[1]) < max(slow[0], slow[1]) {
		t.Errorf("the shards start %v JVM clusters", slow)
	}
}
