package checker

import (
	"fmt"
	"math/bits"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/memory"
)

// bytesOnKey is about what judging a key takes for each of its operations.
const bytesOnKey = 130

// share is a copy of the rows of some keys. One key's rows lie all over a history, so one that is
// on disk is read once for each share, in order, and not once for each key.
type share struct {
	// ops has a bit for each operation that is held, and before counts the bits in earlier words.
	ops    []uint64
	before []int32
	rows   []history.Row
	// largest is the size of the largest key so far, whose buffers serve the others.
	largest int32
}

// row is History.Row for code that looks at one key. It is only quicker.
func (ix *index) row(op int32) *history.Row {
	if s := &ix.share; s.ops != nil {
		if word, bit := s.ops[op>>6], uint64(1)<<(op&63); word&bit != 0 {
			return &s.rows[int(s.before[op>>6])+bits.OnesCount64(word&(bit-1))]
		}
	}
	return ix.h.Row(int(op))
}

func (ix *index) kindOf(op int32) history.Kind { return ix.h.KindOf(ix.row(op)) }

// holdShare copies the rows of as many keys as fit, from the first on, and returns how many those are.
// A key that is larger than a share is read where it lies.
func (ix *index) holdShare(keys []key) (n int) {
	s, room := &ix.share, ix.h.Share()
	if room == 0 {
		return len(keys)
	}
	if s.ops == nil {
		words := ix.h.Len()>>6 + 1
		s.ops, s.before, s.rows = make([]uint64, words), make([]int32, words), make([]history.Row, 0, min(room, ix.h.Len()))
	}
	clear(s.ops)
	for ; n < len(keys) && len(keys[n].refs) <= room; n++ {
		room -= len(keys[n].refs)
		for _, at := range keys[n].refs {
			s.ops[at.op>>6] |= 1 << (at.op & 63)
		}
	}
	s.rows = s.rows[:0]
	for i, word := range s.ops {
		s.before[i] = int32(len(s.rows))
		for ; word != 0; word &= word - 1 {
			s.rows = append(s.rows, *ix.h.Row(i<<6 + bits.TrailingZeros64(word)))
		}
	}
	return max(1, n)
}

// whyTooLarge says why a key cannot be judged in the memory that is left, or returns "". Reading
// has made sure of that for a history that is in memory.
func (ix *index) whyTooLarge(k *key) string {
	if ix.h.Share() == 0 || k.size <= ix.share.largest {
		return ""
	}
	if room := memory.Left(); room.Bytes < int64(k.size)*bytesOnKey {
		return fmt.Sprintf("%s leaves %d MiB, which is too little for the %d operations of key %s", room.Limit, room.Bytes>>20, k.size, ix.word(k.name))
	}
	ix.share.largest = k.size
	return ""
}
