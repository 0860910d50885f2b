package rocksdb

import (
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
)

const never = math.MaxInt64

// span is the keys that a read covers: one, or all with a prefix and within bounds.
type span struct {
	prefix string
	exact  bool
	// upper is outside the span, or empty for no bound.
	lower, upper string
}

func (s span) has(key string) bool {
	if from, to, isRange := strings.Cut(key, rangeMark); isRange {
		reachesPrefix := from <= s.prefix || !s.exact && strings.HasPrefix(from, s.prefix)
		return reachesPrefix && to > max(s.prefix, s.lower) && (s.upper == "" || from < s.upper)
	}
	return (key == s.prefix || !s.exact && strings.HasPrefix(key, s.prefix)) && key >= s.lower && (s.upper == "" || key < s.upper)
}

// rangeMark joins the ends of a range delete, which is tracked as one key. A span has
// that key if the two overlap. No key of a scenario has the mark, which is not UTF-8.
const rangeMark = "\xff"

// writeTracker knows which earlier writes a read need not return. It gives such
// a read an earlier "since": the call time of the first of those writes.
//
// A volatile write is one that is in no file when it is acknowledged: the WAL is
// off, or flushed by hand. Other nodes cannot see it yet, and a restart loses it.
type writeTracker struct {
	now       func() int64
	manualWAL bool
	// allVolatile makes every write volatile, as it is in the face of a power cut.
	allVolatile bool

	mu       sync.Mutex
	inFlight map[*write]bool
	keys     map[string]*volatileWrites
	// ranges are those of keys that stand for range deletes.
	ranges []string
	// losses are the writes that were lost, in the order of that.
	losses []*write
}

type write struct {
	// ids are the operations of the history that it makes.
	ids             []int64
	call, ended     int64
	keys            []string
	volatile, noWAL bool
	// appends says that it leaves earlier writes of its key in force.
	appends bool
	ingests bool
	// lost says that the primary restarted while the write was volatile.
	lost   bool
	lostAt int64
	// prints are durability's fingerprints of the values, one for each key.
	prints []uint64
}

// replacesBefore returns the time before which writes of its keys no longer matter, once it is stored.
func (w *write) replacesBefore() int64 {
	if w.appends {
		return 0
	}
	return w.call
}

// volatileWrites is the volatile writes of one key. open has those that are still volatile.
type volatileWrites struct {
	open []*write
	// first and firstLost are the earliest calls among the open writes.
	first, firstLost int64
	closed           []volatilePeriod // in the order of until
}

// volatilePeriod stands for writes that were volatile until they were flushed, or
// replaced by a durable write.
type volatilePeriod struct{ first, firstLost, until int64 }

func newWriteTracker(now func() int64, manualWAL bool) *writeTracker {
	return &writeTracker{now: now, manualWAL: manualWAL, inFlight: map[*write]bool{}, keys: map[string]*volatileWrites{}}
}

func (l *writeTracker) begin(ids []int64, o node.Request) *write {
	w := &write{ids: ids, call: o.At, ended: never, appends: o.Appends, ingests: o.Action == node.Ingest}
	w.noWAL = o.Durability.NoWAL || w.ingests
	w.volatile = l.allVolatile || !w.ingests && (w.noWAL || l.manualWAL && !o.Durability.Sync)
	l.mu.Lock()
	defer l.mu.Unlock()
	l.inFlight[w] = true
	for _, e := range o.Entries {
		if e.End != "" {
			e.Key += rangeMark + e.End
		}
		w.keys = append(w.keys, e.Key)
		if !w.volatile {
			continue
		}
		a := l.keys[e.Key]
		if a == nil {
			a = &volatileWrites{first: never, firstLost: never}
			if l.keys[e.Key] = a; e.End != "" {
				l.ranges = append(l.ranges, e.Key)
			}
		}
		a.open, a.first = append(a.open, w), min(a.first, w.call)
	}
	return w
}

// end says that the primary is no longer working on the write.
func (l *writeTracker) end(w *write) {
	l.mu.Lock()
	defer l.mu.Unlock()
	w.ended = l.now()
	delete(l.inFlight, w)
}

