package promise

import (
	"cmp"
	"hash/maphash"
	"maps"
	"path"
	"slices"

	"github.com/stalemate-dev/stalemate/history"
)

// walState follows the syncs of the WAL.
//
// A write is durable once it is synced or flushed, or a later write is synced. A power cut may
// lose the others, but only from the end. So when the primary has recovered, the newest write that it still
// has is looked up, and only those after it are revoked. A hole before it is then an ordinary lost write.
type walState struct {
	seed maphash.Seed
	// puts counts the puts of each key and value, by fingerprint.
	puts map[uint64]int
	// syncsFrom is the time from which writes are in the WALs that a sync reaches.
	syncsFrom int64
	// lastUnsynced is when the latest write without sync was acknowledged, and syncedBefore
	// the latest time before which all writes have been marked as synced.
	lastUnsynced, syncedBefore int64
	// atRisk are the writes that cuts may have lost since the primary last opened.
	atRisk []*Pending
	// holesAllowed says that the writes at risk may have been lost in any order.
	holesAllowed bool
	// torn says that a fault may have cut a WAL's last record short.
	torn bool
}

func fingerprint(seed maphash.Seed, key, value string) uint64 {
	return maphash.Comparable(seed, [2]string{key, value})
}

func (wal *walState) fingerprintAll(changes []Change) []uint64 {
	all := make([]uint64, len(changes))
	for i, c := range changes {
		all[i] = fingerprint(wal.seed, c.Key, c.Value)
		if !c.Delete {
			wal.puts[all[i]]++
		}
	}
	return all
}

// PowerCut puts every write that is not durable at risk. unsyncedFiles had changes that were not
// durable, and partial says that the disk kept a random part of those.
func (m *Machine) PowerCut(now int64, unsyncedFiles []string, partial bool) {
	unsyncedWALs := 0
	for _, name := range unsyncedFiles {
		if path.Ext(name) == ".log" {
			unsyncedWALs++
		}
	}
	m.lockAt(now)
	defer m.mu.Unlock()
	m.wal.atRisk = append(m.wal.atRisk, m.volatile.loseAll(m.config.LosesUnsynced)...)
	// RocksDB cannot tell that an older WAL has lost its last records.
	m.wal.holesAllowed = m.wal.holesAllowed || m.config.SkipsDamagedRecords || partial && unsyncedWALs > 1
	m.wal.torn = m.wal.torn || unsyncedWALs > 0
	// Any phase of a transaction may be lost.
	m.setupFailed = m.setupFailed || m.config.TwoPhase
}

// Recovery follows one open of the primary: OpenBegan, OpenAnswered, Search and Recovered, in that order.
type Recovery struct {
	// syncsFrom is walState's, from before the open.
	syncsFrom int64
	// damaged says that the open met damaged data.
	damaged bool
	// lost are revoked whatever the primary has, and ordered unless it has a later one. ordered has the newest first.
	lost, ordered []*Pending
	seed          maphash.Seed
	markers       []marker
	// newest is the newest write at risk that the primary was found to have, or nil.
	newest *Pending
}

// marker is a value of a key that only one write can have put.
type marker struct {
	write       *Pending
	key         string
	fingerprint uint64
}

// OpenBegan says that the primary is about to open. Its memtables go, and reads may be answered before the open is.
func (m *Machine) OpenBegan(now int64) *Recovery {
	m.lockAt(now)
	defer m.mu.Unlock()
	r := &Recovery{syncsFrom: m.wal.syncsFrom, lost: m.volatile.loseAll(false), damaged: m.primary.damage[losesData].inForce > 0, seed: m.wal.seed}
	if m.config.KeepsOldWALs {
		m.wal.syncsFrom = never // Until the open is answered, a write may be in an old WAL or in the new one.
	}
	m.opening++
	if m.untrackedWrites {
		m.unknownLosses++
	}
	if r.damaged {
		m.unknownLosses++
	}
	return r
}

// OpenAnswered takes the outcome of the primary's open.
func (m *Machine) OpenAnswered(now int64, r *Recovery, outcome history.Outcome) {
	m.lockAt(now)
	defer m.mu.Unlock()
	m.opening--
	if r.damaged && outcome == history.Fail {
		m.unknownLosses-- // An open that fails changes nothing.
	}
	// Writes may have slipped in before the open began.
	r.lost = append(r.lost, m.volatile.loseAll(false)...)
	slices.SortFunc(m.wal.atRisk, func(a, b *Pending) int { return cmp.Compare(b.call, a.call) })
	for _, w := range m.wal.atRisk {
		if m.wal.holesAllowed || !w.inWAL || w.call < r.syncsFrom {
			r.lost = append(r.lost, w)
			continue
		}
		r.ordered = append(r.ordered, w)
		for i, t := range w.targets {
			if m.wal.puts[w.fingerprints[i]] == 1 {
				r.markers = append(r.markers, marker{w, t.key, w.fingerprints[i]})
			}
		}
	}
	m.wal.atRisk, m.wal.holesAllowed = nil, false
	if m.config.KeepsOldWALs {
		m.wal.syncsFrom = m.now
	}
}

// Search finds the newest write at risk that the primary still has. get returns the primary's value
// of a key, or nil if that is absent or unreadable. It is asked at most once for each key.
// No write should begin meanwhile, since that could replace the evidence.
func (r *Recovery) Search(get func(key string) *string) {
	values := map[string]*string{}
	for _, marker := range r.markers {
		value, asked := values[marker.key]
		if !asked {
			value = get(marker.key)
			values[marker.key] = value
		}
		if value != nil && fingerprint(r.seed, marker.key, *value) == marker.fingerprint {
			r.newest = marker.write
			return
		}
	}
}

// Recovered ends an open of the primary, and returns the operations whose writes it may legally have lost, in order.
func (m *Machine) Recovered(now int64, r *Recovery) (revoked []int64) {
	m.lockAt(now)
	defer m.mu.Unlock()
	kept := map[*Pending]bool{}
	for _, w := range r.ordered {
		if r.newest != nil && (w == r.newest || w.ended < r.newest.call) {
			kept[w] = true
		} else {
			r.lost = append(r.lost, w)
		}
	}
	if len(kept) > 0 {
		m.volatile.store(m.now, true, func(w *Pending, _ string) bool { return kept[w] })
	}
	for _, w := range r.lost {
		revoked = append(revoked, w.ids...)
	}
	if len(revoked) > 0 || m.unknownLosses > 0 {
		m.singles.doubtAll()
	}
	slices.Sort(revoked)
	return slices.Compact(revoked)
}

// Restored says that an open of the primary from a copy has worked. It returns, in order,
// every key that was ever written. Each now has the copy's value, in a file.
func (m *Machine) Restored(now, call int64) (keys []string) {
	m.lockAt(now)
	defer m.mu.Unlock()
	for _, s := range m.volatile.targets {
		s.remove(m.now, true, func(w *Pending) bool { return w.ended < call })
	}
	return slices.Sorted(maps.Keys(m.written))
}

// RestoreFailed says that an open of the primary from a copy may have stopped halfway. Nothing is promised from then on.
func (m *Machine) RestoreFailed() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.unknownLosses++
}
