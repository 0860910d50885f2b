package history

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// heartbeat is how often an idle recorder reads its clock.
	heartbeat = 50 * time.Millisecond
	// leastSuspension is the shortest gap between two readings that counts as a
	// suspension. A busy machine delays a heartbeat by far less.
	leastSuspension = int64(500 * time.Millisecond)
	// readingStep is how far the clock moves before a reading is noted, so that
	// most readings take no lock.
	readingStep = int64(time.Millisecond)
	// wakingTime is the notice that a run gives before its turn begins.
	wakingTime = int64(2 * time.Millisecond)
)

// clock is a run's clock. It is read at least once a heartbeat, so a long gap
// between readings is a span in which the whole process did not run.
type clock struct {
	start time.Time
	// lastRead is the last reading that was noted, and lost the sum of all suspensions.
	// waited is the part of lost in which the run stood aside.
	lastRead, lost, waited atomic.Int64
	// losses has an entry for each suspension, in order. It is replaced, and never changed, under mu.
	losses atomic.Pointer[[]loss]

	mu sync.Mutex
	// unlogged has the suspensions that are not yet in the history.
	unlogged []Op
	// stopped says that the heartbeat has ended, so gaps no longer mean anything.
	stopped bool
}

// loss is the sum of all suspensions up to one that began once the harness had run for so long.
type loss struct{ ran, lost int64 }

// lose notes a suspension, and returns the sum of all. It needs mu.
func (c *clock) lose(from, to int64) (lost int64) {
	var all []loss
	if earlier := c.losses.Load(); earlier != nil {
		all = *earlier
	}
	lost = c.lost.Load()
	c.losses.Store(new(append(all, loss{from - lost, lost + to - from})))
	return c.lost.Add(to - from)
}

func (c *clock) now() int64 {
	now := int64(time.Since(c.start))
	if now-c.lastRead.Load() <= readingStep {
		return now
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	now = int64(time.Since(c.start))
	if from := c.lastRead.Load() + readingStep; now-from >= leastSuspension && !c.stopped {
		c.lose(from, now)
		c.unlogged = append(c.unlogged, Op{Call: from, Return: new(now)})
	}
	c.lastRead.Store(now)
	return now
}

func (c *clock) takeUnlogged() (spans []Op) {
	c.mu.Lock()
	defer c.mu.Unlock()
	spans, c.unlogged = c.unlogged, nil
	return spans
}

func (c *clock) stop() {
	c.now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.stopped = true
}

// Now reads the run's clock, which goes on while the harness is suspended.
func (r *Recorder) Now() int64 { return r.clock.now() }

// Running splits Now into the time for which the harness has run, and the time
// for which it was Suspended.
func (r *Recorder) Running() (ran, lost int64) {
	for {
		lost = r.clock.lost.Load()
		now := r.Now()
		if lost == r.clock.lost.Load() {
			return now - lost, lost
		}
	}
}

// TimeOf returns when the harness had run for so long. What fell due before a suspension thus keeps its wait through it.
func (r *Recorder) TimeOf(ran int64) int64 {
	losses := r.clock.losses.Load()
	if losses == nil {
		return ran
	}
	after, _ := slices.BinarySearchFunc(*losses, ran, func(l loss, ran int64) int { return cmp.Compare(l.ran, ran) })
	if after == 0 {
		return ran
	}
	return ran + (*losses)[after-1].lost
}

// StandAside suspends the run while wait runs: whatever reads the clock meanwhile blocks, so neither
// function may. wake is told, a moment ahead, when the run goes on and how much time it will then have lost.
func (r *Recorder) StandAside(wait func(), wake func(at, lost int64)) {
	c := &r.clock
	c.now()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lastRead.Store(-maxTime) // so that every reading asks for the lock
	from := int64(time.Since(c.start))
	wait()
	until := int64(time.Since(c.start)) + wakingTime
	c.waited.Add(until - from)
	c.unlogged = append(c.unlogged, Op{Call: from, Return: &until, Args: []string{OthersTurn}})
	wake(until, c.lose(from, until))
	for int64(time.Since(c.start)) < until {
		pace.Block(time.Duration(until) - time.Since(c.start))
	}
	c.lastRead.Store(int64(time.Since(c.start)))
}

// Waited returns the part of the lost time in which the run stood aside.
func (r *Recorder) Waited() int64 { return r.clock.waited.Load() }

// WithTimeout is context.WithTimeoutCause, but counts only the time in which
// the harness runs: a suspension moves the deadline. Use it for each time-out
// that can become a finding or end a run. The cause may be nil.
func (r *Recorder) WithTimeout(parent context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	ran, _ := r.Running()
	t := &timeout{Context: ctx, recorder: r, end: ran + min(int64(d), maxTime), cause: cause, cancel: cancel}
	if cause == nil {
		t.cause = context.DeadlineExceeded
	}
	t.expire()
	return t, t.release
}

// Sleep waits until the harness has run for d, or returns the reason why ctx ended.
func (r *Recorder) Sleep(ctx context.Context, d time.Duration) error {
	sleeping, cancel := r.WithTimeout(ctx, d, nil)
	defer cancel()
	<-sleeping.Done()
	return context.Cause(ctx)
}

// timeout is a context that ends once the harness has run until end.
type timeout struct {
	context.Context
	recorder *Recorder
	end      int64
	cause    error
	cancel   context.CancelCauseFunc
	expired  atomic.Bool

	mu    sync.Mutex
	timer *time.Timer
}

// expire ends the context if its time is up, and otherwise looks again when it should be.
func (t *timeout) expire() {
	t.mu.Lock()
	defer t.mu.Unlock()
	ran, _ := t.recorder.Running()
	switch {
	case t.Context.Err() != nil:
	case ran < t.end:
		t.timer = time.AfterFunc(time.Duration(t.end-ran), t.expire)
	default:
		t.expired.Store(true)
		t.cancel(t.cause)
	}
}

func (t *timeout) release() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cancel(nil)
	if t.timer != nil {
		t.timer.Stop()
	}
}

// Deadline returns the deadline as it stands now.
func (t *timeout) Deadline() (time.Time, bool) {
	_, lost := t.recorder.Running()
	own := t.recorder.clock.start.Add(time.Duration(t.end + lost))
	if inherited, ok := t.Context.Deadline(); ok && inherited.Before(own) {
		return inherited, true
	}
	return own, true
}

// Err tells a time-out from a cancellation, as the standard contexts do.
func (t *timeout) Err() error {
	err := t.Context.Err()
	if errors.Is(err, context.Canceled) && t.expired.Load() {
		return context.DeadlineExceeded
	}
	return err
}
