package register

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"
)

// SetAction is what an operation does to a key that is appended to.
type SetAction uint8

// The actions.
const (
	Adds SetAction = iota
	Lists
	Clears
)

// SetOp is an operation on a key that is appended to. Its Members are the one
// that it adds, or all that it lists.
type SetOp struct {
	Call, Return int64
	Op           int32
	Action       SetAction
	Members      []Value
}

// DecideSet says whether the operations are linearizable as a set. It leaves out the
// members that none of them adds. Only a set that is cleared needs a search.
func (s *Solver) DecideSet(list []SetOp) Answer {
	if !s.Fast || slices.ContainsFunc(list, func(op SetOp) bool { return op.Action == Clears }) {
		return s.searchSet(list)
	}
	if growsInOrder(list) {
		return Legal
	}
	return Illegal
}

// addsOf returns the operations that add each member.
func addsOf(list []SetOp) map[Value][]SetOp {
	adds := map[Value][]SetOp{}
	for _, op := range list {
		if op.Action == Adds {
			adds[op.Members[0]] = append(adds[op.Members[0]], op)
		}
	}
	return adds
}

func firstCall(ops []SetOp) int64 {
	return slices.MinFunc(ops, func(a, b SetOp) int { return cmp.Compare(a.Call, b.Call) }).Call
}

// growsInOrder decides a set that is never cleared. Such a set only grows, so the reads'
// sizes give their order, and each member was added just before the smallest read that
// lists it. What is left is to see whether the clock allows that order.
func growsInOrder(list []SetOp) bool {
	adds := addsOf(list)
	var reads []SetOp
	for _, op := range list {
		if op.Action == Lists {
			op.Members = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(op.Members))), func(m Value) bool { return adds[m] == nil })
			reads = append(reads, op)
		}
	}
	// Reads of one size list the same members, so they may come in order of their calls.
	slices.SortFunc(reads, func(a, b SetOp) int { return cmp.Or(len(a.Members)-len(b.Members), cmp.Compare(a.Call, b.Call)) })

	// now is the earliest time by which all that has been placed can have taken effect.
	now, size := int64(math.MinInt64), 0
	endedBefore := func(t int64) func(SetOp) bool { return func(op SetOp) bool { return op.Return < t } }
	for _, read := range reads {
		lastRead, kept := now, 0
		for _, member := range read.Members {
			pending := adds[member]
			if pending == nil {
				kept++
				continue
			}
			if slices.ContainsFunc(pending, endedBefore(lastRead)) {
				return false
			}
			now = max(now, firstCall(pending))
			delete(adds, member)
		}
		if kept < size || read.Return < now {
			return false
		}
		now, size = max(now, read.Call), len(read.Members)
	}
	for _, neverListed := range adds {
		if slices.ContainsFunc(neverListed, endedBefore(now)) {
			return false
		}
	}
	return true
}

// ExplainSet cuts operations that DecideSet found illegal down to a few reads,
// and the writes that matter to them. The first is the read to blame.
func (s *Solver) ExplainSet(list []SetOp) []SetOp {
	only := func(action SetAction) []SetOp {
		return slices.DeleteFunc(slices.Clone(list), func(op SetOp) bool { return op.Action != action })
	}
	reads, adds, clears := only(Lists), only(Adds), only(Clears)
	fails := func(parts ...[]SetOp) bool { return s.DecideSet(slices.Concat(parts...)) == Illegal }
	n := searchNearStart(len(reads)-1, func(i int) bool { return fails(reads[:i+1], adds, clears) })
	slices.Reverse(reads[:n])
	reads, _ = core([]SetOp{reads[n]}, reads[:n], func(kept []SetOp) bool { return fails(kept, adds, clears) })

	// A member goes or stays with all its appends.
	everyAppend := func(kept []SetOp) []SetOp {
		members := map[Value]bool{}
		for _, op := range kept {
			members[op.Members[0]] = true
		}
		return slices.DeleteFunc(slices.Clone(adds), func(op SetOp) bool { return !members[op.Members[0]] })
	}
	kept, _ := core(nil, adds, func(kept []SetOp) bool { return fails(reads, everyAppend(kept), clears) })
	clears = slices.DeleteFunc(clears, func(op SetOp) bool { return op.Call > reads[0].Return })
	return slices.Concat(reads, everyAppend(kept), clears[max(0, len(clears)-maxCore):])
}

// setState has a bit for each member.
type setState struct {
	present string
	// pending has the members whose only append has an unknown outcome, and has not yet taken
	// effect. It is short, since those members have the first places.
	pending string
}

// setEvent has a bit for each member that an operation adds or lists.
type setEvent struct {
	action  SetAction
	members string
}

var setSeed = maphash.MakeSeed()

// searchSet has porcupine decide a set. An append with an unknown outcome stays open for
// ever, so a few dozen would give the search too many orders to try. If no other append has
// its value, it takes no part: the first read that lists the value performs it.
func (s *Solver) searchSet(list []SetOp) Answer {
	// A state here is as large as porcupine's own record of it.
	half := *s
	half.Memory /= 2
	defer func() { s.Steps, s.Exhausted = half.Steps, half.Exhausted }()
	if !half.affords(len(list)) {
		return Unknown
	}
	adds := addsOf(list)
	isPending := func(op SetOp) bool { return op.Action == Adds && op.Return == Never && len(adds[op.Members[0]]) == 1 }
	places, pending := map[Value]int{}, []Value(nil)
	for _, op := range list {
		if isPending(op) {
			places[op.Members[0]], pending = len(pending), append(pending, op.Members[0])
		}
	}
	for _, op := range list {
		if op.Action != Adds {
			continue
		}
		if _, placed := places[op.Members[0]]; !placed {
			places[op.Members[0]] = len(places)
		}
	}
	var ops []porcupine.Operation
	for _, op := range list {
		if isPending(op) {
			continue
		}
		for _, member := range op.Members {
			if op.Action == Lists && adds[member] != nil {
				op.Call = max(op.Call, firstCall(adds[member]))
			}
		}
		if op.Call > op.Return {
			return Illegal // it listed a member before that was sent
		}
		ops = append(ops, porcupine.Operation{Input: &setEvent{op.Action, bitsOf(op.Members, places)}, Call: op.Call, Return: op.Return})
	}
	start := setState{present: bitsOf(nil, places), pending: bitsOf(pending, places)[:(len(pending)+7)/8]}
	hash := func(set setState) uint64 { return maphash.Comparable(setSeed, set) }
	return meteredCheck(&half, ops, start, hash, stepSet)
}

// bitsOf leaves out the members that have no place.
func bitsOf(members []Value, places map[Value]int) string {
	bits := make([]byte, (len(places)+7)/8)
	for _, member := range members {
		if place, found := places[member]; found {
			bits[place/8] |= 1 << (place % 8)
		}
	}
	return string(bits)
}

func stepSet(set setState, e *setEvent) (setState, bool) {
	switch {
	case e.action == Clears:
		return setState{e.members, set.pending}, true
	case e.action == Lists && e.members == set.present:
		return set, true
	}
	present, pending := []byte(set.present), []byte(set.pending)
	for i := range present {
		if e.action == Adds {
			present[i] |= e.members[i]
		} else if i < len(pending) {
			present[i] |= pending[i] & e.members[i]
			pending[i] &^= e.members[i]
		}
	}
	return setState{string(present), string(pending)}, e.action == Adds || string(present) == e.members
}
