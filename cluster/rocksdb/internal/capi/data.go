package capi

import (
	"errors"
	"strings"
	"unsafe"
)

// Entry is one key, in a column family.
type Entry struct {
	Family, Key, Value string
	Delete             bool
}

// Write applies the entries as one batch; with merge, as merge operands.
func (db *DB) Write(entries []Entry, d Durability, merge bool) error {
	batch := db.c.NewBatch()
	defer db.c.DestroyBatch(batch)
	put := db.c.BatchPut
	if merge {
		put = db.c.BatchMerge
	}
	for _, e := range entries {
		family, err := db.handles(e.Family)
		switch {
		case err != nil:
			return err
		case e.Delete:
			db.c.BatchDelete(batch, family[0], e.Key, len(e.Key))
		default:
			put(batch, family[0], e.Key, len(e.Key), e.Value, len(e.Value))
		}
	}
	return db.try(func(e cerr) { db.c.Write(db.db, db.write[d], batch, e) })
}

// Get returns a key's entry, or none if it is absent.
func (db *DB) Get(family, key string) (found []Entry, err error) {
	handles, err := db.handles(family)
	if err != nil {
		return nil, err
	}
	err = db.try(func(e cerr) {
		var size int
		if value := db.c.Get(db.db, db.read, handles[0], key, len(key), &size, e); value != nil {
			found = []Entry{{Family: family, Key: key, Value: copied(value, size)}}
			db.c.Free(unsafe.Pointer(value))
		}
	})
	return found, err
}

// Scan returns the keys that start with prefix, from one view of the families.
func (db *DB) Scan(families []string, prefix string) (found []Entry, err error) {
	handles, err := db.handles(families...)
	if err != nil || len(handles) == 0 {
		return nil, err
	}
	iterators := make([]ptr, len(handles))
	if len(handles) == 1 {
		iterators[0] = db.c.NewIter(db.db, db.read, handles[0])
	} else if err := db.try(func(e cerr) { db.c.NewIters(db.db, db.read, handles, iterators, len(handles), e) }); err != nil {
		return nil, err
	}
	size := new(int)
	for i, it := range iterators {
		for db.c.Seek(it, prefix, len(prefix)); db.c.Valid(it) != 0; db.c.Next(it) {
			data := db.c.IterKey(it, size)
			key := copied(data, *size)
			if !strings.HasPrefix(key, prefix) {
				break
			}
			data = db.c.IterValue(it, size)
			found = append(found, Entry{Family: families[i], Key: key, Value: copied(data, *size)})
		}
		err = errors.Join(err, db.try(func(e cerr) { db.c.IterError(it, e) }))
		db.c.DestroyIter(it)
	}
	return found, err
}
