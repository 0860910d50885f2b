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
	// The pool looks this often at how busy the cores are. It takes a spare worker on if they are less so than roomy, and lets one go above crowded.
	poolInterval   = 250 * time.Millisecond
	roomy, crowded = 0.8, 0.92
	// A spare worker looks this often for its turn.
	sparePoll = 20 * time.Millisecond
)

// pool has a search's workers. It may have spare ones work while the others leave cores idle. RocksDB, for one,
// sleeps for a second after an error in a flush, and it takes several time-outs to confirm a hang.
type pool struct {
	// size is how many workers the search settled on, and spare how many more have a turn now.
	size, spare atomic.Int64
	// ending says that some worker has ended. All others then have a turn, so that they end too.
	ending atomic.Bool
	// firstCase, unless nil, is told when a case has ended.
	firstCase chan struct{}
}

func tell(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// adjust takes the share of the cores that has lately been busy.
func (p *pool) adjust(busy float64) {
	switch spare := p.spare.Load(); {
	case busy < roomy && p.size.Load()+spare < maxDefaultJobs:
		p.spare.Add(1)
	case busy > crowded && spare > 0:
		p.spare.Add(-1)
	}
}

// needs reports whether a worker, counted from 0, has a turn.
func (p *pool) needs(worker int) bool {
	return int64(worker) < p.size.Load()+p.spare.Load() || p.ending.Load()
}

// awaitTurn keeps a spare worker idle until it is needed. More clusters at once would only slow each other.
func (p *pool) awaitTurn(ctx context.Context, worker int) {
	for worker > 0 && !p.needs(worker) {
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
	var ticks <-chan time.Time
	if e.Jobs == 0 && e.job.HasCheapClusters() {
		ticks = time.Tick(poolInterval)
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
	for looked, busy := time.Now(), busySeconds(); len(obstacles) < started; {
		select {
		case obstacle := <-ended:
			obstacles = append(obstacles, obstacle)
			e.pool.ending.Store(true)
		case <-ticks:
			before, passed := busy, time.Since(looked)
			looked, busy = time.Now(), busySeconds()
			if busy > 0 { // otherwise the machine does not say
				e.pool.adjust((busy - before) / passed.Seconds() / float64(runtime.GOMAXPROCS(0)))
			}
			if obstacles == nil && e.pool.needs(started) {
				start()
			}
		}
	}
	return obstacles
}
