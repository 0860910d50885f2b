package capi

import (
	"bytes"
	"fmt"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
)

// address is a C function that is called without reflection, which would cost as much as a get.
type address uintptr

type directCalls struct {
	Get         address `c:"get_cf"`
	Put         address `c:"put_cf"`
	Free        address `c:"free"`
	NewIter     address `c:"create_iterator_cf"`
	Seek        address `c:"iter_seek"`
	Valid       address `c:"iter_valid"`
	Next        address `c:"iter_next"`
	Prev        address `c:"iter_prev"`
	IterKey     address `c:"iter_key"`
	IterValue   address `c:"iter_value"`
	IterError   address `c:"iter_get_error"`
	DestroyIter address `c:"iter_destroy"`
}

// Direct gets, puts and scans with no allocation, for one goroutine. A key is in the family that
// family.Of gives it.
//
// C is passed bare addresses. They stay good because each is of a field of the Direct, or of a
// slice that a field holds, and Go moves nothing that is on its heap.
type Direct struct {
	write, totalOrder ptr
	library           *Library

	args       [8]uintptr
	key, value []byte
	size       int
	message    *byte
	// found is the value that Get returned.
	found uintptr
}

// NewDirect returns a Direct that writes with the given durability.
func (l *Library) NewDirect(d Durability) *Direct {
	return &Direct{library: l, write: l.write[d], totalOrder: l.totalOrder}
}

func (d *Direct) call(function address, args ...uintptr) uintptr {
	result, _, _ := purego.SyscallN(uintptr(function), d.args[:copy(d.args[:], args)]...)
	return result
}

func addressOf[T any](p *T) uintptr { return uintptr(unsafe.Pointer(p)) }

// sized returns the bytes at a C address, whose length the library has left in d.size.
func (d *Direct) sized(data uintptr) []byte {
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&data)), d.size)
}

// begin holds on to the key, and returns its family's handle.
func (d *Direct) begin(db *DB, key []byte) (handle ptr, err error) {
	d.key = key
	name, _, found := bytes.Cut(key, []byte{':'})
	if !found {
		name = []byte(family.Default)
	}
	if handle = db.families[string(name)]; handle == 0 {
		return 0, fmt.Errorf("%w: column family %s is not open", ErrNotSent, string(name))
	}
	return handle, nil
}

// failure returns the error of the last call.
func (d *Direct) failure() error {
	if d.message == nil {
		return nil
	}
	return d.library.try(func(e cerr) { *e, d.message = d.message, nil })
}

// Get returns a value that is valid until Release.
func (d *Direct) Get(db *DB, key []byte) (value []byte, found bool, err error) {
	family, err := d.begin(db, key)
	if err != nil {
		return nil, false, err
	}
	d.found = d.call(db.direct.Get, db.db, db.read, family, addressOf(&key[0]), uintptr(len(key)), addressOf(&d.size), addressOf(&d.message))
	if d.found == 0 {
		return nil, false, d.failure()
	}
	return d.sized(d.found), true, nil
}

// Release frees the value that Get found.
func (d *Direct) Release() { d.call(d.library.direct.Free, d.found) }

// Put writes one key.
func (d *Direct) Put(db *DB, key, value []byte) error {
	family, err := d.begin(db, key)
	if err != nil {
		return err
	}
	d.value = value
	d.call(db.direct.Put, db.db, d.write, family,
		addressOf(&key[0]), uintptr(len(key)), addressOf(&value[0]), uintptr(len(value)), addressOf(&d.message))
	return d.failure()
}

// Scan shows up to limit keys in order, from a key, while they have a prefix. visit may not keep them.
func (d *Direct) Scan(db *DB, from, prefix []byte, limit int, visit func(key, value []byte)) error {
	family, err := d.begin(db, from)
	if err != nil {
		return err
	}
	c := &db.direct
	it := d.call(c.NewIter, db.db, d.totalOrder, family)
	d.call(c.Seek, it, addressOf(&from[0]), uintptr(len(from)))
	for uint8(d.call(c.Valid, it)) != 0 {
		key := d.sized(d.call(c.IterKey, it, addressOf(&d.size)))
		if !bytes.HasPrefix(key, prefix) {
			break
		}
		visit(key, d.sized(d.call(c.IterValue, it, addressOf(&d.size))))
		limit--
		if limit == 0 {
			break
		}
		d.call(c.Next, it)
	}
	d.call(c.IterError, it, addressOf(&d.message))
	d.call(c.DestroyIter, it)
	return d.failure()
}
