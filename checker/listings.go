package checker

import (
	"slices"
	"sort"
	"strings"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

// A listing is a read that finds absent whatever it does not list: a scan, or
// a get of a key's members. Spelling out those absences would take listings
// times keys. So listings are dealt into lanes, in which each follows the last,
// and a run of them that nothing about a key interrupts is folded into one read.
type listingIndex struct {
	// listings holds lane after lane, each as a read of an absent key.
	listings []register.Read
	placeOf  []int32 // in listings, by operation
	byPrefix map[string][]lane
	lengths  []int // of those prefixes
	byKey    map[history.Symbol][]lane

	// Buffers of addAbsences.
	listed []int32
	kept   []span
}

type lane struct {
	span
	except []string
}

// stream is what the listings of one lane have in common.
type stream struct {
	node           int32
	fresh, scan    bool
	key            history.Symbol
	prefix, except string
}

func excepted(key string, except []string) bool {
	return slices.ContainsFunc(except, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}

func (ix *index) arrangeListings() {
	var streams []stream
	lanes := map[stream][][]register.Read{}
	for i, v := range ix.verbs {
		row := ix.h.Row(i)
		if v != scans && (v != gets || !row.HasMembers() && (row.Value != history.Null || !ix.key(row.Key).appended)) {
			continue
		}
		r := ix.read(ref{op: int32(i)})
		s := stream{node: r.Node, fresh: r.Fresh, scan: v == scans, key: row.Key}
		if prefix, except := ix.h.Range(i); s.scan {
			s.key, s.prefix, s.except = history.Null, prefix, strings.Join(append(slices.Clip(except), ""), "\x00")
		}
		if lanes[s] == nil {
			streams = append(streams, s)
		}
		lanes[s] = deal(lanes[s], r)
	}
	if len(streams) == 0 {
		return
	}
	ix.placeOf, ix.byPrefix, ix.byKey = make([]int32, len(ix.verbs)), map[string][]lane{}, map[history.Symbol][]lane{}
	for _, s := range streams {
		for _, reads := range lanes[s] {
			ix.addLane(s, reads)
		}
	}
	slices.Sort(ix.lengths)
	ix.lengths = slices.Compact(ix.lengths)
}

// deal adds r to the first lane that it wholly follows.
func deal(lanes [][]register.Read, r register.Read) [][]register.Read {
	const tries = 256
	for i := max(0, len(lanes)-tries); i < len(lanes); i++ {
		if last := &lanes[i][len(lanes[i])-1]; last.Return < r.Call && last.Since <= r.Since {
			lanes[i] = append(lanes[i], r)
			return lanes
		}
	}
	return append(lanes, []register.Read{r})
}

func (ix *index) addLane(s stream, reads []register.Read) {
	l := lane{span: span{int32(len(ix.listings)), int32(len(ix.listings) + len(reads))}}
	ix.listings = append(ix.listings, reads...)
	for i, r := range reads {
		ix.placeOf[r.Op] = l.lo + int32(i) + 1
	}
	if !s.scan {
		ix.byKey[s.key] = append(ix.byKey[s.key], l)
		return
	}
	_, l.except = ix.h.Range(int(reads[0].Op))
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
			ix.addLaneAbsences(l.span, into, named)
		}
		return
	}
	name := ix.h.Text(k.name)
	for _, n := range ix.lengths {
		if n > len(name) {
			break
		}
		for _, l := range ix.byPrefix[name[:n]] {
			if !excepted(name, l.except) {
				ix.addLaneAbsences(l.span, into, named)
			}
		}
	}
}

func (ix *index) addLaneAbsences(l span, into *register.Key, named int) {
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

// unfolded returns the runs of a lane that must be spelt out for one key: its
// ends, and the listings around each write, each read on the lane's node, and
// all through each delete. Any check that the last of a folded run passes, the
// others pass too.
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

// folded returns the listings that r stands for, from the first for which late
// is true; it must stay true from there on.
func (ix *index) folded(r *register.Read, late func(*register.Read) bool) span {
	if r.Folded == 0 {
		return span{}
	}
	hi := ix.placeOf[r.Op] - 1
	lo := hi - r.Folded
	return span{lo + int32(sort.Search(int(r.Folded), func(i int) bool { return late(&ix.listings[lo+int32(i)]) })), hi}
}

// mark adds r to a set, with the listings folded into it that start after t.
func (ix *index) mark(set *opSet, r *register.Read, p register.Promise, t int64) {
	set.add(r.Op)
	if r.Folded > 0 {
		set.addSpan(ix.folded(r, func(earlier *register.Read) bool { return p.Start(earlier) > t }))
	}
}

// markAll adds r to a set, with all the listings folded into it.
func (ix *index) markAll(set *opSet, r *register.Read) {
	ix.mark(set, r, register.Promise{}, register.Dawn)
}
