package inside

import (
	"context"
	"runtime"
	"time"

	"github.com/stalemate-dev/stalemate/internal/keys"
	"github.com/stalemate-dev/stalemate/internal/pace"
	"github.com/stalemate-dev/stalemate/internal/values"
)

// fullRingWait is how long a worker sleeps before it looks again for room.
const fullRingWait = 200 * time.Microsecond

// worker issues one operation at a time.
type worker struct {
	*stream
	ring
	store Store
	// next is the position of the next record, and room the position below which slots are free.
	next, room int64
	key, value []byte
	reader     values.Reader
	found      listing
}

func (w *worker) run(ctx context.Context, take func() (int, bool)) {
	closed := w.Schedule.ClosedLoop()
	if closed { // it never sleeps, so it can keep its thread's caches warm
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
	}
	var lastHold int64 // a closed loop reads the clock only after a new one
	for w.waitForRoom() {
		if hold := w.heldUntil.Load(); hold != lastHold {
			w.awaitTurn()
			lastHold = min(w.heldUntil.Load(), w.now())
		}
		n, more := take()
		if !more {
			return
		}
		key := w.Picker.Pick(w.Seed, n, int(w.inserted.Load()))
		w.key = w.Keys.Append(w.key[:0], key)
		r, ok := Record{N: int32(n), Key: int32(key), Due: NotDue}, true
		if !closed {
			r.Due = w.Schedule.Due(n) + w.lost.Load()
		}
		if w.LongestScan > 0 {
			ok = w.scan(&r)
		} else if w.Gets {
			ok, r.Due = w.get(&r), NotDue
		}
		if w.Puts {
			ok = w.put(&r)
		}
		if closed && !ok {
			_ = pace.Sleep(ctx, pace.AfterFailure)
		}
	}
}

// waitForRoom returns false if the harness has given up.
func (w *worker) waitForRoom() bool {
	for needed := w.next + int64(w.operationSlots()); !w.abandoned.Load(); {
		if needed > w.room {
			w.room = w.freed.Load() + int64(len(w.slots))
		}
		if needed <= w.room {
			return true
		}
		time.Sleep(fullRingWait)
	}
	return false
}

// begin publishes a record, and returns nil if its call must not be made. The harness abandons
// a stream and then reads the rings, so either it sees the record or the worker sees that.
func (w *worker) begin(planned *Record) *Record {
	if w.abandoned.Load() {
		return nil
	}
	r := w.at(w.next)
	*r = *planned
	// The harness has read these cache lines. This store waits for them, so that the timed one need not.
	w.progress.Store(2 * w.next)
	r.Call = w.now()
	w.progress.Store(2*w.next + 1)
	if w.abandoned.Load() {
		return nil
	}
	return r
}

func (w *worker) end(r *Record, result Result, text string) {
	if result != Listed {
		text = text[:min(len(text), maxText)]
	}
	r.Result, r.textLength = result, uint16(len(text))
	for w.next++; text != ""; w.next++ {
		text = text[copy(w.bytesAt(w.next), text):]
	}
	w.progress.Store(2 * w.next)
}

func (w *worker) get(planned *Record) (ok bool) {
	r := w.begin(planned)
	if r == nil {
		return false
	}
	value, found, view, err := w.store.Get(w.key)
	r.Return, r.View = w.now(), view
	switch {
	case err != nil:
		w.end(r, Failed, err.Error())
	case !found:
		w.end(r, Absent, "")
	default:
		var intact bool
		if r.Value, _, intact = w.reader.Read(value); intact {
			w.end(r, Done, "")
		} else {
			w.end(r, Damaged, values.Strip(string(value)))
		}
		w.store.Release()
	}
	return err == nil
}

func (w *worker) put(planned *Record) (ok bool) {
	planned.Put, planned.Value = true, w.FirstValue+int64(planned.N)
	form := w.Shape.Form(planned.Value)
	w.value, planned.Size = form.Append(w.value[:0], planned.Value), int32(form.Size)
	r := w.begin(planned)
	if r == nil {
		return false
	}
	attempted, err := w.store.Put(w.key, w.value, r.Call)
	switch r.Return = w.now(); {
	case err == nil:
		w.end(r, Done, "")
	case attempted:
		w.end(r, Unknown, err.Error())
	default:
		w.end(r, Failed, err.Error())
	}
	return err == nil
}

func (w *worker) scan(planned *Record) (ok bool) {
	planned.Size = int32(keys.ScanLength(w.Seed, int(planned.N), w.LongestScan))
	prefix := w.key[:len(w.Keys.Stem(int(planned.Key)))]
	w.found.reset()
	r := w.begin(planned)
	if r == nil {
		return false
	}
	view, err := w.store.Scan(w.key, prefix, int(r.Size), w.found.add)
	r.Return, r.View = w.now(), view
	if err != nil {
		w.end(r, Failed, err.Error())
		return false
	}
	text, count, whole := w.found.encode(&w.reader)
	if !whole { // what is left is the answer to a shorter scan
		r.Size = int32(count)
	}
	w.end(r, Listed, text)
	return true
}
