package promise

import (
	"cmp"
	"iter"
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

func (t target) contains(other target) bool {
	return t.key <= other.key && other.key < t.end && other.end <= t.end
}

// volatileWrites follows the writes that a read may lack. Such a read gets an earlier since: the call of the first of them.
type volatileWrites struct {
	// targets has the keys and ranges that ever had such a write. A key that is there has its range deletes too.
	targets map[target]*targetState
	ranges  []target
}

type targetState struct {
	family string
	// unwritten are the writes that are in no file, lost ones among them. Other nodes cannot see them.
	// unsynced are those and all others that a power cut may lose, if Config.LosesUnsynced is set.
	unwritten, unsynced []*Pending
	// coveredBefore is the call of a write in the memtable, which hides the lost writes that ended before it.
	coveredBefore int64
	// gap sums up unwritten, and past has its earlier values in order.
	gap  gap
	past []gap
}

// gap has the call of the first write that the primary's files lacked until some time, and of the first that its memtables lacked too.
type gap struct{ inFiles, inMemory, until int64 }

var noGap = gap{inFiles: never, inMemory: never}

// track makes a state for a target. That of a key begins with the range deletes that cover it.
func (v *volatileWrites) track(t target, family string) {
	if v.targets[t] != nil {
		return
	}
	s := &targetState{family: family, gap: noGap}
	for _, r := range v.ranges {
		if from := v.targets[r]; t.end == "" && r.contains(t) && from.family == family {
			s.unwritten, s.unsynced = append(s.unwritten, from.unwritten...), append(s.unsynced, from.unsynced...)
			s.past = append(s.past, from.past...)
		}
	}
	slices.SortFunc(s.past, func(a, b gap) int { return cmp.Compare(a.until, b.until) })
	s.sumUp()
	v.targets[t] = s
	if t.end != "" {
		v.ranges = append(v.ranges, t)
	}
}

// replacedBy visits the states of the targets that a write changes in whole. So a range delete
// replaces no wider one, and a key with no state of its own is owed only what the wider one allows.
func (v *volatileWrites) replacedBy(w *Pending) iter.Seq[*targetState] {
	return func(yield func(*targetState) bool) {
		for _, t := range w.targets {
			if t.end == "" {
				if s := v.targets[t]; s != nil && !yield(s) {
					return
				}
				continue
			}
			for other, s := range v.targets {
				if t.contains(other) && s.family == w.rangeFamily && !yield(s) {
					return
				}
			}
		}
	}
}

func (s *targetState) sumUp() {
	s.gap = noGap
	for _, w := range s.unwritten {
		s.gap.inFiles = min(s.gap.inFiles, w.call)
		if w.lost && w.ended >= s.coveredBefore {
			s.gap.inMemory = min(s.gap.inMemory, w.call)
		}
	}
}

// narrow is sumUp for a gap that may have shrunk. A read from before now still has the wider one.
func (s *targetState) narrow(now int64) {
	was := s.gap
	s.sumUp()
	if s.gap != was {
		was.until = now
		s.past = append(s.past, was)
	}
}

// remove forgets some writes that are in files or no longer matter. Unless durable, a power cut may bring them back.
func (s *targetState) remove(now int64, durable bool, match func(*Pending) bool) {
	s.unwritten = slices.DeleteFunc(s.unwritten, match)
	if durable {
		s.unsynced = slices.DeleteFunc(s.unsynced, match)
	}
	s.narrow(now)
}

// store removes each part of a write that stored accepts, with the writes that it replaced.
func (v *volatileWrites) store(now int64, durable bool, stored func(w *Pending, family string) bool) {
	for _, s := range v.targets {
		candidates := s.unwritten
		if durable && len(s.unsynced) > 0 {
			candidates = s.unsynced
		}
		var replacedBefore int64
		for _, w := range candidates {
			if stored(w, s.family) {
				replacedBefore = max(replacedBefore, w.replacesBefore())
			}
		}
		if len(candidates) > 0 {
			s.remove(now, durable, func(w *Pending) bool { return w.ended < replacedBefore || stored(w, s.family) })
		}
	}
}

// flush is store for a flush or sync with this call. That reaches no write that was in flight or already lost.
func (v *volatileWrites) flush(now, call int64, durable bool, covers func(w *Pending, family string) bool) {
	v.store(now, durable, func(w *Pending, family string) bool { return w.ended < call && !w.lost && covers(w, family) })
}

// loseAll marks the writes that are in no file as lost, and with powerCut those that are not synced.
// It returns the ones that were not lost before.
func (v *volatileWrites) loseAll(powerCut bool) (lost []*Pending) {
	for _, s := range v.targets {
		if powerCut {
			s.unwritten = slices.Clone(s.unsynced)
		}
		for _, w := range s.unwritten {
			if !w.lost {
				w.lost, lost = true, append(lost, w)
			}
		}
		s.coveredBefore = 0
		s.sumUp()
	}
	return lost
}

// before moves since back past the writes to the keys that were lacking at that time or later,
// from the primary's files or, with inMemory, from its memtables too.
func (v *volatileWrites) before(keys Keys, since int64, inMemory bool) int64 {
	earliest := since
	if !keys.Exact {
		for t, s := range v.targets {
			if keys.overlap(t) {
				earliest = min(earliest, s.before(since, inMemory))
			}
		}
		return earliest
	}
	if s := v.targets[target{key: keys.Prefix}]; s != nil {
		return s.before(since, inMemory)
	}
	for _, t := range v.ranges {
		if keys.overlap(t) {
			earliest = min(earliest, v.targets[t].before(since, inMemory))
		}
	}
	return earliest
}

func (s *targetState) before(since int64, inMemory bool) int64 {
	widest := s.gap
	for _, g := range slices.Backward(s.past) {
		if g.until < since {
			break
		}
		widest.inFiles, widest.inMemory = min(widest.inFiles, g.inFiles), min(widest.inMemory, g.inMemory)
	}
	if inMemory {
		return min(since, widest.inMemory)
	}
	return min(since, widest.inFiles)
}

// frozen returns what a copy lacks, which has the state at a time. Nothing that happens later changes that.
func (v *volatileWrites) frozen(at int64, inMemory bool) *volatileWrites {
	copied := &volatileWrites{targets: map[target]*targetState{}, ranges: slices.Clone(v.ranges)}
	for t, s := range v.targets {
		if first := s.before(at, inMemory); first < at || len(v.ranges) > 0 {
			copied.targets[t] = &targetState{gap: gap{inFiles: first, inMemory: first}}
		}
	}
	return copied
}
