package checker

import (
	"slices"
	"sort"
	"strings"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

// listingIndex holds the listings. A listing is a scan, or a get of a key's members: a read
// that shows as absent whatever it does not list. Storing every such absence would take one
// read for each listing and key. So listings are split into sequences, in which each starts
// after the previous one has returned. Consecutive listings between which nothing happens to a
// key are then "folded": one read stands for them all.
type listingIndex struct {
	// listings holds the sequences one after another. Each listing is stored as a read of an
	// absent key.
	listings []register.Read
	placeOf  []int32 // by operation: its index in listings, plus one
	byPrefix map[string][]sequence
	lengths  []int // of those prefixes
	byKey    map[history.Symbol][]sequence

	// Buffers of addAbsences.
	listed []int32
	kept   []span
}

// sequence is a range of listingIndex.listings, and the keys that its scans cover.
type sequence struct {
	span
	covers history.Coverage
}

// listingKind is what the listings of one sequence have in common.
type listingKind struct {
	node               int32
	fresh, scan, audit bool
	key                history.Symbol
	prefix, except     string
	lower, upper       string
	// alone is the index, plus one, of a listing that is never folded, so that no other has its kind.
	// Such a listing shows the past, or is in a transaction that has written.
	alone int
}

func (ix *index) arrangeListings() {
	var kinds []listingKind
	sequences := map[listingKind][][]register.Read{}
	for i, v := range ix.verbs {
		if v != scans && (v != gets || !ix.hasSets || !ix.listsMembers(ix.h.Row(i))) {
			continue
		}
		row := ix.h.Row(i)
		r := ix.read(ref{op: int32(i)})
		s := listingKind{node: r.Node, fresh: r.Fresh, audit: r.Audit, scan: v == scans, key: row.Key}
		c := ix.h.Coverage(i)
		if s.scan {
			s.key, s.prefix, s.lower, s.upper = history.Null, c.Prefix, c.Lower, c.Upper
			s.except = strings.Join(append(slices.Clip(c.Except), ""), "\x00")
		}
		if _, dated := ix.moments[r.Op]; dated || ix.h.Own(i) != nil {
			s.alone = i + 1
		}
		if sequences[s] == nil {
			kinds = append(kinds, s)
		}
		sequences[s] = appendToSequence(sequences[s], r)
	}
	if len(kinds) == 0 {
		return
	}
	ix.placeOf, ix.byPrefix, ix.byKey = make([]int32, len(ix.verbs)), map[string][]sequence{}, map[history.Symbol][]sequence{}
	for _, s := range kinds {
		for _, reads := range sequences[s] {
			ix.addSequence(s, reads)
		}
	}
	slices.Sort(ix.lengths)
	ix.lengths = slices.Compact(ix.lengths)
}

// listsMembers reports whether a get lists members, or finds absent a key that is appended to.
func (ix *index) listsMembers(get *history.Row) bool {
	return get.HasMembers() || ix.extended[get.Key] || get.Value == history.Null && ix.key(get.Key).appended
}

// appendToSequence adds r to the first sequence whose last read returned before r was called.
func appendToSequence(sequences [][]register.Read, r register.Read) [][]register.Read {
	const tries = 256
	for i := max(0, len(sequences)-tries); i < len(sequences); i++ {
		if last := &sequences[i][len(sequences[i])-1]; last.Return < r.Call && last.Since <= r.Since {
			sequences[i] = append(sequences[i], r)
			return sequences
		}
	}
	return append(sequences, []register.Read{r})
}

func (ix *index) addSequence(s listingKind, reads []register.Read) {
	l := sequence{span: span{int32(len(ix.listings)), int32(len(ix.listings) + len(reads))}}
	ix.listings = append(ix.listings, reads...)
	for i, r := range reads {
		ix.placeOf[r.Op] = l.lo + int32(i) + 1
	}
	if !s.scan {
		ix.byKey[s.key] = append(ix.byKey[s.key], l)
		return
	}
	l.covers = ix.h.Coverage(int(reads[0].Op))
	ix.byPrefix[s.prefix] = append(ix.byPrefix[s.prefix], l)
	ix.lengths = append(ix.lengths, len(s.prefix))
}

// addAbsences adds the reads of listings that cover k and do not list it.
func (ix *index) addAbsences(k *key, into *register.Key) {
	if ix.placeOf == nil {
		return
	}
	named := len(into.Reads)
	ix.listed = ix.listed[:0]
	for i := range into.Reads {
		if place := ix.placeOf[into.Reads[i].Op]; place != 0 {
			ix.listed = append(ix.listed, place-1)
		}
	}
	slices.Sort(ix.listed)
	if k.member != history.Null {
		for _, l := range ix.byKey[k.name] {
			ix.addSequenceAbsences(l.span, into, named)
		}
		return
	}
	name := ix.h.Text(k.name)
	for _, n := range ix.lengths {
		if n > len(name) {
			break
		}
		for _, l := range ix.byPrefix[name[:n]] {
			if l.covers.Has(name) && !ix.owns(int(ix.listings[l.lo].Op), k.name) {
				ix.addSequenceAbsences(l.span, into, named)
			}
		}
	}
}

func (ix *index) addSequenceAbsences(l span, into *register.Key, named int) {
	from, _ := slices.BinarySearch(ix.listed, l.lo)
	to, _ := slices.BinarySearch(ix.listed, l.hi)
	listed := ix.listed[from:to]
	if len(listed) == int(l.hi-l.lo) {
		return
	}
	next := l.lo
	for _, run := range ix.unfolded(l, register.History{Writes: into.Writes, Reads: into.Reads[:named]}) {
		for at := max(next, run.lo); at < min(run.hi, l.hi); at++ {
			if len(listed) > 0 && listed[0] == at {
				listed = listed[1:]
			} else {
				r := ix.listings[at]
				r.Folded = at - next
				into.Reads = append(into.Reads, r)
			}
			next = at + 1
		}
	}
}

// unfolded returns the parts of a sequence that cannot be folded for one key: its two ends,
// the listings around each write and around each read on the same node, and those during a
// delete. If the last listing of a folded part passes a check, the others pass too.
func (ix *index) unfolded(l span, h register.History) []span {
	if int(l.hi-l.lo) <= 4*(h.Size()+1) {
		return append(ix.kept[:0], l)
	}
	reads := ix.listings[l.lo:l.hi]
	place := func(t int64) int32 {
		return l.lo + int32(sort.Search(len(reads), func(i int) bool { return reads[i].Call >= t }))
	}
	around := func(from, to int64) span { return span{place(from) - 2, place(to) + 2} }
	kept := ix.kept[:0]
	kept = append(kept, span{l.lo, l.lo + 1}, span{l.hi - 1, l.hi})
	for _, w := range h.Writes[1:] {
		if w.Value == register.Absent {
			kept = append(kept, around(w.Call, w.Return))
		} else {
			kept = append(kept, around(w.Call, w.Call), around(w.Return, w.Return))
		}
	}
	for i := range h.Reads {
		if r := &h.Reads[i]; r.Node == reads[0].Node {
			kept = append(kept, around(r.Call, r.Call), around(r.Return, r.Return))
		}
	}
	slices.SortFunc(kept, func(a, b span) int { return int(a.lo - b.lo) })
	ix.kept = kept
	return kept
}

// folded returns the listings that are folded into r, starting at the first for which late is
// true. late must be true for all that follow that one.
func (ix *index) folded(r *register.Read, late func(*register.Read) bool) span {
	if r.Folded == 0 {
		return span{}
	}
	hi := ix.placeOf[r.Op] - 1
	lo := hi - r.Folded
	return span{lo + int32(sort.Search(int(r.Folded), func(i int) bool { return late(&ix.listings[lo+int32(i)]) })), hi}
}

// mark adds r to a set, with the listings folded into it that start after t.
func (ix *index) mark(set *opSet, r *register.Read, p register.Allowance, t int64) {
	set.add(r.Op)
	if r.Folded > 0 {
		set.addSpan(ix.folded(r, func(earlier *register.Read) bool { return p.Start(earlier) > t }))
	}
}

// markAll adds r to a set, with all the listings folded into it.
func (ix *index) markAll(set *opSet, r *register.Read) {
	ix.mark(set, r, register.Allowance{}, register.BeforeAll)
}
