package register

import (
	"cmp"
	"slices"

	"github.com/anishathalye/porcupine"
)

// ServedRead is a read as the lost-reads model sees it.
type ServedRead struct {
	Call, Return int64
	Absent       bool
	// Written is the earliest that a value can have been written, or the latest
	// that an absent key can have been deleted.
	Written int64
}

// Retains has porcupine say whether one node, between two of its opens, kept
// what it had served. The model's state is when the newest value served so far
// was written, and a key may be absent only by a delete no earlier than that.
// The reads are in order of call.
func (s *Solver) Retains(reads []ServedRead) Answer {
	newest := BeforeAll
	for len(reads) > 0 {
		n, busy := 0, BeforeAll
		for ; n < len(reads) && (n < cmp.Or(s.segment, 64) || reads[n].Call <= busy); n++ {
			busy = max(busy, reads[n].Return)
		}
		segment := reads[:n]
		reads = reads[n:]
		if slices.ContainsFunc(segment, func(r ServedRead) bool { return r.Absent }) {
			if answer := s.retains(segment, newest); answer != Legal {
				return answer
			}
		}
		for _, r := range segment {
			if !r.Absent {
				newest = max(newest, r.Written)
			}
		}
	}
	return Legal
}

func (s *Solver) retains(segment []ServedRead, newest int64) Answer {
	if !s.affords(len(segment)) {
		return Unknown
	}
	ops := make([]porcupine.Operation, len(segment))
	for i := range segment {
		ops[i] = porcupine.Operation{Input: &segment[i], Call: segment[i].Call, Return: segment[i].Return}
	}
	return meteredCheck(s, ops, newest, func(t int64) uint64 { return uint64(t) }, func(newest int64, r *ServedRead) (int64, bool) {
		if r.Absent {
			return newest, r.Written >= newest
		}
		return max(newest, r.Written), true
	})
}
