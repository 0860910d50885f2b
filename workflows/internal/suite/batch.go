package suite

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/stalemate-dev/stalemate/internal/memory"
	"github.com/stalemate-dev/stalemate/reports"
)

const (
	// A batch's clusters may take this share of the memory that is free.
	memoryShare = 0.8
	// Each job that runs may have a cluster that waits on either side.
	idlePerJob = 2
)

// SideBySide calls run for each group of jobs, in order, and for up to most at once. It gives each a runner of its own. The jobs
// that may do so share clusters. Only as many run at once as fit in memory beside reserved bytes.
func (r *Runner) SideBySide(groups [][]*Job, most int, reserved int64, run func(r *Runner, group []*Job)) {
	batch := *r
	batch.kept = newKeptClusters(idlePerJob * max(1, most))
	var ends []func()
	for _, group := range groups {
		ends = append(ends, batch.kept.expect(group, r.Progress))
	}
	room := max(1, int64(memoryShare*float64(memory.Left().Bytes))-reserved)
	free := semaphore.NewWeighted(room)
	var running errgroup.Group
	running.SetLimit(max(1, most))
	for i, group := range groups {
		own, bytes := batch, min(room, memoryOf(group[0]))
		_ = free.Acquire(context.Background(), bytes) // it fails only with its context
		running.Go(func() error {
			defer free.Release(bytes)
			defer ends[i]()
			run(&own, group)
			return nil
		})
	}
	_ = running.Wait() // none returns an error
}

// memoryOf returns what a job's nodes take, with those of its other side if they may stay up meanwhile.
func memoryOf(j *Job) int64 {
	switch {
	case j.Obstacle != nil:
		return 0
	case j.Other != nil && j.SharesNodes():
		return 2 * j.Plan.Layout().Memory
	}
	return j.Plan.Layout().Memory
}

// runBatches runs groups of variants. A batch is those in a row whose entries agree on "reuse:" and "jobs:".
func (r *Runner) runBatches(ctx context.Context, groups [][]*Job, each func(reports.Run)) {
	var handing sync.Mutex
	inTurn := func(result reports.Run) {
		handing.Lock()
		defer handing.Unlock()
		each(result)
	}
	for len(groups) > 0 {
		e := groups[0][0].Source.Entry
		size := slices.IndexFunc(groups, func(g []*Job) bool { return g[0].Source.Entry.Reuse != e.Reuse || g[0].Source.Entry.Jobs != e.Jobs })
		if size < 0 {
			size = len(groups)
		}
		batch, most := groups[:size], e.Jobs
		if len(r.Vary) > 0 { // variants are run for their timings
			most = 1
		}
		if most > 1 {
			// The longest go first, so that the batch does not end with one of them alone.
			slices.SortStableFunc(batch, func(a, b []*Job) int {
				return cmp.Or(cmp.Compare(clusterKey(a[0]), clusterKey(b[0])), cmp.Compare(b[0].expected(), a[0].expected()))
			})
		}
		r.SideBySide(batch, most, 0, func(own *Runner, variants []*Job) { own.runVariants(ctx, variants, inTurn) })
		groups = groups[size:]
	}
}
