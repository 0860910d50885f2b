package promise

import (
	"slices"
	"strings"
)

// Keys are those that a read covers: one key, or all that have a prefix and are within bounds.
// The zero value is all keys.
type Keys struct {
	Prefix string
	// Exact says that Prefix is the whole of the only key.
	Exact bool
	// Lower is inside the bounds and Upper is not. Empty is no bound.
	Lower, Upper string
}

// Key returns the Keys of a read of one key.
func Key(key string) Keys { return Keys{Prefix: key, Exact: true} }

// target is what a write changes: one key or, with an end, the keys of a range delete.
type target struct{ key, end string }

func (k Keys) overlap(t target) bool {
	hasPrefix := t.key == k.Prefix || !k.Exact && strings.HasPrefix(t.key, k.Prefix)
	belowUpper := k.Upper == "" || t.key < k.Upper
	if t.end == "" {
		return hasPrefix && belowUpper && t.key >= k.Lower
	}
	return (hasPrefix || t.key < k.Prefix) && belowUpper && t.end > max(k.Prefix, k.Lower)
}

// danger is a way in which an acknowledged write can be volatile.
type danger int

const (
	inMemoryOnly danger = iota
	notSynced
	dangers
)

// volatileWrites follows the writes that are in one danger. A read that may lack such a write
// gets an earlier since: the call of the first of them.
type volatileWrites struct {
	danger  danger
	targets map[target]*volatileTarget
	// ranges are the targets that are range deletes.
	ranges []target
	// losses are in the order of their times.
	losses []loss
}

type loss struct {
	write *Pending
	at    int64
}

// volatileTarget has the volatile writes of one target.
type volatileTarget struct {
	family string
	// writes are still volatile, and current sums them up.
	writes  []*Pending
	current period
	// past is in the order of until.
	past []period
}

// period stands for some writes that were volatile until they were stored, or replaced by a stored write.
type period struct {
	// first is the earliest call among the writes, and firstLost among those that were lost. Either may be never.
	first, firstLost int64
	until            int64
}

var emptyPeriod = period{first: never, firstLost: never}

func newVolatileWrites(d danger) volatileWrites {
	return volatileWrites{danger: d, targets: map[target]*volatileTarget{}}
}

func (v *volatileWrites) add(w *Pending, changes []Change) {
	for i, t := range w.targets {
		state := v.targets[t]
		if state == nil {
			state = &volatileTarget{family: changes[i].Family, current: emptyPeriod}
			v.targets[t] = state
			if t.end != "" {
				v.ranges = append(v.ranges, t)
			}
		}
		state.writes = append(state.writes, w)
		state.current.first = min(state.current.first, w.call)
	}
}

// settle says that some writes of a target are volatile no longer.
func (v *volatileWrites) settle(state *volatileTarget, now int64, settled func(*Pending) bool) {
	ended := emptyPeriod
	ended.until, state.current = now, emptyPeriod
	state.writes = slices.DeleteFunc(state.writes, func(w *Pending) bool {
		p, isSettled := &state.current, settled(w)
		if isSettled {
			p = &ended
		}
		p.first = min(p.first, w.call)
		if w.lost[v.danger] {
			p.firstLost = min(p.firstLost, w.call)
		}
		return isSettled
	})
	if ended.first != never {
		state.past = append(state.past, ended)
	}
}

// remove settles one write, and the writes of its targets that ended before a time.
func (v *volatileWrites) remove(w *Pending, now, endedBefore int64) {
	for _, t := range w.targets {
		if state := v.targets[t]; state != nil {
			v.settle(state, now, func(other *Pending) bool { return other == w || other.ended < endedBefore })
		}
	}
}

// store says that a write is out of danger, so the writes that it replaced no longer matter.
func (v *volatileWrites) store(w *Pending, now int64) { v.remove(w, now, w.replacesBefore()) }

// storeAll is store for each part of a write that stored accepts.
func (v *volatileWrites) storeAll(now int64, stored func(w *Pending, family string) bool) {
	for _, state := range v.targets {
		var replacedBefore int64
		for _, w := range state.writes {
			if stored(w, state.family) {
				replacedBefore = max(replacedBefore, w.replacesBefore())
			}
		}
		if len(state.writes) > 0 {
			v.settle(state, now, func(w *Pending) bool { return w.ended < replacedBefore || stored(w, state.family) })
		}
	}
}

// flush is storeAll for a flush or sync with this call. That reaches no write that was in flight or already lost.
func (v *volatileWrites) flush(call, now int64, covers func(w *Pending, family string) bool) {
	v.storeAll(now, func(w *Pending, family string) bool { return w.ended < call && !w.lost[v.danger] && covers(w, family) })
}

func (v *volatileWrites) lose(w *Pending, now int64) {
	w.lost[v.danger] = true
	v.losses = append(v.losses, loss{w, now})
	for _, t := range w.targets {
		current := &v.targets[t].current
		current.firstLost = min(current.firstLost, w.call)
	}
}

// loseAll marks every volatile write as lost, and returns those that were not lost before.
func (v *volatileWrites) loseAll(now int64) (lost []*Pending) {
	for _, state := range v.targets {
		state.current.firstLost = state.current.first
		for _, w := range state.writes {
			if !w.lost[v.danger] {
				w.lost[v.danger] = true
				v.losses, lost = append(v.losses, loss{w, now}), append(lost, w)
			}
		}
	}
	return lost
}

// firstLostBy returns the earliest call among the writes to the keys that had been lost by a time, or never.
func (v *volatileWrites) firstLostBy(keys Keys, t int64) int64 {
	first := int64(never)
	for _, l := range v.losses {
		if l.at > t {
			break
		}
		if l.write.call < first && slices.ContainsFunc(l.write.targets, keys.overlap) {
			first = l.write.call
		}
	}
	return first
}

// before moves since back past the writes to the keys that were volatile at that time or later.
// With lostOnly, it passes only those that were lost.
func (v *volatileWrites) before(keys Keys, since int64, lostOnly bool) int64 {
	earliest := since
	if !keys.Exact {
		for t, state := range v.targets {
			if keys.overlap(t) {
				earliest = min(earliest, state.firstFrom(since, lostOnly))
			}
		}
		return earliest
	}
	for _, t := range v.ranges {
		if keys.overlap(t) {
			earliest = min(earliest, v.targets[t].firstFrom(since, lostOnly))
		}
	}
	if state := v.targets[target{key: keys.Prefix}]; state != nil {
		earliest = min(earliest, state.firstFrom(since, lostOnly))
	}
	return earliest
}

// firstFrom returns the earliest call among the writes that were volatile at a time or later, or never.
func (state *volatileTarget) firstFrom(t int64, lostOnly bool) int64 {
	first, firstLost := state.current.first, state.current.firstLost
	for _, p := range slices.Backward(state.past) {
		if p.until < t {
			break
		}
		first, firstLost = min(first, p.first), min(firstLost, p.firstLost)
	}
	if lostOnly {
		return firstLost
	}
	return first
}
