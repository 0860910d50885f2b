package register

import (
	"iter"
	"math/bits"
	"slices"
)

// The sweep goes through a key's events once, and keeps every situation that the key can be
// in. It lets an operation take effect only when one is about to return, and drops a
// situation if another is at least as good. Wherever reads fix the order, one situation is
// left, so the cost grows with the operations in flight and not with the history's length.
// If written values are unique there is never a choice, with or without compare-and-set.

const (
	// The sweep gives up past this many operations in flight, or situations at one time.
	maxInFlight   = 64
	maxSituations = 1024
	// maxVariants is the most situations kept that differ only in the spares that they used.
	maxVariants = 64
)

// flightSet is a set of places in sweeper.flight.
type flightSet uint64

func (set flightSet) first() int { return bits.TrailingZeros64(uint64(set)) }

func (set flightSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for set != 0 && yield(set.first()) {
			set &= set - 1
		}
	}
}

// situation is where some order of the operations so far leaves the key.
type situation struct {
	value Value
	// owed are the operations that must still take effect, and open the writes that still may.
	// A write is open but not owed if it could have gone unseen just before another write.
	owed, open flightSet
	used       spares
}

// valueInfo is what the sweep knows of one value.
type valueInfo struct {
	// The operations in flight that read the value, require it, and write it without a condition.
	readers, takers, writers flightSet
	// lastClaim is one more than the index of the last event that reads or requires it.
	lastClaim int32
	// unique says that once the value is overwritten it is gone, and that no claim of it is optional.
	unique bool
}

// sweeper is one pass over a timeline.
type sweeper struct {
	*Solver
	timeline
	policy
	info   []valueInfo
	next   int // the first event not yet called
	flight [maxInFlight]*event
	// busy are the places in use, and blind those of the writes without a condition.
	busy, blind flightSet
	pools       pools
	now         []situation
	// reached and settled are force's situations before and after its operation took effect.
	reached, settled []situation
	// inexact says that the policy has dropped or merged a situation that might have mattered.
	inexact, gaveUp bool
}

// policy says what to do when situations differ only in the spares that they used.
// That cannot happen unless several values are each written more than once.
type policy struct {
	// Up to variants of them are kept until event number until, and one from then on.
	// Dropping the others can only turn Legal into Illegal.
	variants, until int
	// lenient merges them, and ignores the conditions of spares. That can only turn Illegal into Legal.
	lenient bool
}

// sweep answers for a timeline if it can. With Illegal, it returns when the last order failed.
func (s *Solver) sweep(t timeline) (answer Answer, near int64) {
	for p := (policy{variants: 1}); p.variants <= maxVariants; p.variants *= 8 {
		w := s.newSweeper(t, p)
		if answer, near = w.run(); answer != Illegal || !w.inexact {
			return answer, near
		}
		if p.variants == 1 {
			if answer, near = s.newSweeper(t, policy{lenient: true}).run(); answer == Illegal {
				return answer, near
			}
		}
		p.until = 2*w.next + maxSituations
	}
	return Unknown, Never
}

func (s *Solver) newSweeper(t timeline, p policy) *sweeper {
	w := &sweeper{Solver: s, timeline: t, policy: p, info: make([]valueInfo, t.values), now: []situation{{value: t.initial}}}
	written := make([]bool, t.values)
	written[t.initial], w.info[t.initial].unique = true, true
	for i := range t.events {
		e := &t.events[i]
		if e.action != reads {
			w.info[e.value].unique, written[e.value] = !written[e.value] && !e.spare(), true
		}
		if e.action == reads || e.action == swaps {
			w.info[e.from].lastClaim = int32(i + 1)
		}
	}
	for i := range t.events {
		if e := &t.events[i]; e.action == swaps && e.spare() {
			w.info[e.from].lastClaim, w.info[e.from].unique = int32(len(t.events)+1), false
		}
	}
	return w
}