func (l *writeTracker) acknowledged(w *write) {
	if w.volatile || w.appends {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range w.keys {
		if a := l.keys[key]; a != nil {
			a.close(l.now(), func(old *write) bool { return old.ended < w.call })
		}
	}
}

// replaced says that a restore has given the keys of o new values, which are in files.
func (l *writeTracker) replaced(o node.Request) {
	w := &write{call: o.At}
	for _, e := range o.Entries {
		w.keys = append(w.keys, e.Key)
	}
	l.acknowledged(w)
}

// flushed says that a flush of the families, or of all, was called and has worked.
func (l *writeTracker) flushed(call int64, families []string) {
	l.stored(call, func(key string, _ *write) bool {
		return len(families) == 0 || slices.Contains(families, family.Of(key))
	})
}

func (l *writeTracker) walFlushed(call int64) {
	l.stored(call, func(_ string, w *write) bool { return !w.noWAL })
}

func (l *writeTracker) stored(call int64, covers func(key string, w *write) bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for key, a := range l.keys {
		safe := func(w *write) bool { return w.ended < call && !w.lost && covers(key, w) }
		var latest int64
		for _, w := range a.open {
			if safe(w) {
				latest = max(latest, w.replacesBefore())
			}
		}
		a.close(l.now(), func(w *write) bool { return safe(w) || w.ended < latest })
	}
}

func (a *volatileWrites) close(now int64, done func(*write) bool) {
	d := volatilePeriod{first: never, firstLost: never, until: now}
	a.first, a.firstLost = never, never
	a.open = slices.DeleteFunc(a.open, func(w *write) bool {
		first, firstLost, closing := &a.first, &a.firstLost, done(w)
		if closing {
			first, firstLost = &d.first, &d.firstLost
		}
		*first = min(*first, w.call)
		if w.lost {
			*firstLost = min(*firstLost, w.call)
		}
		return closing
	})
	if d.first != never {
		a.closed = append(a.closed, d)
	}
}

// restart marks every volatile write as lost, and returns their ids.
func (l *writeTracker) restart() (ids []int64) {
	for _, w := range l.loseAll() {
		ids = append(ids, w.ids...)
	}
	slices.Sort(ids)
	return ids
}

// loseAll marks every volatile write as lost, and returns those that were not before.
func (l *writeTracker) loseAll() (lost []*write) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, a := range l.keys {
		a.firstLost = a.first
		for _, w := range a.open {
			if !w.lost {
				l.markLost(w)
				lost = append(lost, w)
			}
		}
	}
	return lost
}

func (l *writeTracker) markLost(w *write) {
	w.lost, w.lostAt, l.losses = true, l.now(), append(l.losses, w)
}

// firstLostBy returns the earliest call among the writes to the keys that had been lost by a time, or never.
func (l *writeTracker) firstLostBy(keys span, t int64) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	first := int64(never)
	for _, w := range l.losses {
		if w.lostAt > t {
			break
		}
		if w.call < first && slices.ContainsFunc(w.keys, keys.has) {
			first = w.call
		}
	}
	return first
}

// lose marks one volatile write as lost.
func (l *writeTracker) lose(w *write) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.markLost(w)
	for _, key := range w.keys {
		l.keys[key].firstLost = min(l.keys[key].firstLost, w.call)
	}
}

// forget drops a volatile write that certainly had no effect.
func (l *writeTracker) forget(w *write) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, key := range w.keys {
		l.keys[key].close(l.now(), func(other *write) bool { return other == w })
	}
}

// keep says that some volatile writes are stored after all, so those that they replaced no longer matter.
func (l *writeTracker) keep(writes []*write) {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept, latest := map[*write]bool{}, map[string]int64{}
	for _, w := range writes {
		kept[w] = true
		for _, key := range w.keys {
			latest[key] = max(latest[key], w.replacesBefore())
		}
	}
	for key, call := range latest {
		l.keys[key].close(l.now(), func(w *write) bool { return kept[w] || w.ended < call })
	}
}

// beforeInFlight serves reads of the primary. A write reaches the WAL before
// the memtable, so a secondary may show it while the primary still does not.
func (l *writeTracker) beforeInFlight(keys span, since int64) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	for w := range l.inFlight {
		if w.call < since && slices.ContainsFunc(w.keys, keys.has) {
			since = w.call
		}
	}
	return since
}

// beforeVolatile moves since back past the writes to the keys that were volatile at
// that time. The primary has them in memory, so for it only the lost writes count.
func (l *writeTracker) beforeVolatile(keys span, since int64, onPrimary bool) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	earliest := since
	if keys.exact {
		for _, key := range l.ranges {
			if keys.has(key) {
				earliest = min(earliest, l.keys[key].beforeVolatile(since, onPrimary))
			}
		}
		return min(earliest, l.keys[keys.prefix].beforeVolatile(since, onPrimary))
	}
	for key, a := range l.keys {
		if keys.has(key) {
			earliest = min(earliest, a.beforeVolatile(since, onPrimary))
		}
	}
	return earliest
}

func (a *volatileWrites) beforeVolatile(since int64, onPrimary bool) int64 {
	if a == nil {
		return since
	}
	first, firstLost := a.first, a.firstLost
	for _, d := range slices.Backward(a.closed) {
		if d.until < since {
			break
		}
		first, firstLost = min(first, d.first), min(firstLost, d.firstLost)
	}
	if onPrimary {
		return min(since, firstLost)
	}
	return min(since, first)
}
