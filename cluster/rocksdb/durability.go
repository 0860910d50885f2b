package rocksdb

import (
	"cmp"
	"hash/maphash"
	"path"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/history"
)

// durability knows which writes a power cut, or an error in the WAL, may have lost.
// A nil one, for a scenario with neither, does nothing.
//
// A write is durable once it is synced or flushed, or a later write is synced. The
// others may be lost, but only from the end. So when the primary has recovered, the
// newest write that it still has is looked up, and only those after it are revoked.
// A hole before it is then an ordinary lost write, which the checks find.
type durability struct {
	// unsynced counts a write as volatile until it is durable.
	unsynced *writeTracker
	// keepsOldWALs says that an open leaves the earlier WALs unflushed. No later sync reaches them.
	keepsOldWALs bool
	// skipsRecords says that recovery goes on past a damaged record.
	skipsRecords bool

	mu sync.Mutex
	// prints counts the puts of each key and value.
	prints map[uint64]int
	seed   maphash.Seed
	// syncsFrom is the time from which writes are in the WALs that a sync reaches.
	syncsFrom int64
	// lastUnsynced is when the latest write without sync ended, and lastPass the latest
	// time before which all writes have been marked as synced.
	lastUnsynced, lastPass int64
	// atRisk are the writes that cuts may have lost since the primary last opened.
	atRisk []*write
	// holesAllowed says that those may have been lost in any order.
	holesAllowed bool
}

func newDurability(now func() int64, p *plan) *durability {
	if !p.losesWrites {
		return nil
	}
	d := &durability{
		unsynced: newWriteTracker(now, false), prints: map[uint64]int{}, seed: maphash.MakeSeed(),
		keepsOldWALs: p.options.Primary().Enabled("avoid_flush_during_recovery"),
		skipsRecords: p.recoveryMode() == "kSkipAnyCorruptedRecords",
	}
	d.unsynced.allVolatile = true
	return d
}

func (p *plan) recoveryMode() string { return p.options.Primary().DB().Value("wal_recovery_mode") }

func (d *durability) print(e capi.Entry) uint64 {
	return maphash.Comparable(d.seed, [2]string{e.Key, e.Value})
}

// begin notes a write. The result is for end and answered.
func (d *durability) begin(ids []int64, o node.Request) *write {
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	w := d.unsynced.begin(ids, o)
	for _, e := range o.Entries {
		if w.prints = append(w.prints, d.print(e)); !e.Delete {
			d.prints[d.print(e)]++
		}
	}
	return w
}

// end says that the primary is no longer working on the write.
func (d *durability) end(w *write) {
	if d != nil {
		d.unsynced.end(w)
	}
}

// answered takes a write's outcome. failed says that the library returned an error.
func (d *durability) answered(w *write, outcome history.Outcome, synced, failed bool) {
	if d == nil {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case outcome == history.Fail:
		d.unsynced.forget(w)
	case failed: // it may be in the WAL, for secondaries to serve, but not in the primary's memtable
		d.unsynced.lose(w)
	case outcome == history.OK && w.ingests: // it is durable, but syncs no WAL
		d.unsynced.keep([]*write{w})
	case outcome == history.OK && synced:
		d.synced(w)
	case outcome == history.OK:
		d.lastUnsynced = d.unsynced.now()
	}
}

// synced marks a write as durable, and with it those that were in the WAL before it.
func (d *durability) synced(w *write) {
	d.unsynced.keep([]*write{w})
	if d.lastUnsynced >= d.lastPass {
		d.lastPass = w.call
		d.unsynced.stored(w.call, func(_ string, old *write) bool { return !old.noWAL && old.call >= d.syncsFrom })
	}
}

func (d *durability) flushed(call int64, families []string) {
	if d != nil {
		d.unsynced.flushed(call, families)
	}
}

// powerCut puts every write that is not durable at risk. RocksDB cannot tell that an
// older WAL has lost its last records, so with two unsynced WALs there may be a hole.
func (d *durability) powerCut(loss cluster.PowerLoss) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.atRisk = append(d.atRisk, d.unsynced.loseAll()...)
	d.holesAllowed = d.holesAllowed || d.skipsRecords || loss.Partial && unsyncedWALs(loss) > 1
}

func unsyncedWALs(loss cluster.PowerLoss) (count int) {
	for _, name := range loss.Unsynced {
		if path.Ext(name) == ".log" {
			count++
		}
	}
	return count
}

// opened follows each open of the primary, which began at call. It returns the writes to
// revoke. get reads a key from the primary, and returns nil if it is absent or unreadable.
func (d *durability) opened(call int64, get func(key string) *capi.Entry) (revoked []int64) {
	if d == nil {
		return nil
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	atRisk := slices.SortedFunc(slices.Values(d.atRisk), func(a, b *write) int { return cmp.Compare(b.call, a.call) })
	var kept []*write
	var newest *write
	for _, w := range atRisk {
		inOrder := !w.noWAL && w.call >= d.syncsFrom && !d.holesAllowed
		if inOrder && newest == nil && d.isThere(w, get) {
			newest = w
		}
		if inOrder && newest != nil && (w == newest || w.ended < newest.call) {
			kept = append(kept, w)
		} else {
			revoked = append(revoked, w.ids...)
		}
	}
	d.unsynced.keep(kept)
	if d.atRisk, d.holesAllowed = nil, false; d.keepsOldWALs {
		d.syncsFrom = call
	}
	slices.Sort(revoked)
	return revoked
}

// isThere reports whether the primary has a value that only this write can have put.
func (d *durability) isThere(w *write, get func(key string) *capi.Entry) bool {
	for i, key := range w.keys {
		if d.prints[w.prints[i]] != 1 {
			continue
		}
		if e := get(key); e != nil && d.print(*e) == w.prints[i] {
			return true
		}
	}
	return false
}

// beforeLost moves since back past the writes to the keys that may have been lost.
func (d *durability) beforeLost(keys span, since int64) int64 {
	if d == nil {
		return since
	}
	return d.unsynced.beforeVolatile(keys, since, true)
}

// beforeLostBy is beforeLost for a copy that was finished at a time. What the primary lost later is still in the copy.
func (d *durability) beforeLostBy(keys span, since, finished int64) int64 {
	if d == nil {
		return since
	}
	return max(d.beforeLost(keys, since), min(since, d.unsynced.firstLostBy(keys, finished)))
}
