package register

import (
	"cmp"
	"slices"
	"sort"
)

// timeline is a key's history as a search gets it. Its values are numbered from
// Absent up, without gaps, so that they can index slices.
type timeline struct {
	events  []event // in order of call
	initial Value
	values  int
}

// prepare turns h into fewer and shorter events that get the same answer. It
// works from h alone, and shares nothing with Key, whose work it checks.
func prepare(h History, p Allowance) timeline {
	u := newUsage(h.Writes)
	events := make([]event, 0, min(len(h.Reads), 2*len(h.Writes)))
	kept := make([]extremes, len(u.writes))
	for i := range h.Reads {
		r := &h.Reads[i]
		if r.Ignored {
			continue
		}
		value := u.number(r.Value)
		e := event{call: p.Start(r), ret: r.Return, value: value, from: value}
		list := u.observe(value, r.Return)
		if n := len(list); n == 0 || n > 1 && list[n-1].done > r.Return {
			events = append(events, e)
			continue
		}
		e.call = max(e.call, u.writes[list[0].write].Call)
		kept[list[len(list)-1].write].add(e)
	}
	u.followConditions()
	for i := range kept {
		events = kept[i].appendTo(events, &u.writes[i])
	}
	events = innermost(events)
	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.call, b.call) })
	return timeline{u.mergeWrites(events), u.writes[0].Value, len(u.byValue)}
}

// usage works out which writes were seen, and by when.
type usage struct {
	// writes are renumbered copies. One that was certainly seen returns no later than that.
	writes  []Write
	numbers map[Value]Value
	byValue [][]candidate
	// wanted says, by value, that a write of it whose outcome is unknown may have been seen.
	wanted []bool
	// certain lists the compare-and-sets that took effect, until their conditions are followed.
	certain []int
}

func newUsage(writes []Write) *usage {
	n := len(writes) + 1
	u := &usage{
		writes: slices.Clone(writes), numbers: make(map[Value]Value, n),
		byValue: make([][]candidate, 0, n), wanted: make([]bool, 0, n),
	}
	firsts := make([]candidate, n) // most values have one write, and so need no list of their own
	u.number(Absent)
	for i := range u.writes {
		w := &u.writes[i]
		w.Value = u.number(w.Value)
		if w.CAS {
			w.From = u.number(w.From)
		}
		if w.CAS && w.Return != Never {
			u.certain = append(u.certain, i)
		}
		list := u.byValue[w.Value]
		c := candidate{write: i, done: w.Return}
		if len(list) > 0 {
			c.done = max(c.done, list[len(list)-1].done)
		} else {
			list = firsts[i : i : i+1]
		}
		u.byValue[w.Value] = append(list, c)
	}
	return u
}

func (u *usage) number(v Value) Value {
	n, found := u.numbers[v]
	if !found {
		n = Value(len(u.byValue))
		u.numbers[v], u.byValue, u.wanted = n, append(u.byValue, nil), append(u.wanted, false)
	}
	return n
}

// observe notes that the key held a value at some time up to t, and returns the
// writes that can explain that.
func (u *usage) observe(v Value, t int64) []candidate {
	list := u.byValue[v]
	list = list[:sort.Search(len(list), func(i int) bool { return u.writes[list[i].write].Call > t })]
	if len(list) != 1 {
		u.wanted[v] = true
		return list
	}
	w := &u.writes[list[0].write]
	if w.CAS && w.Return == Never {
		u.certain = append(u.certain, list[0].write)
	}
	w.Return = min(w.Return, t)
	return list
}

// followConditions counts each compare-and-set as a reader of the value that it required.
func (u *usage) followConditions() {
	for n := len(u.certain); n > 0; n = len(u.certain) {
		w := &u.writes[u.certain[n-1]]
		u.certain = u.certain[:n-1]
		u.observe(w.From, w.Return)
	}
	var queue []Value
	for v, wanted := range u.wanted {
		if wanted {
			queue = append(queue, Value(v))
		}
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, c := range u.byValue[queue[0]] {
			if w := &u.writes[c.write]; w.CAS && w.Return == Never && !u.wanted[w.From] {
				u.wanted[w.From], queue = true, append(queue, w.From)
			}
		}
	}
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
	found       bool
}

func (x *extremes) add(e event) {
	if !x.found || e.ret < x.first.ret {
		x.first = e
	}
	if !x.found || e.call > x.last.call {
		x.last = e
	}
	x.found = true
}

func (x *extremes) appendTo(events []event, source *Write) []event {
	if !x.found {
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
		if a.value != b.value {
			return int(a.value - b.value)
		}
		return cmp.Or(cmp.Compare(a.ret, b.ret), cmp.Compare(b.call, a.call))
	})
	kept := reads[:0]
	for _, e := range reads {
		if n := len(kept) - 1; n < 0 || kept[n].value != e.value || kept[n].call < e.call {
			kept = append(kept, e)
		}
	}
	return kept
}

// mergeWrites puts the writes that matter among some reads, in order of call.
func (u *usage) mergeWrites(reads []event) []event {
	events := make([]event, 0, len(reads)+len(u.writes))
	for _, w := range u.writes[1:] {
		for ; len(reads) > 0 && reads[0].call <= w.Call; reads = reads[1:] {
			events = append(events, reads[0])
		}
		e := event{call: w.Call, ret: w.Return, action: writes, value: w.Value}
		switch {
		case w.Return == Never && !u.wanted[w.Value]:
			continue // nobody saw it, so it may as well never have happened
		case w.CAS:
			e.action, e.from = swaps, w.From
		case w.Return == Never && w.Value == Absent:
			e.action, e.ret = offers, w.Call
		}
		events = append(events, e)
	}
	return append(events, reads...)
}
