package register

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// setShape says what simulateSet draws. With values 0, appended values are unique.
type setShape struct {
	ops, inFlight, values int
	// Each is a chance in 100: of a clear, of a write's outcome being unknown, and of a read being wrong.
	clears, unknown, wrong int
}

// simulateSet runs a correct set, but for the wrong reads, and widens each operation at random.
// A write of unknown outcome takes effect at once, much later, or never.
func simulateSet(random *rand.Rand, s setShape) (list []SetOp) {
	set, late := map[Value]bool{}, map[int][]SetOp{}
	apply := func(op SetOp) {
		if op.Action == Clears {
			clear(set)
		} else {
			set[op.Members[0]] = true
		}
	}
	for i := range s.ops {
		for _, op := range late[i] {
			apply(op)
		}
		op := SetOp{Op: int32(i), Call: int64(i - random.IntN(s.inFlight)), Return: int64(i + random.IntN(s.inFlight))}
		switch draw := random.IntN(100); {
		case draw < s.clears:
			op.Action = Clears
		case draw < 60:
			op.Members = []Value{Value(1 + i%cmp.Or(s.values, s.ops))}
		default:
			listed := maps.Clone(set)
			if flipped := Value(1 + random.IntN(s.ops)); random.IntN(100) < s.wrong && listed[flipped] {
				delete(listed, flipped)
			} else if random.IntN(100) < s.wrong {
				listed[flipped] = true
			}
			op.Action, op.Members = Lists, slices.Sorted(maps.Keys(listed))
		}
		if op.Action != Lists && random.IntN(100) < s.unknown && (op.Action == Adds || s.ops < 100) {
			op.Return = Never
			at := i + 1 + random.IntN(1+random.IntN(s.ops))
			late[at] = append(late[at], op)
		} else if op.Action != Lists {
			apply(op)
		}
		list = append(list, op)
	}
	return list
}

// plainSet asks porcupine with the plainest model, and every operation as it is.
func plainSet(list []SetOp) Answer {
	var ops []porcupine.Operation
	var added uint64
	for _, op := range list {
		ops = append(ops, porcupine.Operation{Input: op, Call: op.Call, Return: op.Return})
		if op.Action == Adds {
			added |= 1 << op.Members[0]
		}
	}
	step := func(state, input, _ any) (bool, any) {
		var members uint64
		op := input.(SetOp)
		for _, member := range op.Members {
			members |= 1 << member & added
		}
		if op.Action == Adds {
			return true, state.(uint64) | members
		}
		return op.Action == Clears || state == members, members
	}
	if porcupine.CheckOperations(porcupine.Model{Init: func() any { return uint64(0) }, Step: step}, ops) {
		return Legal
	}
	return Illegal
}

func setSolver(t *testing.T, sweep bool) *Solver {
	return &Solver{Fast: sweep, Steps: 5_000_000, Memory: 1 << 28, Context: t.Context(), Deadline: time.Now().Add(time.Hour)}
}

func TestSetsAgreeWithThePlainModel(t *testing.T) {
	random, answers := testenv.Random(t), map[Answer]int{}
	for range 4000 {
		list := simulateSet(random, setShape{
			ops: 2 + random.IntN(16), inFlight: 1 + random.IntN(4), values: random.IntN(2) * 5, clears: random.IntN(2) * 15, unknown: 40, wrong: 50,
		})
		want := plainSet(list)
		answers[want]++
		for _, sweep := range []bool{true, false} {
			s := setSolver(t, sweep)
			if got := s.DecideSet(list); got != want {
				t.Fatalf("sweep %t: got %v, want %v for %+v", sweep, got, want, list)
			}
			if want == Illegal && plainSet(s.ExplainSet(list)) != Illegal {
				t.Fatalf("sweep %t: the witness %+v is legal, of %+v", sweep, s.ExplainSet(list), list)
			}
		}
	}
	if min(answers[Legal], answers[Illegal]) < 800 {
		t.Errorf("the draws are one-sided: %v", answers)
	}
}

func TestManyUnknownAppendsFitASmallBudget(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, shape := range []setShape{{ops: 2000, inFlight: 50, unknown: 40}, {ops: 2000, inFlight: 4, unknown: 40, clears: 2}} {
		list := simulateSet(random, shape)
		if got := setSolver(t, true).DecideSet(list); got != Legal {
			t.Errorf("%+v: got %v", shape, got)
		}
		// A last read lists a member that is sent only afterwards.
		list = append(list, SetOp{Call: 3000, Return: 3001, Action: Lists, Members: []Value{5000}}, SetOp{Call: 3002, Return: Never, Members: []Value{5000}})
		if got := setSolver(t, true).DecideSet(list); got != Illegal {
			t.Errorf("%+v, with a wrong read: got %v", shape, got)
		}
	}
}
