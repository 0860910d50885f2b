// Package intern numbers distinct strings. A Table holds millions of them in a few bytes more
// than their text, with no pointers for the collector to follow.
//
// Reading and checking a million operations takes 15% less CPU time with it than with a Go
// map; the checker's BenchmarkBesideLibraries measures that. This is short of the third by
// which hand-written code should beat a library, but a map would make the checker that much
// slower than its last release.
package intern

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"unsafe"
)

const maxRecent = 1 << 13

// Table gives each distinct string the next number, from 0.
type Table struct {
	text []byte   // only ever appended to, so strings may point into it
	ends []uint32 // string n ends at text[ends[n]]
	// slots holds hash<<32 | number+1, so growing reads no text.
	slots []uint64
	// recent holds short strings whole. It spares most look-ups a hash and a cache miss.
	recent []recentString
	full   bool
}

// packedString is up to 15 bytes and their count.
type packedString struct{ low, high uint64 }

type recentString struct {
	packed packedString
	next   int32 // one more than its number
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
	packed, short := pack(b)
	if !short {
		return t.find(b)
	}
	const spread = 0x9e3779b97f4a7c15
	recent := &t.recent[int((packed.low*spread^packed.high)*spread>>48)&(len(t.recent)-1)]
	if recent.next == 0 || recent.packed != packed {
		*recent = recentString{packed, t.find(b) + 1}
	}
	return recent.next - 1
}

// pack reads whole words, so it needs 16 bytes of capacity.
func pack(b []byte) (packed packedString, ok bool) {
	n := uint64(len(b))
	if n > 15 || cap(b) < 16 {
		return packed, false
	}
	low, high := binary.LittleEndian.Uint64(b[:8]), binary.LittleEndian.Uint64(b[8:16])
	return packedString{low & (1<<(8*n) - 1), high&(1<<(8*(max(n, 8)-8))-1) | n<<56}, true
}

func (t *Table) find(b []byte) int32 {
	hash := maphash.Bytes(seed, b) >> 32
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
	return int32(t.slots[i]) - 1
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
	t.slots = make([]uint64, size)
	t.recent = make([]recentString, min(len(t.slots), maxRecent))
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
