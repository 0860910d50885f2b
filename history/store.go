package history

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

const (
	maxOps = 200_000_000
	// maxTime leaves room to add or subtract any two times.
	maxTime   = 1<<62 - 1
	chunkBits = 12
)

// chunks is a list that grows without copying itself, so that reading never
// needs twice a history's memory.
type chunks[T any] struct {
	all [][]T
	len int
}

func (c *chunks[T]) at(i int) *T { return &c.all[i>>chunkBits][i&(1<<chunkBits-1)] }

func (c *chunks[T]) add(v *T) {
	n := c.len >> chunkBits
	if n == len(c.all) {
		c.all = append(c.all, make([]T, 0, max(16, min(c.len, 1<<chunkBits))))
	}
	c.all[n] = append(c.all[n], *v)
	c.len++
}

// index finds a row by id: in a slice while ids are about as many as rows, and
// in a map for the rest.
type index struct {
	dense  []int32 // position+1
	sparse map[int64]int32
}

func (x *index) get(id int64) (int, bool) {
	if id >= 0 && id < int64(len(x.dense)) && x.dense[id] != 0 {
		return int(x.dense[id]) - 1, true
	}
	i, found := x.sparse[id]
	return int(i), found
}

func (x *index) set(id int64, i, rows int) {
	if id < 0 || id > 4*int64(rows)+1024 {
		if x.sparse == nil {
			x.sparse = map[int64]int32{}
		}
		x.sparse[id] = int32(i)
		return
	}
	if int(id) >= len(x.dense) {
		x.dense = append(x.dense, make([]int32, int(id)+16)...)
	}
	x.dense[id] = int32(i) + 1
}

func (k Kind) keyed() bool {
	return k == Put || k == Get || k == Delete || k == Create || k == Append || k == CAS
}

// validate refuses an operation that cannot have happened, or whose meaning
// would have to be guessed.
func (r *Row) validate(kind Kind) error {
	outcome := r.Outcome()
	switch {
	case kind == "":
		return errors.New(`no "op"`)
	case r.Call == NoTime:
		return errors.New(`no "call" time`)
	case outcome == "" || outcome == Any:
		return errors.New(`"outcome" must be ok, fail, refused or unknown`)
	case r.Return == NoTime && outcome != Unknown:
		return fmt.Errorf(`outcome %s with no "return" time`, outcome)
	case r.Return != NoTime && r.Return < r.Call:
		return fmt.Errorf("returns at %d, before its call at %d", r.Return, r.Call)
	case r.Return != NoTime && r.Since > r.Return:
		return fmt.Errorf(`"since" is %d, after the return at %d`, r.Since, r.Return)
	case r.Fault() || outcome == Fail || outcome == Refused:
		return nil
	case outcome == Unknown && (kind == Get || kind == Scan):
		return nil
	}
	return r.validateOperands(kind)
}

func (r *Row) validateOperands(kind Kind) error {
	switch {
	case kind.keyed() && r.flags&hasKey == 0:
		return fmt.Errorf(`%s has no "key"`, kind)
	case (kind == Put || kind == Create || kind == Append) && r.Value == Null:
		return fmt.Errorf(`%s has no "value"`, kind)
	case kind == Get && r.flags&(hasValue|hasMembers) == 0:
		return errors.New(`get has no "value"; write null for an absent key`)
	case kind == CAS && r.flags&(hasValue|hasFrom) != hasValue|hasFrom:
		return errors.New(`cas needs "from" and "value"; write null for an absent key`)
	case (kind == Scan || kind == Batch) && r.flags&hasItems == 0:
		return fmt.Errorf(`%s has no "items"; write {} for none`, kind)
	case r.flags&(hasItems|hasMembers) == hasItems|hasMembers:
		return errors.New(`both "items" and "members"`)
	}
	return nil
}

// add stores a line. Of two lines with one id, the one with a return wins.
func (h *History) add(r *Row, d *detail) error {
	switch {
	case h.strings.Full():
		return errors.New("more than 4 GiB of distinct keys and values")
	case h.rows.len == maxOps:
		return fmt.Errorf("more than %d operations", maxOps)
	}
	var old *Row
	h.unnumbered = h.unnumbered || r.flags&hasID == 0
	if r.flags&hasID != 0 {
		if i, found := h.ids.get(r.ID); found {
			old = h.Row(i)
		} else {
			h.ids.set(r.ID, h.rows.len, h.rows.len)
		}
	}
	if old != nil {
		if old.Return != NoTime && r.Return != NoTime || !sameOperation(old, r) {
			return fmt.Errorf("id %d belongs to an earlier line's operation", r.ID)
		}
		if old.Return != NoTime {
			return nil
		}
		r.detail = old.detail
	}
	if r.detail != 0 {
		*h.details.at(int(r.detail) - 1) = *d
	} else if d.entries != nil || d.prefix != Null || d.from != Null || d.err != Null || d.excuse != Null || d.order != 0 || d.rare != nil {
		h.details.add(d)
		r.detail = int32(h.details.len)
	}
	if old != nil {
		*old = *r
		return nil
	}
	h.rows.add(r)
	return h.checkRoom(len(d.entries))
}

func sameOperation(a, b *Row) bool {
	return a.kind == b.kind && (a.Key == b.Key || a.Key == Null || b.Key == Null)
}

// finish gives ids to the rows that have none, and sorts.
func (h *History) finish() {
	// A row with no id holds its line number, which serves unless it is taken.
	free := int64(-1)
	for i := 0; h.unnumbered && i < h.Len(); i++ {
		if r := h.Row(i); r.flags&hasID == 0 {
			for _, taken := h.ids.get(r.ID); taken; _, taken = h.ids.get(r.ID) {
				r.ID = free
				free--
			}
		}
	}
	h.expandLoads()
	h.strings.Freeze()
	if !h.sortNearby() {
		h.sortAll()
	}
	clear(h.ids.dense)
	h.ids.sparse = nil
	for i := range h.Len() {
		h.ids.set(h.Row(i).ID, i, h.Len())
	}
}

func compareRows(a, b *Row) int {
	if a.Call != b.Call {
		return cmp.Compare(a.Call, b.Call)
	}
	return cmp.Compare(a.ID, b.ID)
}

// sortNearby sorts in linear time a history whose lines are nearly in order,
// as a recorded one is. It gives up on any other.
func (h *History) sortNearby() bool {
	moves := 0
	for i := 1; i < h.Len(); i++ {
		if compareRows(h.Row(i-1), h.Row(i)) < 0 {
			continue
		}
		r, j := *h.Row(i), i
		for ; j > 0 && compareRows(h.Row(j-1), &r) > 0; j-- {
			*h.Row(j) = *h.Row(j - 1)
		}
		*h.Row(j) = r
		moves += i - j
		if moves > 16*h.Len() {
			return false
		}
	}
	return true
}

func (h *History) sortAll() {
	type place struct {
		call int64
		from int
	}
	order := make([]place, h.Len())
	for i := range order {
		order[i] = place{h.Row(i).Call, i}
	}
	slices.SortFunc(order, func(a, b place) int {
		if a.call != b.call {
			return cmp.Compare(a.call, b.call)
		}
		return compareRows(h.Row(a.from), h.Row(b.from))
	})
	for start := range order {
		first, i := *h.Row(start), start
		for order[i].from != start {
			next := order[i].from
			*h.Row(i), order[i].from = *h.Row(next), i
			i = next
		}
		*h.Row(i), order[i].from = first, i
	}
}
