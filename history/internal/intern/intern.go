// Package intern numbers distinct strings. It holds millions of them in a few
// bytes more than their text, with no pointers for the collector to follow.
package intern

import (
	"hash/maphash"
	"math"
	"unsafe"

	"github.com/stalemate-dev/stalemate/internal/huge"
)

const maxRecent = 1 << 14

// Table gives each distinct string the next number, from 0.
type Table struct {
	text []byte   // only ever appended to, so strings may point into it
	ends []uint32 // string n ends at text[ends[n]]
	// slots holds hash<<32 | number+1, so growing reads no text.
	slots []uint64
	// recent spares most look-ups a cache miss in slots.
	recent []uint64
	full   bool
}

var seed = maphash.MakeSeed()

// Len returns how many strings there are.
func (t *Table) Len() int { return len(t.ends) }

// Full reports whether a string was turned away because the text reached 4 GiB.
func (t *Table) Full() bool { return t.full }

// Text returns string number n.
func (t *Table) Text(n int32) string {
	b := t.bytes(n)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

func (t *Table) bytes(n int32) []byte {
	if n == 0 {
		return t.text[:t.ends[0]]
	}
	return t.text[t.ends[n-1]:t.ends[n]]
}

// Add returns the number of b, which it copies if it is new.
func (t *Table) Add(b []byte) int32 {
	if 4*len(t.ends) >= 3*len(t.slots) {
		t.grow()
	}
	hash := maphash.Bytes(seed, b) >> 32
	recent := &t.recent[int(hash)&(len(t.recent)-1)]
	if t.matches(*recent, hash, b) {
		return int32(*recent) - 1
	}
	i := t.home(hash)
	for t.slots[i] != 0 && !t.matches(t.slots[i], hash, b) {
		i = (i + 1) & (len(t.slots) - 1)
	}
	if t.slots[i] == 0 {
		if len(t.text)+len(b) > math.MaxUint32 || len(t.ends) == math.MaxInt32-1 {
			t.full = true
			return 0
		}
		t.text = append(t.text, b...)
		t.ends = append(t.ends, uint32(len(t.text)))
		t.slots[i] = hash<<32 | uint64(len(t.ends))
	}
	*recent = t.slots[i]
	return int32(*recent) - 1
}

// Freeze frees what only Add needs. Add must not be called again.
func (t *Table) Freeze() { t.slots, t.recent = nil, nil }

func (t *Table) matches(slot, hash uint64, b []byte) bool {
	return slot>>32 == hash && slot != 0 && string(t.bytes(int32(slot)-1)) == string(b)
}

// home takes the hash's top bits, so that growing writes in order.
func (t *Table) home(hash uint64) int { return int(hash * uint64(len(t.slots)) >> 32) }

func (t *Table) grow() {
	old := t.slots
	size := max(64, 2*len(old))
	t.slots = huge.Make[uint64](size, size)
	t.recent = make([]uint64, min(len(t.slots), maxRecent))
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		i := t.home(slot >> 32)
		for t.slots[i] != 0 {
			i = (i + 1) & (len(t.slots) - 1)
		}
		t.slots[i] = slot
	}
}
