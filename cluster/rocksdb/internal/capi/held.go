package capi

import (
	"errors"
	"fmt"
	"sync"
)

// ErrEnded is for a snapshot or a transaction that the database no longer has.
var ErrEnded = errors.New("it has ended")

// held has the snapshots, or the transactions, of an open database by id.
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
	return db.snapshots.end(id, func(snapshot ptr) error {
		db.c.ReleaseSnapshot(db.db, snapshot)
		return nil
	})
}
