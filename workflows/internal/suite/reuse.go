package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/testbed"
)

// keptClusters has the idle clusters that later runs of a batch may reuse. It is safe for concurrent use.
type keptClusters struct {
	most int

	mu sync.Mutex
	// idle has the one that has waited longest first.
	idle []idleCluster
	// wanted counts, by key, the sides of the jobs that have yet to end.
	wanted map[string]int
}

type idleCluster struct {
	key string
	bed *testbed.Testbed
}

func newKeptClusters(most int) *keptClusters {
	return &keptClusters{most: most, wanted: map[string]int{}}
}

// SharesNodes reports whether the job may take over another's cluster, and leave it to a third.
func (j *Job) SharesNodes() bool {
	return j.Source.Entry.Reuse && j.Obstacle == nil && j.Reuses() && !j.Script.LeavesTraces
}

// clusterKey is the same for jobs that may share a cluster, though their system has the last word. It is empty for one that may not.
func clusterKey(j *Job) string {
	if j == nil || !j.SharesNodes() {
		return ""
	}
	return fmt.Sprintln(j.Scenario.Draft().Settings(), j.System.Name(), j.Want.Release, j.Want.Build)
}

// A job is quick if it sleeps for less than this.
const quickJob = 5 * time.Second

// InRows groups jobs, in their order, for SideBySide. Quick ones that can share a cluster follow each other, since that is sooner done than starting another.
func InRows(jobs []*Job) (rows [][]*Job) {
	open := map[string]int{}
	for _, j := range jobs {
		key := clusterKey(j)
		if at, found := open[key]; found && j.Script.Time < quickJob {
			rows[at] = append(rows[at], j)
			continue
		}
		if key != "" && j.Script.Time < quickJob {
			open[key] = len(rows)
		}
		rows = append(rows, []*Job{j})
	}
	return rows
}

// expect notes some jobs that are to run, and returns what to call when those have ended. That closes the clusters which no
// other job can use, and those that are too many.
func (k *keptClusters) expect(jobs []*Job, progress cluster.Progress) (ended func()) {
	var keys []string
	for _, j := range jobs {
		keys = append(keys, clusterKey(j), clusterKey(j.Other))
	}
	k.want(keys, 1)
	return func() {
		for _, bed := range k.want(keys, -1) {
			if err := bed.Close(); err != nil {
				progress.Note("cleaning up: " + err.Error())
			}
		}
	}
}

// want changes the count of some keys, and gives up the clusters that are then spare.
func (k *keptClusters) want(keys []string, change int) (spare []*testbed.Testbed) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, key := range keys {
		k.wanted[key] += change
	}
	var kept []idleCluster
	count := map[string]int{}
	for _, c := range slices.Backward(k.idle) {
		count[c.key]++
		if count[c.key] > k.wanted[c.key] || len(kept) == k.most {
			spare = append(spare, c.bed)
		} else {
			kept = slices.Insert(kept, 0, c)
		}
	}
	k.idle = kept
	return spare
}

// testbedFor returns a testbed for a run, with an idle cluster if the job may have one. Call done after the run.
func (r *Runner) testbedFor(j *Job, dir string) (bed *testbed.Testbed, done func()) {
	bed, k, key := r.Testbed(dir), r.kept, clusterKey(j)
	if k == nil || key == "" {
		return bed, func() {}
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if at := slices.IndexFunc(k.idle, func(c idleCluster) bool { return c.key == key }); at >= 0 {
		k.idle[at].bed.Logs, bed = bed.Logs, k.idle[at].bed
		k.idle = slices.Delete(k.idle, at, at+1)
	}
	bed.Keep, bed.Anew = true, j.startsAnew
	return bed, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if bed.Cluster != nil {
			k.idle = append(k.idle, idleCluster{key, bed})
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
