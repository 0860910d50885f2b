package history

import (
	"errors"
	"fmt"

	"github.com/stalemate-dev/stalemate/internal/memory"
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
	// scratch, unless nil, is where new chunks lie, once those in spare are used up.
	scratch *memory.Scratch
	spare   [][]T
}

func (c *chunks[T]) at(i int) *T { return &c.all[i>>chunkBits][i&(1<<chunkBits-1)] }

func (c *chunks[T]) add(v *T) {
	n := c.len >> chunkBits
	if n == len(c.all) {
		c.all = append(c.all, c.newChunk())
	}
	c.all[n] = append(c.all[n], *v)
	c.len++
}

func (c *chunks[T]) newChunk() (chunk []T) {
	switch {
	case c.scratch == nil:
		return make([]T, 0, max(16, min(c.len, 1<<chunkBits)))
	case len(c.spare) > 0:
		chunk, c.spare = c.spare[0], c.spare[1:]
		return chunk[:0]
	}
	return memory.Make[T](c.scratch, 1<<chunkBits)[:0]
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

func (x *index) set(id int64, i int, rows *chunks[Row]) {
	if id < 0 || id > 4*int64(rows.len)+1024 {
		if x.sparse == nil {
			x.sparse = map[int64]int32{}
		}
		x.sparse[id] = int32(i)
		return
	}
	if int(id) >= len(x.dense) {
		grown := memory.Make[int32](rows.scratch, len(x.dense)+int(id)+16)
		copy(grown, x.dense)
		x.dense = grown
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
			h.ids.set(r.ID, h.rows.len, &h.rows)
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
	} else if d.entries != nil || d.steps != nil || d.prefix != Null || d.from != Null || d.err != Null || d.excuse != Null || d.order != 0 || d.rare != nil {
		h.details.add(d)
		r.detail = int32(h.details.len)
	}
	if old != nil {
		*old = *r
		return nil
	}
	h.rows.add(r)
	return h.makeRoom(r, d)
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
	h.sort()
	clear(h.ids.dense)
	h.ids.sparse = nil
	for i := range h.Len() {
		h.ids.set(h.Row(i).ID, i, &h.rows)
	}
}