func (w *sweeper) run() (answer Answer, near int64) {
	for !w.gaveUp {
		due, deadline := -1, Never
		for i := range w.busy.all() {
			if w.flight[i].ret < deadline {
				due, deadline = i, w.flight[i].ret
			}
		}
		switch {
		case w.next < len(w.events) && w.events[w.next].call <= deadline:
			w.next++
			w.call(&w.events[w.next-1])
		case due < 0:
			return Legal, Never
		default:
			w.force(due)
			if len(w.now) == 0 && !w.gaveUp {
				return Illegal, deadline
			}
		}
	}
	return Unknown, Never
}

// call puts an operation in flight, unless no situation needs it.
func (w *sweeper) call(e *event) {
	if e.spare() {
		w.pools.add(e.value, e.from, e.action == swaps && !w.lenient)
		return
	}
	at := (^w.busy).first()
	if at == maxInFlight {
		w.gaveUp = true
		return
	}
	bit, info, needed := flightSet(1)<<at, &w.info[e.value], false
	for i := range w.now {
		// Reads of one value return in the order of their calls, so one that is owed stands for the later ones.
		c := &w.now[i]
		if e.action != reads {
			c.owed, c.open, needed = c.owed|bit, c.open|bit, true
		} else if c.value != e.value && c.owed&info.readers == 0 {
			c.owed, needed = c.owed|bit, true
		}
	}
	if !needed {
		return
	}
	w.flight[at], w.busy = e, w.busy|bit
	switch e.action {
	case reads:
		info.readers |= bit
	case swaps:
		w.info[e.from].takers |= bit
	default:
		info.writers, w.blind = info.writers|bit, w.blind|bit
	}
}

// force moves on to the situations in which an operation, which is about to return, has taken effect.
func (w *sweeper) force(due int) {
	bit := flightSet(1) << due
	w.reached, w.settled = w.reached[:0], w.settled[:0]
	for _, c := range w.now {
		if (c.owed|c.open)&bit != 0 {
			w.reached = append(w.reached, c)
		}
		c.open &^= bit
		if c.owed&bit == 0 {
			w.settle(c)
		}
	}
	for i := 0; i < len(w.reached) && !w.gaveUp; i++ {
		w.expand(w.reached[i], due)
	}
	w.now, w.settled = w.settled, w.now
	w.pools.deductCommon(w.now)

	var live flightSet
	for _, c := range w.now {
		live |= c.owed | c.open
	}
	for i := range (w.busy &^ live).all() {
		to, from := &w.info[w.flight[i].value], &w.info[w.flight[i].from]
		to.readers, to.writers, from.takers = to.readers&live, to.writers&live, from.takers&live
	}
	w.busy, w.blind = live, w.blind&live
}

// expand tries each write that could usefully come next.
func (w *sweeper) expand(c situation, due int) {
	here, bit := &w.info[c.value], flightSet(1)<<due
	if here.unique && (int(here.lastClaim) > w.next || bits.OnesCount64(uint64(here.takers&c.owed)) > 1) {
		return // the value is still needed, and could not come back
	}
	for i := range (here.takers & c.open).all() {
		w.apply(c, w.flight[i].value, 1<<i, bit)
	}
	if here.unique && here.takers&c.owed != 0 {
		return
	}
	cleared := w.beforeBlindWrite(c, bit)
	if w.blind&bit != 0 {
		w.apply(cleared, w.flight[due].value, bit, bit)
	}
	var buffer [8]Value
	for _, v := range w.wanted(buffer[:0], c) {
		if pool := w.pools.find(v, c.value, true, c.used); pool >= 0 {
			w.apply(c.using(pool), v, 0, bit)
		}
		if info := &w.info[v]; info.writers&cleared.open != 0 {
			w.apply(cleared, v, 1<<w.soonest(info.writers&cleared.open), bit)
		} else if pool := w.pools.find(v, Absent, false, c.used); pool >= 0 {
			w.apply(cleared.using(pool), v, 0, bit)
		}
	}
}

