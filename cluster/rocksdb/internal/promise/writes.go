package promise

import (
	"slices"

	"github.com/stalemate-dev/stalemate/history"
)

const defaultFamily = "default"

// Change is what a write does to one key, or to a range of keys.
type Change struct {
	Family, Key, Value string
	// Delete removes the key. Single makes that a single delete.
	Delete, Single bool
	// End, unless empty, makes the change a delete of the keys from Key up to End.
	End string
}

// Write is one atomic write to the primary.
type Write struct {
	// IDs are the operations that it has in the history.
	IDs     []int64
	Call    int64
	Changes []Change

	SkipsWAL, Sync bool
	// Ingested says that it arrives as a synced table file, and not through the WAL.
	Ingested bool
	// Merges says that its values are merge operands, and Appends that those leave earlier values in force.
	Merges, Appends bool
}

// Pending is a Write that has begun. It keeps no values.
type Pending struct {
	ids         []int64
	call, ended int64
	targets     []target
	// place is where it is in Machine.inFlight.
	place int
	// rangeFamily is the family of its range delete, if it has one. Keys of other families may sort into that range.
	rangeFamily string
	// fingerprints has one for each target, if Config.LosesUnsynced is set.
	fingerprints []uint64

	inWAL, sync, ingested, appends bool
	// inFile says that the write is in a file by the time that it is acknowledged.
	inFile bool
	// lost says that the primary may have lost it.
	lost bool
}

// replacesBefore returns the time before which writes of the same targets no longer matter, once this one is stored.
func (w *Pending) replacesBefore() int64 {
	if w.appends {
		return 0
	}
	return w.call
}

// WriteBegan notes a write that is about to be sent. WriteEnded and WriteAnswered must follow, in either order.
// An error says that RocksDB does not define the write's result, and then it must not be sent.
func (m *Machine) WriteBegan(write Write) (*Pending, error) {
	w := &Pending{
		ids: write.IDs, call: write.Call, ended: never, targets: make([]target, len(write.Changes)),
		inWAL: !write.SkipsWAL && !write.Ingested, sync: write.Sync, ingested: write.Ingested, appends: write.Appends,
	}
	w.inFile = w.ingested || w.inWAL && (w.sync || !m.config.ManualWAL)
	for i, c := range write.Changes {
		w.targets[i] = target{c.Key, c.End}
		if c.End != "" {
			w.rangeFamily = c.Family
		}
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if m.config.SingleDeletes {
		if err := m.singles.Note(write); err != nil {
			return nil, err
		}
	}
	for _, c := range write.Changes {
		if m.config.Restores || slices.Contains(m.config.DroppedFamilies, c.Family) {
			m.written[c.Key] = c.Family
		}
	}
	w.place, m.inFlight = len(m.inFlight), append(m.inFlight, w)
	if m.config.LosesUnsynced {
		w.fingerprints = m.wal.fingerprintAll(write.Changes)
	}
	// A write in a file needs a state only to replace a range delete.
	for i := 0; i < len(w.targets) && (!w.inFile || m.config.LosesUnsynced || m.volatile.ranges != nil); i++ {
		m.volatile.track(w.targets[i], write.Changes[i].Family)
	}
	for s := range m.volatile.replacedBy(w) {
		if !w.inFile {
			s.unwritten, s.gap.inFiles = append(s.unwritten, w), min(s.gap.inFiles, w.call)
		}
		if m.config.LosesUnsynced {
			s.unsynced = append(s.unsynced, w)
		}
	}
	return w, nil
}

// WriteEnded says that the primary is no longer working on a write. After a time-out, that is later than its answer.
func (m *Machine) WriteEnded(now int64, w *Pending) {
	m.lockAt(now)
	defer m.mu.Unlock()
	if w.ended != never {
		return
	}
	w.ended = m.now
	last := m.inFlight[len(m.inFlight)-1]
	m.inFlight[w.place], last.place = last, w.place
	m.inFlight = m.inFlight[:len(m.inFlight)-1]
}

// WriteAnswered takes a write's outcome. libraryError says that RocksDB itself returned an error.
func (m *Machine) WriteAnswered(now int64, w *Pending, outcome history.Outcome, libraryError bool) {
	m.lockAt(now)
	defer m.mu.Unlock()
	if outcome != history.OK {
		m.singles.doubt(w.targets)
	}
	// A write that returned an error may be in the WAL, for secondaries to serve, but not in the primary's memtable.
	torn := libraryError && m.config.LosesUnsynced
	w.lost = w.lost || torn
	durable := w.sync || w.ingested
	for s := range m.volatile.replacedBy(w) {
		switch {
		case outcome == history.Fail:
			s.remove(m.now, true, func(other *Pending) bool { return other == w })
		case torn:
			s.unwritten = append(s.unwritten, w)
			s.sumUp()
		case outcome != history.OK, w.lost && !durable:
		case w.inFile:
			s.remove(m.now, durable, func(other *Pending) bool { return other == w || other.ended < w.replacesBefore() })
		case s.gap.inMemory != never:
			s.coveredBefore = max(s.coveredBefore, w.replacesBefore())
			s.narrow(m.now)
		}
	}
	switch {
	case outcome != history.OK || !w.inWAL:
	case !w.sync:
		m.wal.lastUnsynced = m.now
	case m.wal.lastUnsynced >= m.wal.syncedBefore:
		// A sync also reaches the writes that were in the WAL before it.
		m.wal.syncedBefore = w.call
		m.volatile.flush(m.now, w.call, true, func(earlier *Pending, _ string) bool { return earlier.inWAL && earlier.call >= m.wal.syncsFrom })
	}
}

// UntrackedWritesBegan says that the primary issues writes by itself that are in no file, and of which
// the machine will not hear. If the primary ever opens again, nothing is promised from then on.
func (m *Machine) UntrackedWritesBegan() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.untrackedWrites = true
}

type flush struct{ call, returned int64 }

// Flushed says that a flush of the memtables has worked: those of some families, or with none of all.
func (m *Machine) Flushed(now, call int64, families []string) {
	covers := func(_ *Pending, family string) bool { return len(families) == 0 || slices.Contains(families, family) }
	m.lockAt(now)
	defer m.mu.Unlock()
	m.volatile.flush(m.now, call, true, covers)
	if covers(nil, defaultFamily) {
		m.flushes = append(m.flushes, flush{call, m.now})
	}
}

// WALFlushed says that the WAL's buffer has been written to its file, with no sync.
func (m *Machine) WALFlushed(now, call int64) {
	m.lockAt(now)
	defer m.mu.Unlock()
	m.volatile.flush(m.now, call, false, func(w *Pending, _ string) bool { return w.inWAL })
}

// DropBegan says that a column family is about to be dropped. A node that is open by then may go on serving its keys.
func (m *Machine) DropBegan(family string) { m.DropEnded(never, family) }

// DropEnded says that the primary is no longer working on the drop of a column family.
func (m *Machine) DropEnded(now int64, family string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.dropped[family] = now
}

// KeysOf returns, in order, the keys that were ever written to one of Config.DroppedFamilies.
func (m *Machine) KeysOf(family string) (keys []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for key, writtenTo := range m.written {
		if writtenTo == family {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
