package history

import (
	"bufio"
	"encoding/json"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

const flushInterval = 200 * time.Millisecond

// Recorder owns a run's clock and writes its history as it happens. It is safe
// for concurrent use.
type Recorder struct {
	// Tap, if set before the first operation, is shown each line as it is logged.
	Tap func(Op)

	start   time.Time
	ids     atomic.Int64
	stop    chan struct{}
	flusher sync.WaitGroup

	mu  sync.Mutex
	out *bufio.Writer // remembers its first error, for Close
}

// NewRecorder writes the header and starts the clock.
func NewRecorder(w io.Writer, header Header) (*Recorder, error) {
	r := &Recorder{start: time.Now(), stop: make(chan struct{}), out: bufio.NewWriterSize(w, 256<<10)}
	header.Format = Format
	if err := json.NewEncoder(w).Encode(header); err != nil {
		return nil, err
	}
	r.flusher.Go(func() {
		tick := time.NewTicker(flushInterval)
		defer tick.Stop()
		for {
			select {
			case <-tick.C:
				_ = r.flush()
			case <-r.stop:
				return
			}
		}
	})
	return r, nil
}

// Now reads the run's clock.
func (r *Recorder) Now() int64 { return int64(time.Since(r.start)) }

// Count returns how many operations have begun.
func (r *Recorder) Count() int64 { return r.ids.Load() }

// Begin gives op its id and call time. Unless op is a read, it is logged at
// once as unknown, so that a history cut short explains every read in it.
func (r *Recorder) Begin(op *Op) {
	op.ID, op.Call, op.Outcome = r.ids.Add(1), r.Now(), Unknown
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
	op.ID, op.Call, op.Return = r.ids.Add(1), call, &returned
	r.Write(&op)
}

// Write logs an operation that has begun, with the times that it carries. Of
// the lines with one id, only one may have a return.
func (r *Recorder) Write(op *Op) {
	if r.Tap != nil {
		r.Tap(*op)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	_, _ = r.out.Write(append(op.appendJSON(r.out.AvailableBuffer()), '\n'))
}

func (r *Recorder) flush() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.out.Flush()
}

// Close flushes the history, and returns the first error met in writing it.
func (r *Recorder) Close() error {
	close(r.stop)
	r.flusher.Wait()
	return r.flush()
}
