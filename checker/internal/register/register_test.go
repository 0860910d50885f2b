package register

import (
	"cmp"
	"context"
	"flag"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestMain(m *testing.M) {
	// A default, which the command line overrides.
	_ = flag.Set("rapid.checks", "5000")
	os.Exit(m.Run())
}

// plain is porcupine with no help: one search, over every operation.
func plain(h History, bound int64) bool {
	var ops []porcupine.Operation
	for _, w := range h.Writes[1:] {
		ops = append(ops, porcupine.Operation{Input: w, Call: w.Call, Return: w.Return})
	}
	for _, r := range h.Reads {
		ops = append(ops, porcupine.Operation{Input: r, Call: r.Call - bound, Return: r.Return})
	}
	return porcupine.CheckOperations(porcupine.Model{
		Init: func() any { return Absent },
		Step: func(state, input, _ any) (bool, any) {
			w, isWrite := input.(Write)
			switch {
			case !isWrite:
				return state == input.(Read).Value, state
			case w.CAS && state != w.From:
				return w.Return == Never, state
			}
			return true, w.Value
		},
	}, ops)
}

// draw makes a history with ties and unfinished writes, at any end of time.
func draw(t *rapid.T, unique bool) History {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), rapid.Uint64().Draw(t, "stream")))
	h, last := History{Writes: []Write{Initial}}, Absent
	now, longest := []int64{0, BeforeAll + 1000, -BeforeAll - 1000}[random.IntN(3)], 1+random.Int64N(12)
	for op := range 2 + random.Int32N(13) {
		now += random.Int64N(4)
		ret := now + random.Int64N(longest)
		guess := max(0, last-Value(random.IntN(3)))
		if !unique && random.IntN(4) == 0 {
			guess = Value(random.IntN(3))
		}
		if random.IntN(2) == 0 {
			h.Reads = append(h.Reads, Read{Call: now, Return: ret, Op: op, Value: guess, Suspicion: Suspicion(random.IntN(3))})
			continue
		}
		w := Write{Call: now, Return: ret, Op: op, Value: last + 1}
		if !unique {
			w.Value, w.From, w.CAS = Value(random.IntN(3)), guess, random.IntN(6) == 0
		}
		if random.IntN(5) == 0 {
			w.Return = Never
		}
		h.Writes, last = append(h.Writes, w), w.Value
	}
	t.Logf("%+v", h)
	return h
}

func link(h History) *Key {
	k := NewKey(100)
	k.Reset(0, 0)
	k.Writes, k.Reads = h.Writes, slices.Clone(h.Reads)
	k.Link(func(*Read) {})
	return k
}

func worst(k *Key) (c Conflict) {
	k.Conflicts(Allowance{}, func(found Conflict) {
		if found.Lag > c.Lag {
			c = found
		}
	})
	return c
}

func solver() *Solver {
	return &Solver{Steps: 1e8, Memory: 1 << 28, Context: context.Background(), Deadline: time.Now().Add(time.Hour)}
}

func TestBoundAgreesWithPorcupine(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		k := link(draw(t, true))
		c := worst(k)
		if !k.Direct || !plain(k.History, c.Lag) {
			t.Fatalf("porcupine rejects the bound, %d", c.Lag)
		}
		if c.Lag > 0 && (plain(k.History, c.Lag-1) || plain(k.Witness(c).History, c.Lag-1)) {
			t.Fatalf("porcupine accepts the history or its witness 1 ns below %d", c.Lag)
		}
	})
}

func TestBoundIsNeverTooHigh(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		k := link(draw(t, false))
		if c := worst(k); c.Lag > 0 && plain(k.History, c.Lag-1) || k.Direct && !plain(k.History, c.Lag) {
			t.Fatalf("porcupine disagrees with %+v", c)
		}
	})
}

func TestHelpChangesNoAnswer(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		h, s := draw(t, rapid.Bool().Draw(t, "unique")), solver()
		s.segment = rapid.IntRange(0, 3).Draw(t, "segment")
		s.Fast = rapid.Bool().Draw(t, "sweep")
		p := Allowance{Bound: rapid.Int64Range(0, 5).Draw(t, "bound")}
		want := map[bool]Answer{true: Legal, false: Illegal}[plain(h, p.Bound)]
		if got := s.Decide(h, p); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
		if k := link(h); s.Decide(k, p) != map[bool]Answer{true: Legal, false: Illegal}[plain(k.History, p.Bound)] {
			t.Fatalf("the linked key gets another answer than from porcupine")
		}
		if want == Legal && !plain(h.Prefix(h.Size()/2), p.Bound) {
			t.Fatalf("a prefix fails")
		}
		if want == Illegal {
			if w := s.Explain(h, p); !w.Partial && plain(w.History, p.Bound) {
				t.Fatalf("the witness passes: %+v", w)
			}
		}
	})
}

func TestBudgets(t *testing.T) {
	// Any order of the writes may come first, and none explains both reads.
	h := History{Writes: []Write{Initial}, Reads: []Read{{Call: 10, Return: 11, Value: 1}, {Call: 12, Return: 13, Value: 2}}}
	for i := range 40 {
		h.Writes = append(h.Writes, Write{Return: 1, Value: Value(i + 1)})
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for name, limit := range map[string]func(*Solver){
		"memory": func(s *Solver) { s.Memory = 1 << 20 },
		"time":   func(s *Solver) { s.Steps = 10_000 },
		"":       func(s *Solver) { s.Context = ended },
	} {
		s := solver()
		limit(s)
		if got := s.Decide(h, Allowance{}); got != Unknown || s.Exhausted != cmp.Or(name, "time") {
			t.Errorf("%s: got %d, with %q exhausted", name, got, s.Exhausted)
		}
	}
}
