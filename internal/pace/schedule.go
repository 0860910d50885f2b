package pace

import (
	"context"
	"math"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// NotStopped is the stopping time of a schedule that is still running.
	NotStopped = math.MaxInt64
	// StopGrace is how long a stopped schedule goes on giving out what was already due.
	StopGrace = int64(20 * time.Millisecond)
	// AfterFailure is how long a worker in a closed loop waits after an operation that was not ok.
	// Otherwise a dead node would use up the schedule's limit in a moment.
	AfterFailure = 10 * time.Millisecond
)

// Clock is the time of a schedule, in nanoseconds.
type Clock interface {
	Ran() int64
	// Stopped returns when the schedule was stopped, or NotStopped.
	Stopped() int64
}

// Schedule says when a stream's operations are due. It is open-loop: each is due at a time
// fixed in advance, however long earlier ones take.
type Schedule struct {
	Start int64
	// Rate is operations a second. An infinite one makes a closed loop, in which nothing is
	// due and each worker takes an operation as soon as it is free.
	Rate float64
	// Burst, unless 0, has that many operations fall due together.
	Burst int
	// Several streams may take turns. This one has operations Next, Next+Stride, and so on below Limit.
	Next, Stride, Limit int
	// Workers is the most operations in flight.
	Workers int
	// Early lets an operation be given out up to 200 µs before it is due, so that most are not late.
	// The latency of such an operation counts from its call.
	Early bool
}

// ClosedLoop reports whether the rate is infinite.
func (s *Schedule) ClosedLoop() bool { return s.Rate > math.MaxFloat64 }

// Due returns when operation n is due.
func (s *Schedule) Due(n int) int64 {
	if s.Burst > 0 {
		n -= n % s.Burst
	}
	return s.Start + int64(min(float64(n)/s.Rate*float64(time.Second), 1<<62))
}

// Worker performs operations until take has no more. take waits until the next is due.
type Worker func(take func() (n int, more bool))

// Run gives out operations from Next on, which it advances, and returns when all its workers
// have. Once the clock says that it is stopped, ending ctx wakes those that sleep.
func (s *Schedule) Run(ctx context.Context, clock Clock, work Worker) {
	if s.ClosedLoop() {
		s.runClosed(clock, work)
		return
	}
	q := &queue{Schedule: s, ctx: ctx, clock: clock, work: work, turn: make(chan struct{}, 1), timer: NewTimer(), unstarted: s.Workers}
	defer q.timer.Close()
	q.startWorker()
	q.workers.Wait()
}

func (s *Schedule) runClosed(clock Clock, work Worker) {
	var workers sync.WaitGroup
	var next atomic.Int64
	next.Store(int64(s.Next))
	take := func() (int, bool) {
		if clock.Stopped() != NotStopped {
			return 0, false
		}
		n := int(next.Add(int64(s.Stride))) - s.Stride
		return n, n < s.Limit
	}
	for range s.Workers {
		workers.Go(func() { work(take) })
	}
	workers.Wait()
	s.Next = int(next.Load())
}

// queue is a paced schedule that is running. Free workers take turns to sleep until the next
// operation is due. The worker that wakes also sends, so no hand-over adds to the latency.
type queue struct {
	*Schedule
	ctx     context.Context
	clock   Clock
	work    Worker
	workers sync.WaitGroup
	// free counts the workers that are waiting for an operation.
	free atomic.Int32

	// turn is a lock. The worker that holds it owns Next and the fields below.
	turn      chan struct{}
	timer     *Timer
	unstarted int
	lead      lead
}

func (q *queue) startWorker() {
	q.unstarted--
	q.free.Add(1)
	q.workers.Go(func() {
		busy := false
		q.work(func() (int, bool) {
			if busy {
				q.free.Add(1)
			}
			busy = true
			return q.take()
		})
	})
}

// take starts another worker if no other is free.
func (q *queue) take() (n int, more bool) {
	q.turn <- struct{}{}
	defer func() { <-q.turn }()
	if n = q.Next; n >= q.Limit {
		return 0, false
	}
	due, now := q.Due(n), q.clock.Ran()
	wake, ran := due-int64(q.lead), now
	for ; ran < wake; ran = q.clock.Ran() {
		if q.timer.Sleep(q.ctx, time.Duration(wake-ran)) != nil {
			return 0, false
		}
	}
	if q.Early && now < due {
		q.lead.note(ran - due)
	}
	if stopped := q.clock.Stopped(); due > stopped || now-StopGrace > stopped {
		return 0, false
	}
	q.Next += q.Stride
	if q.free.Add(-1) == 0 && q.unstarted > 0 {
		q.startWorker()
	}
	return n, true
}
