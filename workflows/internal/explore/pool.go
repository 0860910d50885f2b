package explore

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
)

// A case is taken to be waiting, and not working, once it has lasted leastWait and waitFactor times the quickest.
const (
	leastWait  = 300 * time.Millisecond
	waitFactor = 6
)

// pool has a search's workers. It may add one for each case that only waits. RocksDB, for one, sleeps
// for a second after an error in a flush, and a sweep has many such cases in a row.
type pool struct {
	// waiting is nil if the number of workers is fixed.
	waiting  chan struct{}
	quickest atomic.Int64
	// size is how many workers the search settled on.
	size atomic.Int64
	// firstCase, unless nil, is told when a case has ended.
	firstCase chan struct{}
}

// watch times a case, until done is called.
func (p *pool) watch() (done func()) {
	began, quickest := time.Now(), time.Duration(p.quickest.Load())
	timer := time.AfterFunc(max(leastWait, waitFactor*quickest), func() {
		if quickest == 0 {
			return
		}
		select {
		case p.waiting <- struct{}{}:
		default:
		}
	})
	return func() {
		timer.Stop()
		select {
		case p.firstCase <- struct{}{}:
		default:
		}
		if took, least := int64(time.Since(began)), p.quickest.Load(); least == 0 || took < least {
			p.quickest.Store(took)
		}
	}
}

// runWorkers returns, once all have ended, the obstacle that each met. The first worker takes over a runner.
func (e *exploration) runWorkers(ctx context.Context, first *cases.Runner) (obstacles []error) {
	started, ended := 0, make(chan error)
	start := func() {
		runner := first
		if started > 0 {
			runner = e.newRunner(started)
		}
		for side := runner; side != nil; side = side.Other {
			e.source.Equip(side)
		}
		started++
		go func() { ended <- e.work(ctx, runner) }()
	}
	most := min(jobsPerCore*runtime.GOMAXPROCS(0), maxDefaultJobs)
	jobs := cmp.Or(e.Jobs, e.space.Jobs, most)
	if jobs == cluster.JobsByCost {
		e.pool.firstCase = make(chan struct{}, 1)
		stop := measureCost()
		start()
		select {
		case <-e.pool.firstCase:
		case obstacle := <-ended:
			obstacles = append(obstacles, obstacle)
		}
		jobs = stop().jobs(runtime.GOMAXPROCS(0), most)
	}
	e.pool.size.Store(int64(jobs))
	for started < jobs && obstacles == nil {
		start()
	}
	for len(obstacles) < started {
		select {
		case obstacle := <-ended:
			obstacles = append(obstacles, obstacle)
		case <-e.pool.waiting:
			if started < maxDefaultJobs && obstacles == nil {
				start()
			}
		}
	}
	return obstacles
}
