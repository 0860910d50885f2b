package history

import (
	"cmp"
	"slices"
)

// longestRun is the most rows of a history on disk that are sorted in place, which visits them in any order.
const longestRun = 1 << 18

// run is the rows from one position up to, but without, another.
type run struct{ from, to int }

func compareRows(a, b *Row) int {
	if a.Call != b.Call {
		return cmp.Compare(a.Call, b.Call)
	}
	return cmp.Compare(a.ID, b.ID)
}

func (h *History) sort() {
	length := h.Len()
	if h.share > 0 {
		length = min(longestRun, (h.share>>chunkBits+1)<<chunkBits)
	}
	var runs []run
	for from := 0; from < h.Len(); from += length {
		r := run{from, min(from+length, h.Len())}
		if !h.sortNearby(r) {
			h.sortAll(r)
		}
		runs = append(runs, r)
	}
	if len(runs) > 1 {
		h.merge(runs)
	}
}

// merge joins sorted runs that each begin a chunk. It writes into the chunks that it has emptied.
func (h *History) merge(runs []run) {
	byHead := func(a, b run) int { return compareRows(h.Row(a.from), h.Row(b.from)) }
	slices.SortFunc(runs, byHead)
	merged := chunks[Row]{scratch: h.rows.scratch}
	for len(runs) > 0 {
		r := &runs[0]
		merged.add(h.Row(r.from))
		r.from++
		if r.from&(1<<chunkBits-1) == 0 {
			merged.spare = append(merged.spare, h.rows.all[r.from>>chunkBits-1])
		}
		if r.from == r.to {
			runs = runs[1:]
		}
		for i := 1; i < len(runs) && byHead(runs[i-1], runs[i]) > 0; i++ {
			runs[i-1], runs[i] = runs[i], runs[i-1]
		}
	}
	h.rows = merged
}

// sortNearby sorts in linear time rows that are nearly in order,
// as recorded ones are. It gives up on any others.
func (h *History) sortNearby(part run) bool {
	moves := 0
	for i := part.from + 1; i < part.to; i++ {
		if compareRows(h.Row(i-1), h.Row(i)) < 0 {
			continue
		}
		r, j := *h.Row(i), i
		for ; j > part.from && compareRows(h.Row(j-1), &r) > 0; j-- {
			*h.Row(j) = *h.Row(j - 1)
		}
		*h.Row(j) = r
		moves += i - j
		if moves > 16*(part.to-part.from) {
			return false
		}
	}
	return true
}

func (h *History) sortAll(part run) {
	type place struct {
		call int64
		from int
	}
	row := func(i int) *Row { return h.Row(part.from + i) }
	order := make([]place, part.to-part.from)
	for i := range order {
		order[i] = place{row(i).Call, i}
	}
	slices.SortFunc(order, func(a, b place) int {
		if a.call != b.call {
			return cmp.Compare(a.call, b.call)
		}
		return compareRows(row(a.from), row(b.from))
	})
	for start := range order {
		first, i := *row(start), start
		for order[i].from != start {
			next := order[i].from
			*row(i), order[i].from = *row(next), i
			i = next
		}
		*row(i), order[i].from = first, i
	}
}
