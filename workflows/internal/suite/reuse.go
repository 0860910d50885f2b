package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// keptClusters has the idle clusters that later runs of a batch may reuse. It is safe for concurrent use.
type keptClusters struct {
	mu   sync.Mutex
	idle map[string][]*testbed.Testbed
	// wanted counts, by key, the sides of the jobs that have yet to end.
	wanted map[string]int
}

func newKeptClusters() *keptClusters {
	return &keptClusters{idle: map[string][]*testbed.Testbed{}, wanted: map[string]int{}}
}

// SharesNodes reports whether the job may take over another's cluster, and leave it to a third.
func (j *Job) SharesNodes() bool {
	return j.Source.Entry.Reuse && j.Obstacle == nil && j.Reuses() && !j.Script.Marks
}

// clusterKey is the same for jobs that may share a cluster, though their system has the last word. It is empty for one that may not.
func clusterKey(j *Job) string {
	if j == nil || !j.SharesNodes() {
		return ""
	}
	return fmt.Sprintln(j.Scenario.Draft().Settings(), j.System.Name(), j.Want.Release, j.Want.Build)
}

// expect notes some jobs that are to run, and returns what to call when those have ended. That closes the clusters which no other job can use.
func (k *keptClusters) expect(jobs []*Job) (ended func() []error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	var keys []string
	for _, j := range jobs {
		keys = append(keys, clusterKey(j), clusterKey(j.Other))
	}
	for _, key := range keys {
		k.wanted[key]++
	}
	return func() (leftovers []error) {
		k.mu.Lock()
		defer k.mu.Unlock()
		for _, key := range keys {
			k.wanted[key]--
			for len(k.idle[key]) > k.wanted[key] {
				leftovers = append(leftovers, k.idle[key][0].Close())
				k.idle[key] = k.idle[key][1:]
			}
		}
		return slices.DeleteFunc(leftovers, func(err error) bool { return err == nil })
	}
}

// testbedFor returns a testbed for a run, with an idle cluster if the job may have one. Call done after the run.
func (r *Runner) testbedFor(j *Job, dir string) (bed *testbed.Testbed, done func()) {
	bed, k, key := r.Testbed(dir), r.kept, clusterKey(j)
	if k == nil || key == "" {
		return bed, func() {}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if idle := k.idle[key]; len(idle) > 0 {
		idle[0].Logs, bed, k.idle[key] = bed.Logs, idle[0], idle[1:]
	}
	bed.Keep, bed.Anew = true, j.startsAnew
	return bed, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if bed.Cluster != nil {
			k.idle[key] = append(k.idle[key], bed)
		}
	}
}

// linkLogs leads from a run on reused nodes to their logs, which are in the run that started them.
func linkLogs(bed *testbed.Testbed, dir string) error {
	dir, err := filepath.Abs(dir)
	own := filepath.Join(dir, rundir.LogsFolder)
	if err != nil || bed.LogsAtStart == "" || bed.LogsAtStart == own {
		return err
	}
	target, err := filepath.Rel(dir, bed.LogsAtStart)
	if err != nil {
		return err
	}
	return os.Symlink(target, own)
}
