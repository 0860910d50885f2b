package register

import (
	"hash/maphash"

	"github.com/anishathalye/porcupine"
)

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
	return search(&half, ops, start, hash, stepSet)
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
