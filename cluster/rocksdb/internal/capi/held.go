package capi

import (
	"errors"
	"fmt"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
)

// ErrEnded is for a snapshot or a transaction that the database no longer has.
var ErrEnded = errors.New("it has ended")

// held has the snapshots, the transactions or the iterators of an open database by id.
type held struct{ all sync.Map }

type heldObject struct {
	mu     sync.Mutex
	handle ptr // 0 once it has ended
}

func (h *held) add(id int64, handle ptr) { h.all.Store(id, &heldObject{handle: handle}) }

// use calls do while nothing else uses the object.
func (h *held) use(id int64, do func(ptr) error) error {
	return h.locked(id, func(o *heldObject) error { return do(o.handle) })
}

// end is use for the last time.
func (h *held) end(id int64, do func(ptr) error) error {
	return h.locked(id, func(o *heldObject) error {
		handle := o.handle
		o.handle = 0
		h.all.Delete(id)
		return do(handle)
	})
}

func (h *held) locked(id int64, do func(*heldObject) error) error {
	if found, ok := h.all.Load(id); ok {
		o := found.(*heldObject)
		o.mu.Lock()
		defer o.mu.Unlock()
		if o.handle != 0 {
			return do(o)
		}
	}
	return fmt.Errorf("%w: %w", ErrNotSent, ErrEnded)
}

func (h *held) ids() (ids []int64) {
	for id := range h.all.Range {
		ids = append(ids, id.(int64))
	}
	return ids
}

// Snapshot takes a snapshot, which lasts until it is dropped or the database closes.
func (db *DB) Snapshot(id int64) { db.snapshots.add(id, db.c.NewSnapshot(db.db)) }

// DropSnapshot releases a snapshot.
func (db *DB) DropSnapshot(id int64) error {
	if db.clock.drop(id) {
		return nil
	}
	return db.snapshots.end(id, func(snapshot ptr) error {
		db.c.ReleaseSnapshot(db.db, snapshot)
		return nil
	})
}

// NewIterator makes an iterator over the default family, which lasts until it is dropped or the database closes.
func (db *DB) NewIterator(id int64, fields Fields, tailing bool) {
	options := db.c.NewReadOptions()
	db.set(ReadOptions, options, fields)
	db.setTimestamp(options, 0)
	db.c.SetTotalOrderSeek(options, true)
	db.c.SetTailing(options, tailing)
	db.iteratorOptions.add(id, options)
	db.iterators.add(id, db.c.NewIter(db.db, options, db.families[family.Default]))
}

type refreshCalls struct {
	Refresh func(ptr, cerr) `c:"iter_refresh"`
}

// RefreshIterator moves an iterator on to the latest state.
func (db *DB) RefreshIterator(id int64) error {
	return db.iterators.use(id, func(it ptr) error { return db.try(func(e cerr) { db.refresh.Refresh(it, e) }) })
}

// DropIterator destroys an iterator, if there is one.
func (db *DB) DropIterator(id int64) {
	_ = db.iterators.end(id, func(it ptr) error {
		db.c.DestroyIter(it)
		return db.iteratorOptions.end(id, func(options ptr) error {
			db.c.DestroyReadOptions(options)
			return nil
		})
	})
}
