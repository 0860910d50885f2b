package register

import (
	"cmp"
	"slices"
	"sort"
)

// prepare turns h into fewer and shorter events that get the same answer. It
// works from h alone, and shares nothing with Key, whose work it checks.
func prepare(h History, p Allowance) []event {
	byValue := map[Value][]candidate{}
	for i, w := range h.Writes {
		list := byValue[w.Value]
		c := candidate{write: i, done: w.Return}
		if len(list) > 0 {
			c.done = max(c.done, list[len(list)-1].done)
		}
		byValue[w.Value] = append(list, c)
	}
	returns := make([]int64, len(h.Writes))
	for i, w := range h.Writes {
		returns[i] = w.Return
	}
	var events []event
	read := map[Value]bool{}
	kept := make([]extremes, len(h.Writes))
	for i := range h.Reads {
		r := &h.Reads[i]
		if r.Ignored {
			continue
		}
		e := event{call: p.Start(r), ret: r.Return, value: r.Value, from: r.Value}
		list := byValue[r.Value]
		n := sort.Search(len(list), func(i int) bool { return h.Writes[list[i].write].Call > r.Return })
		if n == 0 || n > 1 && list[n-1].done > r.Return {
			events, read[r.Value] = append(events, e), true
			continue
		}
		c := list[n-1]
		if n > 1 {
			read[r.Value] = true
		} else if !h.Writes[c.write].CAS {
			returns[c.write] = min(returns[c.write], r.Return) // it had taken effect by then
		}
		e.call = max(e.call, h.Writes[list[0].write].Call)
		kept[c.write].add(e)
	}
	for i := range kept {
		events = kept[i].appendTo(events, &h.Writes[i])
	}
	events = appendWrites(innermost(events), h, returns, read)
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.call, b.call) })
	return events
}

// candidate is a write of some value, with the time by which it and all the
// earlier writes of that value had returned.
type candidate struct {
	write int
	done  int64
}

// extremes keeps two of a set of reads that return the same value, where all
// have one possible source, or the same sources, each already returned. If the
// first to return and the last to start can be placed, the rest can too.
type extremes struct {
	first, last event
	any         bool
}

func (x *extremes) add(e event) {
	if !x.any || e.ret < x.first.ret {
		x.first = e
	}
	if !x.any || e.call > x.last.call {
		x.last = e
	}
	x.any = true
}

func (x *extremes) appendTo(events []event, source *Write) []event {
	if !x.any {
		return events
	}
	for _, e := range slices.Compact([]event{x.first, x.last}) {
		// A read that spans a write of its value can go right after it.
		if e.call > source.Call || e.ret < source.Return {
			events = append(events, e)
		}
	}
	return events
}

// innermost drops each read that spans another of the same value, since it can
// go right beside that one. The rest start and return in the same order.
func innermost(reads []event) []event {
	slices.SortFunc(reads, func(a, b event) int {
		return cmp.Or(cmp.Compare(a.value, b.value), cmp.Compare(a.ret, b.ret), cmp.Compare(b.call, a.call))
	})
	kept := reads[:0]
	for _, e := range reads {
		if n := len(kept) - 1; n < 0 || kept[n].value != e.value || kept[n].call < e.call {
			kept = append(kept, e)
		}
	}
	return kept
}

func appendWrites(events []event, h History, returns []int64, read map[Value]bool) []event {
	cas := h.HasCAS()
	for i := 1; i < len(h.Writes); i++ {
		w := &h.Writes[i]
		e := event{call: w.Call, ret: returns[i], action: writes, value: w.Value, from: w.From}
		switch {
		case w.CAS:
			e.action = swaps
		case e.ret != Never:
		case !cas && !read[w.Value]:
			continue // nobody saw it, so it may as well never have happened
		case w.Value == Absent:
			e.action, e.ret = offers, w.Call
		}
		events = append(events, e)
	}
	return events
}
