package explore

import (
	"cmp"
	"context"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/pace"
	"github.com/stalemate-dev/stalemate/workflows/internal/cases"
)

const (
	// A run is taken to be waiting, and not working, once it has lasted leastWait and waitFactor times the quickest.
	leastWait  = 300 * time.Millisecond
	waitFactor = 6
	// A spare worker looks this often for a run to stand in for.
	sparePoll = 20 * time.Millisecond
)

// pool has a search's workers. It may have a spare one work for each run that only waits. RocksDB, for one,
// sleeps for a second after an error in a flush, and it takes several time-outs to confirm a hang.
type pool struct {
	// waitBegan is told when a run has begun to wait. It is nil if the number of workers is fixed.
	waitBegan chan struct{}
	// waiting counts runs, and ended workers. Each gives a spare worker a turn, so the spare ones end one after another.
	waiting, ended atomic.Int64
	quickest       atomic.Int64
	// size is how many workers the search settled on, without the spare ones.
	size atomic.Int64
	// firstCase, unless nil, is told when a case has ended.
	firstCase chan struct{}
}

func tell(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// watch times a run, until done is called.
func (p *pool) watch() (done func()) {
	began, quickest := time.Now(), time.Duration(p.quickest.Load())
	timer := time.AfterFunc(max(leastWait, waitFactor*quickest), func() {
		p.waiting.Add(1)
		if quickest > 0 {
			tell(p.waitBegan)
		}
	})
	return func() {
		if !timer.Stop() {
			p.waiting.Add(-1)
		}
		if took, least := int64(time.Since(began)), p.quickest.Load(); least == 0 || took < least {
			p.quickest.Store(took)
		}
	}
}

// needs reports whether a worker, counted from 0, has a turn.
func (p *pool) needs(worker int) bool {
	return int64(worker) < p.size.Load()+p.waiting.Load()+p.ended.Load()
}

// awaitTurn keeps a spare worker idle until it is needed. More clusters at once would only slow each other.
func (p *pool) awaitTurn(ctx context.Context, worker int) {
	for p.waitBegan != nil && !p.needs(worker) {
		if pace.Sleep(ctx, sparePoll) != nil {
			return
		}
	}
}

// runWorkers returns, once all have ended, the obstacle that each met. The first worker takes over a runner.
func (e *exploration) runWorkers(ctx context.Context, first *cases.Runner) (obstacles []error) {
	started, ended := 0, make(chan error)
	start := func() {
		runner, worker := first, started
		if started > 0 {
			runner = e.newRunner(started)
		}
		for side := runner; side != nil; side = side.Other {
			e.source.Equip(side)
		}
		started++
		go func() { ended <- e.work(ctx, runner, worker) }()
	}
	most := min(jobsPerCore*runtime.GOMAXPROCS(0), maxDefaultJobs)
	jobs := cmp.Or(e.Jobs, e.space.Jobs, most)
	if e.Jobs == 0 && e.job.HasCheapClusters() {
		e.pool.waitBegan = make(chan struct{}, maxDefaultJobs)
	}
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
			e.pool.ended.Add(1)
		case <-e.pool.waitBegan:
			if started < maxDefaultJobs && obstacles == nil && e.pool.needs(started) {
				start()
			}
		}
	}
	return obstacles
}
