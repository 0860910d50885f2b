package promise

import (
	"slices"
	"strings"
)

// This file is a simulated RocksDB. It follows RocksDB's own documentation of memtables, the WAL
// and recovery, and shares no code with the machine. It keeps as little as that documentation allows.

// record is one write, in the order of sequence numbers.
type record struct {
	id      int64
	changes []Change
	// file is the WAL that has it, or 0 for none. written says that it has left the WAL's buffer.
	file            int
	written, synced bool
	// inMemory says that the primary serves it, and inTable has the families whose part of it is in an SST.
	inMemory bool
	inTable  map[string]bool

	// safeFromKill and safeFromCut say what docs/reference/rocksdb.md promises of it, by family. The store may keep more.
	safeFromKill, safeFromCut map[string]bool
	// excused says that the store was once allowed to lose it, or that it was never acknowledged.
	excused bool
}

// part is one change of a record, as a state has it.
type part struct {
	*record
	Change
	// owed says that the state was promised to have it.
	owed bool
}

// state is what a node or a copy has, in order.
type state []part

func touches(c Change, key string) bool {
	return c.Key == key || c.Key <= key && key < c.End && familyOf(key) == c.Family
}

// newest returns the place of the part that decides a key's value, or -1.
func (s state) newest(key string) int {
	for i, p := range slices.Backward(s) {
		if touches(p.Change, key) {
			return i
		}
	}
	return -1
}

func (s state) get(key string) *string {
	if i := s.newest(key); i >= 0 && !s[i].Delete {
		return &s[i].Value
	}
	return nil
}

func familyOf(key string) string {
	if family, _, found := strings.Cut(key, ":"); found {
		return family
	}
	return "default"
}

var families = []string{"default", "b"}

type store struct {
	Config
	records []*record
	// file is the current WAL, and firstLive the oldest that a sync reaches.
	file, firstLive int
}

func (s *store) collect(has, owed func(r *record, family string) bool) (parts state) {
	for _, r := range s.records {
		for _, c := range r.changes {
			if has(r, c.Family) {
				parts = append(parts, part{r, c, owed(r, c.Family)})
			}
		}
	}
	return parts
}

func (s *store) inMemory() state {
	return s.collect(func(r *record, f string) bool { return r.inMemory || r.inTable[f] }, func(*record, string) bool { return true })
}

func (s *store) inFiles() state {
	return s.collect(func(r *record, f string) bool { return r.written || r.inTable[f] }, func(r *record, f string) bool { return r.safeFromKill[f] })
}

func (s *store) inTables(owed func(r *record, family string) bool) state {
	return s.collect(func(r *record, f string) bool { return r.inTable[f] }, owed)
}

func promiseAll(safe map[string]bool) {
	for _, family := range families {
		safe[family] = true
	}
}

// log is the first half of a write. It does not yet reach the memtable.
func (s *store) log(w Write) *record {
	r := &record{id: w.IDs[0], changes: w.Changes, inTable: map[string]bool{}, safeFromKill: map[string]bool{}, safeFromCut: map[string]bool{}}
	s.records = append(s.records, r)
	switch {
	case w.Ingested:
		promiseAll(r.inTable)
		promiseAll(r.safeFromKill)
		promiseAll(r.safeFromCut)
	case w.SkipsWAL:
	default:
		r.file = s.file
		if w.Sync || !s.ManualWAL {
			s.flushWAL(w.Sync)
		}
	}
	return r
}

func (s *store) flushWAL(sync bool) {
	for _, r := range s.records {
		if r.file < s.firstLive {
			continue
		}
		r.written, r.synced = true, r.synced || sync
		promiseAll(r.safeFromKill)
		if sync {
			promiseAll(r.safeFromCut)
		}
	}
}

// switchWAL is what a full memtable causes. It promises nothing.
func (s *store) switchWAL() {
	for _, r := range s.records {
		r.written = r.written || r.file == s.file
	}
	s.file++
}

// flush syncs the closed WALs before it writes the tables.
func (s *store) flush(flushed []string) {
	s.switchWAL()
	for _, r := range s.records {
		r.synced = r.synced || r.file >= s.firstLive
		for _, family := range flushed {
			if r.inMemory {
				r.inTable[family], r.safeFromKill[family], r.safeFromCut[family] = true, true, true
			}
		}
	}
}

func (r *record) isSafe(safe map[string]bool) bool {
	return !slices.ContainsFunc(r.changes, func(c Change) bool { return !safe[c.Family] })
}

// kill takes the memtables and the WAL's buffer.
func (s *store) kill() {
	for _, r := range s.records {
		r.inMemory, r.excused = false, r.excused || !r.isSafe(r.safeFromKill)
		if !r.written {
			r.file = 0
		}
	}
}

// cutPower follows a kill, and returns the WALs that had unsynced records. keep says whether the
// disk has kept one of those records. Recovery stops at a WAL's first missing record, unless it skips such records.
func (s *store) cutPower(keep func() bool) (unsynced []int) {
	torn := map[int]bool{}
	for _, r := range s.records {
		if !r.written || r.synced {
			continue
		}
		unsynced = append(unsynced, r.file)
		if r.synced = keep() && (!torn[r.file] || s.SkipsDamagedRecords); !r.synced {
			torn[r.file] = true
			r.written, r.file = false, 0
			clear(r.safeFromKill)
		}
	}
	return slices.Compact(unsynced)
}

// open replays the WALs, and flushes what it finds unless the options keep the old WALs.
func (s *store) open() {
	for _, r := range s.records {
		r.inMemory = r.written
		if r.written && !s.KeepsOldWALs {
			promiseAll(r.inTable)
			r.synced = true
		}
	}
	s.file++
	s.firstLive = s.file
}
