// Package register judges the reads and writes of one key. It knows nothing of files or
// nodes' names. Intervals are closed, so equal times overlap.
//
// A History is the key's Writes and Reads, and an Allowance says how stale a read may be.
// Solver.Decide says whether a history keeps within an allowance, by the first engine that can:
//
//   - the direct computation (direct.go), for a Key in which each read has one possible source;
//   - a sweep through time (sweep.go);
//   - porcupine (porcupine.go), which alone answers unless Solver.Fast is set.
//
// Key.Conflicts lists the stale reads that need no search, and Solver.Explain finds one that does.
// Either gives a Witness, which porcupine confirms.
package register

import (
	"math"
	"slices"
	"sort"
)

// Value stands for a value that was written or read.
type Value int32

// Absent is what a delete writes, and what a key starts as by default.
const Absent Value = 0

const (
	// BeforeAll is before every time in a history, yet near enough that a sum or
	// difference of two times cannot overflow.
	BeforeAll int64 = -1 << 62
	// Never is the return of a write whose outcome is unknown, and the bound
	// when no bound would do.
	Never int64 = math.MaxInt64
)

// Write is a write that took effect, or may have.
type Write struct {
	Call, Return int64
	// Op is the caller's name for it, or -1 for the initial absence.
	Op          int32
	Value, From Value
	CAS         bool
}

// Initial is the write that begins every key. The caller may give it another Value.
var Initial = Write{Call: BeforeAll, Return: BeforeAll, Op: -1}

// Suspicion decides which read is blamed when either of two may be at fault.
type Suspicion uint8

// The levels of suspicion, from the last to be blamed to the first.
const (
	Trusted Suspicion = iota
	Ordinary
	Suspect
)

// Read is a read that was answered.
type Read struct {
	Call, Return, Since int64
	Op, Node            int32
	Value               Value
	// Folded counts the earlier reads that this one stands for. This package does not use it.
	Folded int32
	// Source is the write with the latest return among those that can explain
	// the read, and OneSource says that no other write can. Key.Link sets both.
	Source    int32
	OneSource bool
	Fresh     bool
	// Audit reads start at their Since, under any allowance.
	Audit     bool
	Suspicion Suspicion
	// Ignored reads are treated as if they were not there.
	Ignored bool
}

// Allowance says how early a read may be taken to start. The zero value is
// linearizability.
type Allowance struct {
	// CatchUp starts each read at its Since, in place of Bound before its call.
	CatchUp bool
	Bound   int64
}

// Start returns when r is taken to start. r must reflect every write acknowledged before then.
func (p Allowance) Start(r *Read) int64 {
	switch {
	case r.Fresh:
		return r.Call
	case p.CatchUp, r.Audit:
		return r.Since
	case p.Bound >= r.Call-BeforeAll:
		return BeforeAll
	}
	return r.Call - p.Bound
}

// History is one key's operations. Writes[0] is Initial, and both lists are in
// order of call.
type History struct {
	Writes []Write
	Reads  []Read
}

// Size counts the operations.
func (h History) Size() int { return len(h.Writes) - 1 + len(h.Reads) }

// HasCAS reports whether any write is a compare-and-set.
func (h History) HasCAS() bool {
	return slices.ContainsFunc(h.Writes, func(w Write) bool { return w.CAS })
}

// Prefix returns about the first n operations, chosen so that they pass
// whenever all of h does.
func (h History) Prefix(n int) History {
	if n >= h.Size() {
		return h
	}
	w, r, end := 1, 0, BeforeAll
	for ; n > 0; n-- {
		if r == len(h.Reads) || w < len(h.Writes) && h.Writes[w].Call < h.Reads[r].Call {
			end = h.Writes[w].Call
			w++
		} else {
			end = h.Reads[r].Call
			r++
		}
	}
	for w < len(h.Writes) && h.Writes[w].Call <= end {
		w++
	}
	late := func(r Read) bool { return r.Return > end }
	writes := slices.Clone(h.Writes[:w])
	for i := range writes {
		if writes[i].CAS && writes[i].Return > end {
			writes[i].Return = Never // a later write may be what it required
		}
	}
	return History{writes, slices.DeleteFunc(slices.Clone(h.Reads[:r]), late)}
}

// Key is a History whose reads are linked to the writes that can explain them.
// One Key serves many keys in turn, to keep its buffers.
type Key struct {
	History
	// Direct says that Conflicts misses nothing: each read has one possible
	// source, and there is no compare-and-set.
	Direct bool

	// writers is indexed by value. An entry n > 0 says that Writes[n-1] is the value's only
	// write, n < 0 that repeats[-n-1] lists its writes, and 0 that it has none.
	writers []int32
	repeats [][]source
	groups  []group
	scratch scratch
}

// source is one of several writes of a value. latest is the write that returns last, among
// this write and those of the same value that were called before it.
type source struct{ write, latest int32 }

// NewKey returns a Key for values below the given one.
func NewKey(values int) *Key { return &Key{writers: make([]int32, max(values, 2))} }

// Reset empties k but for Initial, and makes room for more.
func (k *Key) Reset(writes, reads int) {
	for i := range k.Writes {
		k.writers[k.Writes[i].Value] = 0
	}
	k.Writes = append(slices.Grow(k.Writes[:0], writes+1), Initial)
	k.Reads = slices.Grow(k.Reads[:0], reads)
	k.repeats = k.repeats[:0]
}

// Link finds each read's source. It hands to phantom, and removes, each read
// that no write can explain.
func (k *Key) Link(phantom func(*Read)) {
	k.Direct = !k.HasCAS()
	for i := range k.Writes {
		k.addWriter(int32(i))
	}
	kept := k.Reads[:0]
	for i := range k.Reads {
		r := &k.Reads[i]
		switch at := k.writers[r.Value]; {
		case at > 0 && k.Writes[at-1].Call <= r.Return:
			r.Source, r.OneSource = at-1, true
		case at < 0 && len(k.sources(r)) > 0:
			list := k.sources(r)
			r.Source, r.OneSource = list[len(list)-1].latest, len(list) == 1
		default:
			phantom(r)
			continue
		}
		k.Direct = k.Direct && r.OneSource
		kept = append(kept, *r)
	}
	k.Reads = kept
}

func (k *Key) addWriter(i int32) {
	at := &k.writers[k.Writes[i].Value]
	if *at == 0 {
		*at = i + 1
		return
	}
	if *at > 0 {
		k.repeats = append(k.repeats, []source{{*at - 1, *at - 1}})
		*at = -int32(len(k.repeats))
	}
	list := &k.repeats[-*at-1]
	latest := (*list)[len(*list)-1].latest
	if k.Writes[i].Return >= k.Writes[latest].Return {
		latest = i
	}
	*list = append(*list, source{i, latest})
}

// sources lists the writes that can explain a read of a repeated value.
func (k *Key) sources(r *Read) []source {
	list := k.repeats[-k.writers[r.Value]-1]
	return list[:sort.Search(len(list), func(i int) bool { return k.Writes[list[i].write].Call > r.Return })]
}

// Earliest returns the first write called that can explain r and does not
// return before floor, or r.Source if there is none.
func (k *Key) Earliest(r *Read, floor int64) *Write {
	if !r.OneSource {
		list := k.sources(r)
		if i := sort.Search(len(list), func(i int) bool { return k.Writes[list[i].latest].Return >= floor }); i < len(list) {
			return &k.Writes[list[i].write]
		}
	}
	return &k.Writes[r.Source]
}