// wanted lists the values that an operation in flight waits for, and those from which spares lead to them.
func (w *sweeper) wanted(list []Value, c situation) []Value {
	for i := range (c.owed &^ w.blind).all() {
		if v := w.flight[i].from; !slices.Contains(list, v) {
			list = append(list, v)
		}
	}
	for i := 0; i < len(list); i++ {
		for _, from := range w.pools.conditions[list[i]] {
			if slices.Contains(list, from) {
				continue
			}
			if w.next >= w.until || len(list) >= maxInFlight {
				w.inexact = true
				return list
			}
			list = append(list, from)
		}
	}
	return list
}

func (w *sweeper) soonest(set flightSet) int {
	best := set.first()
	for i := range set.all() {
		if w.flight[i].ret < w.flight[best].ret {
			best = i
		}
	}
	return best
}

// beforeBlindWrite takes what is free just before a write without a condition. Another such
// write can go there with all that depends on it, if nothing still to be called does.
// Otherwise it stays open, but need not happen again.
func (w *sweeper) beforeBlindWrite(c situation, due flightSet) situation {
	for i := range (w.blind & c.open).all() {
		if chain := w.chain(c, i); chain != 0 && chain&due == 0 {
			c.owed, c.open = c.owed&^chain, c.open&^chain
		} else if !w.info[w.flight[i].value].unique {
			c.owed &^= 1 << i
		}
	}
	return c
}

// chain returns a write with the compare-and-sets that must follow it and the reads of their
// values. It returns none if that is not all that can depend on the write.
func (w *sweeper) chain(c situation, write int) (chain flightSet) {
	for {
		info := &w.info[w.flight[write].value]
		chain |= 1<<write | info.readers&c.owed
		takers := info.takers & c.owed
		switch {
		case int(info.lastClaim) > w.next:
			return 0
		case takers == 0:
			return chain
		case !info.unique || takers&(takers-1) != 0 || takers&chain != 0:
			return 0
		}
		write = takers.first()
	}
}

// apply has a write take effect, and with it every read that waits for its value.
func (w *sweeper) apply(c situation, v Value, write, due flightSet) {
	c.value, c.owed, c.open = v, c.owed&^(write|w.info[v].readers), c.open&^write
	if (c.owed|c.open)&due == 0 {
		w.settle(c)
	} else if w.admits(w.reached, &c) {
		w.reached = append(w.reached, c)
	}
}

func (w *sweeper) settle(c situation) {
	if len(w.settled) == 0 {
		w.settled = append(w.settled, c)
		return
	}
	w.settled = slices.DeleteFunc(w.settled, func(other situation) bool { return c.covers(&other) })
	if w.admits(w.settled, &c) {
		w.settled = append(w.settled, c)
	}
}

// covers reports whether whatever can follow other can follow c.
func (c *situation) covers(other *situation) bool {
	return c.value == other.value && c.owed&^other.owed == 0 && other.open&^c.open == 0 && c.used.within(other.used)
}

func (c situation) using(pool int32) situation {
	c.used = c.used.with(pool)
	return c
}

// admits reports whether c should join a list of situations. The policy may change c.
func (w *sweeper) admits(list []situation, c *situation) bool {
	if w.gaveUp = w.gaveUp || len(list) >= maxSituations || !w.spend(1+int64(len(list)+len(c.used))/32); w.gaveUp {
		return false
	}
	variants, costliest := 0, -1
	for i := range list {
		other := &list[i]
		if other.covers(c) {
			return false
		}
		if other.value != c.value || other.owed != c.owed || other.open != c.open || c.used.within(other.used) {
			continue
		}
		if w.lenient {
			c.used = c.used.common(other.used)
			continue
		}
		variants++
		if costliest < 0 || len(other.used) > len(list[costliest].used) {
			costliest = i
		}
	}
	if variants == 0 || variants < w.variants && w.next < w.until {
		return true
	}
	w.inexact = true
	if len(c.used) < len(list[costliest].used) {
		list[costliest] = *c
	}
	return false
}
