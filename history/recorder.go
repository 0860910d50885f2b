package history

import (
	"bufio"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const flushInterval = 200 * time.Millisecond

// Recorder owns a run's clock and writes its history as it happens. It is safe
// for concurrent use.
type Recorder struct {
	// Tap, if set before the first operation, is shown each line as it is logged,
	// except for Suspended lines.
	Tap func(Op)

	*timeline
	auditing atomic.Bool
	// out remembers its first error, for Close. It and branches need mu.
	out      *bufio.Writer
	branches []*Recorder
}

// timeline is what a recorder shares with its branches.
type timeline struct {
	trunk   *Recorder
	clock   clock
	ids     atomic.Int64
	stop    chan struct{}
	tickers sync.WaitGroup

	mu sync.Mutex
	// lostLogged is the length of the suspensions that have been written.
	lostLogged int64
}

// NewRecorder writes the header and starts the clock.
func NewRecorder(w io.Writer, header Header) (*Recorder, error) {
	r := &Recorder{out: bufio.NewWriterSize(w, 64<<10)}
	r.timeline = &timeline{trunk: r, clock: clock{start: time.Now()}, stop: make(chan struct{})}
	header.Format = AuditedFormat
	if err := json.NewEncoder(w).Encode(header); err != nil {
		return nil, err
	}
	r.clock.lastRead.Store(int64(time.Since(r.clock.start)))
	// These are apart, so that a slow disk does not pass for a suspension.
	r.every(heartbeat, func() { r.Now() })
	r.every(flushInterval, func() { _ = r.flush() })
	return r, nil
}

// Branch returns a recorder with the same clock. Its history has no header, and has its own lines
// among all that r writes from now on. Closing r flushes it.
func (r *Recorder) Branch(w io.Writer) *Recorder {
	branch := &Recorder{timeline: r.timeline, out: bufio.NewWriter(w)}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.branches = append(r.branches, branch)
	return branch
}

func (r *Recorder) every(interval time.Duration, do func()) {
	r.tickers.Go(func() {
		tick := time.NewTicker(interval)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				do()
			case <-r.stop:
				return
			}
		}
	})
}

// Count returns how many operations have begun.
func (r *Recorder) Count() int64 { return r.ids.Load() }

// StartAudit marks every operation that begins from now on as an audit's, until stop is called.
func (r *Recorder) StartAudit() (stop func()) {
	r.auditing.Store(true)
	return func() { r.auditing.Store(false) }
}

// Begin gives op its id and call time. Unless op is a read, it is logged at
// once as unknown, so that a history cut short explains every read in it.
func (r *Recorder) Begin(op *Op) {
	op.ID, op.Call, op.Outcome, op.Audit = r.ids.Add(1), r.Now(), Unknown, r.auditing.Load()
	if op.Kind != Get && op.Kind != Scan {
		r.Write(op)
	}
}

// End gives op its return time and logs it.
func (r *Recorder) End(op *Op) {
	op.Return = new(r.Now())
	r.Write(op)
}

// Mark logs something that took no time.
func (r *Recorder) Mark(op Op) {
	now := r.Now()
	r.Span(op, now, now)
}

// Span logs something that is already over, with its times.
func (r *Recorder) Span(op Op, call, returned int64) {
	op.Call, op.Return = call, &returned
	r.Add(&op)
}

// Add logs an operation that another process began, with the times that it carries, and gives it its id.
func (r *Recorder) Add(op *Op) {
	op.ID, op.Audit = r.ids.Add(1), r.auditing.Load()
	r.Write(op)
}

// Write logs an operation that has begun, with the times that it carries. Of
// the lines with one id, only one may have a return.
func (r *Recorder) Write(op *Op) {
	if r.Tap != nil {
		r.Tap(*op)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writeSuspensions()
	r.writeLine(op)
}

func (r *Recorder) writeLine(op *Op) {
	_, _ = r.out.Write(append(op.appendJSON(r.out.AvailableBuffer()), '\n'))
	for _, branch := range r.branches {
		branch.writeLine(op)
	}
}

// writeSuspensions puts each suspension before the lines whose times it stretched.
func (r *Recorder) writeSuspensions() {
	lost := r.clock.lost.Load()
	if lost == r.lostLogged {
		return
	}
	r.lostLogged = lost
	for _, span := range r.clock.takeUnlogged() {
		span.ID, span.Kind, span.Outcome = r.ids.Add(1), Suspended, OK
		r.trunk.writeLine(&span)
	}
}

func (r *Recorder) flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writeSuspensions()
	err := r.out.Flush()
	for _, branch := range r.branches {
		err = errors.Join(err, branch.out.Flush())
	}
	return err
}

// Close flushes the history, and returns the first error met in writing it.
func (r *Recorder) Close() error {
	r.clock.stop()
	close(r.stop)
	r.tickers.Wait()
	return r.flush()
}
