package capi

import (
	"bytes"
	"errors"
	"runtime"
	"strings"
	"unsafe"
)

// Range says which keys an iterator goes over. An empty key is no bound.
type Range struct {
	// Lower and Upper are the iterator's own bounds. Only the library enforces them.
	Lower, Upper string
	// A scan begins at Seek, and ends at the first key without Prefix, or after Limit keys.
	Seek, Prefix string
	Limit        int
	Reverse      bool
	// SamePrefix is prefix_same_as_start. Otherwise the order is total.
	SamePrefix bool
}

// Direction is a way to move an iterator.
type Direction string

// The directions.
const (
	First       Direction = "first"
	Last        Direction = "last"
	Next        Direction = "next"
	Prev        Direction = "prev"
	Seek        Direction = "seek"
	SeekForPrev Direction = "seek-for-prev"
)

// Move is one call on an iterator. Only the seeks have a Key.
type Move struct {
	Direction
	Key string
}

// Relative reports whether the move starts from where the iterator is, which must then be valid.
func (m Move) Relative() bool { return m.Direction == Next || m.Direction == Prev }

// Backward reports whether the move looks towards lower keys.
func (m Move) Backward() bool {
	return m.Direction == Last || m.Direction == Prev || m.Direction == SeekForPrev
}

type iterator struct {
	*Direct
	c      *coreCalls
	handle ptr
}

// move reports whether the iterator is then at a key.
func (it *iterator) move(m Move) bool {
	switch m.Direction {
	case First:
		it.c.SeekToFirst(it.handle)
	case Last:
		it.c.SeekToLast(it.handle)
	case Next:
		it.call(it.library.direct.Next, it.handle)
	case Prev:
		it.call(it.library.direct.Prev, it.handle)
	case Seek:
		it.c.Seek(it.handle, m.Key, len(m.Key))
	case SeekForPrev:
		it.c.SeekForPrev(it.handle, m.Key, len(m.Key))
	}
	return uint8(it.call(it.library.direct.Valid, it.handle)) != 0
}

func (it *iterator) key() string   { return it.read(it.library.direct.IterKey) }
func (it *iterator) value() string { return it.read(it.library.direct.IterValue) }

func (it *iterator) read(part address) string {
	return string(it.sized(it.call(part, it.handle, addressOf(&it.size))))
}

// NeedsTotalOrder reports whether a prefix extractor would hide keys from an iterator without total_order_seek.
func (r Reading) NeedsTotalOrder() bool { return r.Fields.Value("auto_prefix_mode") == 0 }

// iterate lends use an iterator over each family in turn, all from one view.
func (r *Reader) iterate(families []string, keys Range, use func(family string, it *iterator)) error {
	db := r.db
	handles, err := db.handles(families...)
	if err != nil || len(handles) == 0 {
		return err
	}
	if r.Iterator != 0 {
		return db.iterators.use(r.Iterator, func(handle ptr) error {
			use(families[0], &iterator{db.NewDirect(Durability{}), &db.c, handle})
			return db.try(func(e cerr) { db.c.IterError(handle, e) })
		})
	}
	// The library keeps pointers to the bounds.
	var pins runtime.Pinner
	defer pins.Unpin()
	bound := func(set func(ptr, *byte, int), key string) {
		if key != "" {
			data := unsafe.SliceData([]byte(key))
			pins.Pin(data)
			set(r.options, data, len(key))
		}
	}
	bound(db.c.SetLowerBound, keys.Lower)
	bound(db.c.SetUpperBound, keys.Upper)
	db.c.SetTotalOrderSeek(r.options, !keys.SamePrefix && r.NeedsTotalOrder())
	db.c.SetSamePrefix(r.options, keys.SamePrefix)
	iterators := make([]ptr, len(handles))
	switch {
	case r.txn != 0:
		iterators = []ptr{db.txn.NewIter(r.txn, r.options, handles[0])}
	case handles[0] == noHandle:
		iterators[0] = db.c.PlainIter(db.db, r.options)
	case len(handles) == 1:
		iterators[0] = db.c.NewIter(db.db, r.options, handles[0])
	default:
		if err := db.try(func(e cerr) { db.c.NewIters(db.db, r.options, handles, iterators, len(handles), e) }); err != nil {
			return err
		}
	}
	for i, handle := range iterators {
		use(families[i], &iterator{db.NewDirect(Durability{}), &db.c, handle})
		err = errors.Join(err, db.try(func(e cerr) { db.c.IterError(handle, e) }))
		db.c.DestroyIter(handle)
	}
	return err
}

// Scan returns the keys of a range, family by family. A transaction scans only one.
func (r *Reader) Scan(families []string, keys Range) (found []Entry, err error) {
	start, step := keys.Start(), Move{Direction: Next}
	if keys.Reverse {
		step.Direction = Prev
	}
	err = r.iterate(families, keys, func(family string, it *iterator) {
		valid := it.move(start)
		if valid && keys.Reverse && keys.Seek == "" && it.key() == start.Key {
			valid = it.move(step)
		}
		for ; valid; valid = it.move(step) {
			key := it.key()
			if !strings.HasPrefix(key, keys.Prefix) {
				return
			}
			found = append(found, Entry{Family: family, Key: key, Value: it.value()})
			if len(found) == keys.Limit {
				return
			}
		}
	})
	return found, err
}

// Start returns a scan's first move. In reverse, a prefix is approached from the first key past it.
func (keys Range) Start() Move {
	past := []byte(keys.Prefix)
	for bytes.HasSuffix(past, []byte{0xff}) {
		past = past[:len(past)-1]
	}
	switch {
	case keys.Seek != "" && keys.Reverse:
		return Move{SeekForPrev, keys.Seek}
	case keys.Seek != "":
		return Move{Seek, keys.Seek}
	case keys.Reverse && len(past) == 0:
		return Move{Direction: Last}
	case keys.Reverse:
		past[len(past)-1]++
		return Move{SeekForPrev, string(past)}
	case keys.Prefix != "":
		return Move{Seek, keys.Prefix}
	}
	return Move{Direction: First}
}

// Walk makes the moves on one iterator, and returns where each left it. It passes over a
// relative move while the iterator is at no key, and stops at an error.
func (r *Reader) Walk(family string, keys Range, moves []Move) (found []Lookup, err error) {
	found = make([]Lookup, len(moves))
	err = r.iterate([]string{family}, keys, func(_ string, it *iterator) {
		valid := false
		for i, m := range moves {
			if m.Relative() && !valid {
				continue
			}
			if valid = it.move(m); valid {
				found[i] = Lookup{Key: it.key(), Value: it.value(), Found: true}
			} else if r.db.try(func(e cerr) { it.c.IterError(it.handle, e) }) != nil {
				return
			}
		}
	})
	return found, err
}
