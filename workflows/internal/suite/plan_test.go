package suite

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference"
	"github.com/stalemate-dev/stalemate/cluster/process"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb"
	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
)

var builtin = catalog.Catalog{os.DirFS("../..")}

func suiteJobs(t *testing.T, name string, releases ...string) []*Job {
	t.Helper()
	r := &Runner{Systems: []cluster.System{rocksdb.New(), hugegraph.New(reference.New())}, Runtime: process.New(), Releases: releases, Catalog: builtin}
	if name == "hugegraph-upgrade" {
		r.Against = "1.5.0"
	}
	sources, err := builtin.Suite(name)
	if err != nil {
		t.Fatal(err)
	}
	jobs, err := r.list(t.Context(), sources)
	if err != nil {
		t.Fatal(err)
	}
	return jobs
}

func TestNamedSuitesAreValid(t *testing.T) {
	for _, name := range builtin.SuiteNames() {
		if name != "upgrade" && len(suiteJobs(t, name)) == 0 { // that needs two sides, and has a test of its own
			t.Errorf("%s is empty", name)
		}
	}
	sources, _ := builtin.Suite("nightly")
	var covered []string
	for _, s := range sources {
		if s.Entry.Sweep == nil {
			covered = append(covered, s.Name)
		}
	}
	slices.Sort(covered)
	if !slices.Equal(covered, slices.Sorted(slices.Values(builtin.Names()))) {
		t.Errorf("nightly does not have each scenario once: %v", covered)
	}
}

func TestShardsSplitEvenlyAndLoseNothing(t *testing.T) {
	all := suiteJobs(t, "nightly")
	longest := slices.MaxFunc(all, func(a, b *Job) int { return int(a.expected() - b.expected()) }).expected()
	for _, of := range []int{1, 2, 7, rundir.MaxShards} {
		taken, loads := map[*Job]int{}, make([]time.Duration, of)
		for i := range of {
			for _, j := range take(rundir.Shard{Index: i + 1, Of: of}, slices.Clone(all)) {
				taken[j]++
				loads[i] += j.expected()
			}
		}
		if slices.ContainsFunc(all, func(j *Job) bool { return taken[j] != 1 }) || slices.Max(loads)-slices.Min(loads) > longest {
			t.Errorf("%d shards take %d of %d jobs, with loads %v", of, len(taken), len(all), loads)
		}
	}
}

func TestEachSystemGetsItsOwnReleases(t *testing.T) {
	for asked, want := range map[string]string{
		"":                            "hugegraph 1.5.0, hugegraph reference, rocksdb 10.4.2, rocksdb 11.14.0, rocksdb 11.8.1, rocksdb 8.11.4",
		"6.29.5 1.7.0 12.0.0":         "hugegraph 1.7.0, rocksdb 12.0.0, rocksdb 6.29.5",
		"10.2.1":                      "hugegraph skipped, rocksdb 10.2.1",
		"HugeGraph=9.0.0 rocksdb=1.0": "hugegraph 9.0.0, rocksdb 1.0",
		"reference":                   "hugegraph reference, rocksdb skipped",
	} {
		var got []string
		for _, j := range suiteJobs(t, "nightly", append([]string(nil), strings.Fields(asked)...)...) {
			if j.Want.Release == "" && j.skippable() {
				j.Want.Release = "skipped"
			}
			got = append(got, j.Scenario.System+" "+j.Want.Release)
		}
		slices.Sort(got)
		if strings.Join(slices.Compact(got), ", ") != want {
			t.Errorf("--release %s runs %v", asked, slices.Compact(got))
		}
	}
}

// Jobs of two releases alternate, so equal weights would deal all the slow ones to one shard.
func TestShardsShareTheSlowRelease(t *testing.T) {
	all, slow := suiteJobs(t, "nightly"), [2]int{}
	for i := range slow {
		for _, j := range take(rundir.Shard{Index: i + 1, Of: 2}, slices.Clone(all)) {
			if j.Want.Release == "1.5.0" {
				slow[i]++
			}
		}
	}
	if 2*min(slow[0], slow[1]) < max(slow[0], slow[1]) {
		t.Errorf("the shards start %v JVM clusters", slow)
	}
}

func TestTheNightlyTakesUpASystemThatTheProgramHas(t *testing.T) {
	r := &Runner{Systems: []cluster.System{declared.Etcd(), declared.Redis()}, Runtime: process.New(), Catalog: builtin}
	sources, _ := builtin.Suite("nightly")
	jobs, err := r.list(t.Context(), sources)
	ofOthers := func(j *Job) bool { return j.Scenario.System != "etcd" && j.Scenario.System != "redis" }
	if err != nil || len(jobs) < 2 || slices.ContainsFunc(jobs, ofOthers) {
		t.Errorf("got %d jobs, and %v", len(jobs), err)
	}
}
