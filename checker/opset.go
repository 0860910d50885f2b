package checker

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
)

// opSet is a set of operations, by their place in the history.
type opSet struct {
	words []uint64 // from word number base on
	base  int
	// spans are runs of index.listings, which resolve adds to words.
	spans []span
}

// span is the places from lo up to, but without, hi.
type span struct{ lo, hi int32 }

func (s *opSet) add(op int32) {
	at := int(op >> 6)
	if len(s.words) == 0 {
		s.base = at
	}
	if at < s.base {
		room := min(s.base, max(s.base-at, len(s.words)))
		s.words, s.base = append(make([]uint64, room, room+len(s.words)), s.words...), s.base-room
	}
	if short := at - s.base + 1 - len(s.words); short > 0 {
		s.words = append(s.words, make([]uint64, short)...)
	}
	s.words[at-s.base] |= 1 << (op & 63)
}

func (s *opSet) addSpan(run span) {
	if run.lo < run.hi {
		s.spans = append(s.spans, run)
	}
}

// all visits the members of a resolved set in order.
func (s *opSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				if !yield((s.base+i)<<6 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

// resolve folds a set's spans into it, and returns its size.
func (ix *index) resolve(s *opSet) (n int) {
	slices.SortFunc(s.spans, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	next := int32(0)
	for _, run := range s.spans {
		for next = max(next, run.lo); next < run.hi; next++ {
			s.add(ix.listings[next].Op)
		}
	}
	s.spans = nil
	for _, word := range s.words {
		n += bits.OnesCount64(word)
	}
	return n
}
