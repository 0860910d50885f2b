package history

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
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
)

// clock is a run's clock. It is read at least once a heartbeat, so a long gap
// between readings is a span in which the whole process did not run.
type clock struct {
	start time.Time
	// lastRead is the last reading that was noted, and lost the sum of all suspensions.
	lastRead, lost atomic.Int64

	mu sync.Mutex
	// unlogged has the start and end of each suspension that is not yet in the history.
	unlogged [][2]int64
	// stopped says that the heartbeat has ended, so gaps no longer mean anything.
	stopped bool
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
		c.lost.Add(now - from)
		c.unlogged = append(c.unlogged, [2]int64{from, now})
	}
	c.lastRead.Store(now)
	return now
}

func (c *clock) takeUnlogged() (spans [][2]int64) {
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
