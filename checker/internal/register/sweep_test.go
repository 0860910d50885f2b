package register

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// shape says what simulate draws. With values 0, written values are unique.
type shape struct {
	ops, inFlight, values int
	// Each is a chance in 100: of a write, for a write of being of that sort, and for a claim of being wrong.
	writes, deletes, cas, unknown, wrong int
}

// simulate runs a correct register, but for the wrong claims, and widens each operation at random.
func simulate(random *rand.Rand, s shape) History {
	h, past := History{Writes: []Write{Initial}}, []Value{Absent}
	chance := func(percent int) bool { return random.IntN(100) < percent }
	for i := range s.ops {
		now, seen := int64(2*i), past[len(past)-1]
		call, ret := now-random.Int64N(int64(2*s.inFlight)), now+random.Int64N(int64(2*s.inFlight))
		if chance(s.wrong) {
			seen = past[max(0, len(past)-2-random.IntN(3))]
		}
		if !chance(s.writes) {
			h.Reads = append(h.Reads, Read{Call: call, Return: ret, Value: seen, Since: call - random.Int64N(9)})
			continue
		}
		w := Write{Call: call, Return: ret, Value: Value(i + 1), From: seen, CAS: chance(s.cas)}
		if s.values > 0 {
			w.Value = Value(1 + random.IntN(s.values))
		}
		if chance(s.deletes) {
			w.Value = Absent
		}
		if chance(s.unknown) {
			w.Return = Never
		}
		h.Writes = append(h.Writes, w)
		if w.Return != Never || chance(50) {
			past = append(past, w.Value)
		}
	}
	slices.SortStableFunc(h.Writes, func(a, b Write) int { return cmp.Compare(a.Call, b.Call) })
	slices.SortStableFunc(h.Reads, func(a, b Read) int { return cmp.Compare(a.Call, b.Call) })
	for i := range h.Writes[1:] {
		h.Writes[i+1].Op = int32(i)
	}
	for i := range h.Reads {
		h.Reads[i].Op = int32(len(h.Writes) + i)
	}
	return h
}

func drawSimulated(t *rapid.T) History {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))
	pick := func(list ...int) int { return list[random.IntN(len(list))] }
	h := simulate(random, shape{
		ops: 4 + random.IntN(16), inFlight: pick(1, 2, 3, 4), values: pick(0, 0, 2, 4), writes: pick(30, 50, 70),
		deletes: pick(0, 30), cas: pick(0, 30, 70), unknown: pick(0, 20, 40), wrong: pick(10, 30, 60),
	})
	t.Logf("%+v", h)
	return h
}

func TestSweepAgreesWithExhaustiveSearch(t *testing.T) {
	answers := map[Answer]int{}
	testenv.Property(t, func(t *rapid.T) {
		h, p := drawSimulated(t), Allowance{Bound: max(0, rapid.Int64Range(-5, 6).Draw(t, "bound"))}
		want := map[bool]Answer{true: Legal, false: Illegal}[plain(h, p.Bound)]
		got, _ := solver().sweep(prepare(h, p))
		answers[got]++
		if got != want && got != Unknown {
			t.Fatalf("got %d, want %d", got, want)
		}
		if lenient, _ := solver().newSweeper(prepare(h, p), policy{lenient: true}).run(); want == Legal && lenient != Legal {
			t.Fatalf("the lenient sweep rejects it")
		}
	})
	if answers[Illegal] < answers[Legal]/10 || answers[Unknown] > answers[Legal]/1000 {
		t.Errorf("answers: %v", answers)
	}
}

func TestWindowsGiveTrueWitnessesAndBounds(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		h, s := drawSimulated(t), solver()
		s.Fast, s.window = true, rapid.IntRange(2, 8).Draw(t, "window")
		p := Allowance{Bound: max(0, rapid.Int64Range(-5, 6).Draw(t, "bound"))}
		if !plain(h, p.Bound) {
			if w := s.Explain(h, p); !w.Partial && plain(w.History, p.Bound) || solver().Confirm(&w, p) != Illegal {
				t.Fatalf("the witness passes: %+v", w)
			}
		}
		if !plain(h, 0) && plain(h, 100) {
			if fails, passes := s.tighten(h, 0, 100); plain(h, fails) || !plain(h, passes) {
				t.Fatalf("the bound is not above %d and up to %d", fails, passes)
			}
		}
	})
}

func TestUniqueValuesLeaveNoChoice(t *testing.T) {
	h := simulate(rand.New(rand.NewPCG(1, 1)), shape{ops: 20_000, inFlight: 40, writes: 50, cas: 50, unknown: 20})
	s := solver()
	if answer, _ := s.sweep(prepare(h, Allowance{})); answer != Legal || solver().Steps-s.Steps > int64(h.Size()) {
		t.Errorf("got %d in %d steps", answer, solver().Steps-s.Steps)
	}
}
