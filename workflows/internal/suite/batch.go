package suite

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/internal/memory"
	"github.com/stalemate-dev/stalemate/reports"
)

const (
	// A cluster keeps about this many cores busy while it starts.
	coresPerStart = 2
	// A batch's clusters may take this share of the memory that is free.
	memoryShare = 0.7
)

// SideBySide calls run for each group of jobs, in order, and for up to most at once. It gives each a runner of its own.
// The jobs that may do so share clusters. Only as many clusters start at once as the cores can take, and run at once as fit in memory.
func (r *Runner) SideBySide(groups [][]*Job, most int, run func(r *Runner, group []*Job)) {
	batch := *r
	batch.kept = newKeptClusters()
	if largest := slices.Max(append(memoryOf(groups), 0)); largest > 0 && most > 1 {
		most = min(most, int(memoryShare*float64(memory.Left().Bytes)/float64(largest)))
		batch.starts = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/coresPerStart))
	}
	var ends []func() []error
	for _, group := range groups {
		ends = append(ends, batch.kept.expect(group))
	}
	var running errgroup.Group
	running.SetLimit(max(1, most))
	for i, group := range groups {
		running.Go(func() error {
			run(new(batch), group)
			for _, err := range ends[i]() {
				r.Progress.Note("cleaning up: " + err.Error())
			}
			return nil
		})
	}
	_ = running.Wait() // none returns an error
}

// memoryOf returns what each job's nodes take, with those of its other side if they may stay up meanwhile.
func memoryOf(groups [][]*Job) (bytes []int64) {
	for _, j := range slices.Concat(groups...) {
		if j.Obstacle == nil && j.Other != nil && j.SharesNodes() {
			bytes = append(bytes, 2*j.Plan.Layout().Memory)
		} else if j.Obstacle == nil {
			bytes = append(bytes, j.Plan.Layout().Memory)
		}
	}
	return bytes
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
		r.SideBySide(batch, most, func(own *Runner, variants []*Job) { own.runVariants(ctx, variants, inTurn) })
		groups = groups[size:]
	}
}
