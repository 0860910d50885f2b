package capi

import (
	"runtime"
	"unsafe"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
)

// Reading says how to read. The zero Reading is a plain read of the latest state.
type Reading struct {
	// Snapshot, Txn and Iterator are ids, or 0.
	Snapshot, Txn, Iterator int64
	ForUpdate, Batched      bool
	// MayExist takes a key for absent if KeyMayExist says so.
	MayExist bool
	// Fields are those of ReadOptions.
	Fields             Fields
	CacheOnly, AsyncIO bool
	ReadAhead          int
}

type batchedGetCalls struct {
	MultiGet func(ptr, ptr, ptr, int, []*byte, []int, []ptr, []*byte, bool) `c:"batched_multi_get_cf"`
	Value    func(ptr, *int) *byte                                          `c:"pinnableslice_value"`
	Destroy  func(ptr)                                                      `c:"pinnableslice_destroy"`
}

type asyncCalls struct {
	SetAsyncIO func(ptr, bool) `c:"readoptions_set_async_io"`
}

// Reader reads in one way, and serves one goroutine.
type Reader struct {
	db *DB
	Reading
	options, txn ptr
}

// Read lends use a Reader. Its snapshot or transaction cannot end meanwhile.
func (db *DB) Read(how Reading, use func(*Reader) error) error {
	r := &Reader{db: db, Reading: how, options: db.c.NewReadOptions()}
	defer db.c.DestroyReadOptions(r.options)
	if how.CacheOnly {
		const blockCacheTier = 1
		db.c.SetReadTier(r.options, blockCacheTier)
	}
	if how.AsyncIO {
		db.async.SetAsyncIO(r.options, true)
	}
	if how.ReadAhead > 0 {
		db.c.SetReadAhead(r.options, how.ReadAhead)
	}
	db.set(ReadOptions, r.options, how.Fields)
	past := db.setTimestamp(r.options, how.Snapshot)
	defer runtime.KeepAlive(past)
	switch {
	case past != nil:
	case how.Snapshot != 0:
		return db.snapshots.use(how.Snapshot, func(snapshot ptr) error {
			db.c.SetSnapshot(r.options, snapshot)
			return use(r)
		})
	case how.Txn != 0:
		return db.transactions.use(how.Txn, func(txn ptr) error {
			snapshot := db.txn.Snapshot(txn) // which stands for none if the transaction has none
			defer db.c.Free(snapshot)
			db.c.SetSnapshot(r.options, ptr(snapshot))
			r.txn = txn
			return use(r)
		})
	}
	return use(r)
}

// Get is a plain Reader.Get, with less to set up.
func (db *DB) Get(family, key string) (found []Entry, err error) {
	if db.clock != nil {
		err = db.Read(Reading{}, func(r *Reader) (err error) {
			found, err = r.Get(family, key)
			return err
		})
		return found, err
	}
	return (&Reader{db: db, options: db.read}).Get(family, key)
}

// Get returns a key's entry, or none if it is absent.
func (r *Reader) Get(family, key string) (found []Entry, err error) {
	db := r.db
	handles, err := db.handles(family)
	if err != nil {
		return nil, err
	}
	err = db.tryLocking(func(e cerr) {
		var size int
		var value *byte
		switch {
		case r.MayExist && handles[0] != noHandle && !db.c.MayExist(db.db, r.options, handles[0], key, len(key), 0, 0, 0, 0, 0):
		case r.ForUpdate:
			value = db.txn.GetForUpdate(r.txn, r.options, handles[0], key, len(key), &size, true, e)
		case r.txn != 0:
			value = db.txn.Get(r.txn, r.options, handles[0], key, len(key), &size, e)
		case handles[0] == noHandle:
			value = db.c.PlainGet(db.db, r.options, key, len(key), &size, e)
		default:
			value = db.c.Get(db.db, r.options, handles[0], key, len(key), &size, e)
		}
		if value != nil {
			found = []Entry{{Family: family, Key: key, Value: copied(value, size)}}
			db.c.Free(unsafe.Pointer(value))
		}
	})
	return found, err
}

// Lookup is what MultiGet or a move of an iterator found.
type Lookup struct {
	Key, Value, Error string
	Found             bool
}

type txnMultiGetCalls struct {
	MultiGet multiGetCall `c:"transaction_multi_get_cf"`
}

type multiGetCall = func(owner, options ptr, families []ptr, count int, keys []*byte, keySizes []int, values []*byte, sizes []int, errs []*byte)

// MultiGet reads keys in one call. Batched ones must be in one family.
func (r *Reader) MultiGet(texts []string) ([]Lookup, error) {
	db, n := r.db, len(texts)
	if n == 0 {
		return nil, nil
	}
	names, keySizes := make([]string, n), make([]int, n)
	for i, key := range texts {
		names[i], keySizes[i] = family.Of(key), len(key)
	}
	families, err := db.handles(names...)
	if err != nil {
		return nil, err
	}
	keys, values, sizes, errs, pinned := cStrings(texts...), make([]*byte, n), make([]int, n), make([]*byte, n), make([]ptr, n)
	switch {
	case families[0] == noHandle:
		db.c.PlainMultiGet(db.db, r.options, n, keys, keySizes, values, sizes, errs)
	case r.Batched:
		db.batched.MultiGet(db.db, r.options, families[0], n, keys, keySizes, pinned, errs, false)
	case r.txn != 0:
		db.txnMultiGet.MultiGet(r.txn, r.options, families, n, keys, keySizes, values, sizes, errs)
	default:
		db.c.MultiGet(db.db, r.options, families, n, keys, keySizes, values, sizes, errs)
	}
	found := make([]Lookup, n)
	for i := range found {
		l := Lookup{Key: texts[i], Found: pinned[i] != 0 || values[i] != nil}
		if pinned[i] != 0 {
			data := db.batched.Value(pinned[i], &sizes[i])
			l.Value = copied(data, sizes[i])
			db.batched.Destroy(pinned[i])
		} else if values[i] != nil {
			l.Value = copied(values[i], sizes[i])
			db.c.Free(unsafe.Pointer(values[i]))
		}
		if err := db.try(func(e cerr) { *e = errs[i] }); err != nil {
			l.Error = err.Error()
		}
		found[i] = l
	}
	return found, nil
}
