package register

import (
	"hash/maphash"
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

type setEvent struct {
	action SetAction
	bit    int
	bits   string
}

var setSeed = maphash.MakeSeed()

// DecideSet has porcupine say whether the operations are linearizable as a
// set. It leaves out the members that none of them adds.
func (s *Solver) DecideSet(list []SetOp) Answer {
	bits := map[Value]int{}
	for _, op := range list {
		if op.Action == Adds && bits[op.Members[0]] == 0 {
			bits[op.Members[0]] = len(bits) + 1
		}
	}
	// A state here is as large as porcupine's own record of it.
	half := *s
	half.Memory /= 2
	defer func() { s.Steps, s.Exhausted = half.Steps, half.Exhausted }()
	if !half.affords(len(list)) {
		return Unknown
	}
	empty := string(make([]byte, len(bits)/8+1))
	ops := make([]porcupine.Operation, len(list))
	for i, op := range list {
		e, set := &setEvent{action: op.Action}, []byte(empty)
		for _, member := range op.Members {
			if e.bit = bits[member]; e.bit != 0 {
				set[e.bit/8] |= 1 << (e.bit % 8)
			}
		}
		e.bits = string(set)
		ops[i] = porcupine.Operation{Input: e, Call: op.Call, Return: op.Return}
	}
	hash := func(set string) uint64 { return maphash.String(setSeed, set) }
	return search(&half, ops, empty, hash, func(set string, e *setEvent) (string, bool) {
		if e.action != Adds {
			return e.bits, e.action == Clears || set == e.bits
		}
		next := []byte(set)
		next[e.bit/8] |= 1 << (e.bit % 8)
		return string(next), true
	})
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
