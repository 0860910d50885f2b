package checker

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/history"
)

// stepsOf reads the operands of a txn in a script: x=1,2 is a get, and x+3 an append.
func stepsOf(operands []string) (steps []history.Step) {
	for _, operand := range operands {
		if key, member, isAppend := strings.Cut(operand, "+"); isAppend {
			steps = append(steps, history.Step{Kind: history.Append, Key: key, Value: &member})
			continue
		}
		key, members, _ := strings.Cut(operand, "=")
		steps = append(steps, history.Step{Kind: history.Get, Key: key, Members: append([]string{}, strings.FieldsFunc(members, func(r rune) bool { return r == ',' })...)})
	}
	return steps
}

func TestEachAnomalyAtItsLevel(t *testing.T) {
	levels := []string{"none", "read-committed", "snapshot", "serializable", "strict-serializable"}
	for _, c := range []struct{ anomaly, keeps, steps string }{
		{"G0", "none", "p txn x+1 y+1 @1-9; p txn x+2 y+2 @1-9; p txn x=1,2 y=2,1"},
		{"G1a", "none", "p txn x+1 !fail; p txn x=1"},
		{"G1b", "none", "p txn x+1 x+2; p txn x=1"},
		{"G1c", "none", "p txn x+1 y=2 @1-9; p txn y+2 x=1 @1-9"},
		{"incompatible-order", "none", "p txn x+1; p txn x+2; p txn x=1,2; s members x 2"},
		{"incompatible-order", "none", "p txn x+1 x+2; p txn x=2,1"},
		{"lost-update", "read-committed", "p txn x= x+1; p txn x= x+2"},
		{"G-single", "read-committed", "p txn x+1 y+2; p txn x=1 y="},
		{"G-single", "read-committed", "p txn x+1; p txn y+2 x=1 y=2; p txn x= y+3"},
		{"G-nonadjacent", "read-committed", "p txn x+1; p txn y+2; p txn x=1 y=; p txn x= y=2"},
		{"G2-item", "snapshot", "p txn x= y+1; p txn y= x+2"},
		{"G-single-realtime", "serializable", "p txn x+1; s get x -"},
		{"G0-realtime", "serializable", "p txn x+1; p append x 2; p txn x=2,1"},
	} {
		for i, level := range levels[1:] {
			r := judge(t, c.steps, "isolation="+level)
			var found, want []string
			for _, f := range r.Findings {
				found = append(found, f.Anomaly)
			}
			if i >= slices.Index(levels, c.keeps) {
				want = []string{c.anomaly}
			}
			if !slices.Equal(found, want) || r.Checks[0].Keeps != c.keeps || want == nil && r.Verdict != Held {
				t.Errorf("%s at %s: %s, with %q, keeps %q", c.anomaly, level, r.Verdict, found, r.Checks[0].Keeps)
			}
		}
	}
}

func TestACycleExplainsItself(t *testing.T) {
	f := judge(t, "p txn x+1 z+2; p txn y+3 z+4; p txn x= y=3; p txn z=2,4", "isolation=snapshot").Findings[0]
	lines := []string{f.Message}
	for _, w := range f.Witness {
		lines = append(lines, strings.Join([]string{w.Action, w.Result, w.Note}, "|"))
	}
	for _, e := range f.Cycle {
		lines = append(lines, fmt.Sprint(e))
	}
	const want = `G-single (read skew): each of 3 transactions must come before the next, and the last before the first. The strongest level that the history keeps is read-committed
txn append x 1, append z 2|ok|T2
txn append y 3, append z 4|ok|T3
txn get x, get y|x = [], y = [3]|T1
{3 1 read-write x T1 before T2: T1 read x as [], without the 1 that T2 appended}
{1 2 write-write z T2 before T3: T2 appended 2 to z, which is ahead of the 4 that T3 appended}
{2 3 write-read y T3 before T1: T3 appended 3 to y, and T1 read that}`
	if got := strings.Join(lines, "\n"); got != want {
		t.Errorf("got\n%s", got)
	}
}

// writeTransactions writes n as list-append would record them, about 16 at a time. Unless
// the store is sound, each get shows a list as it was up to two appends ago.
func writeTransactions(w io.Writer, n int, sound bool) error {
	const keys, span = 8, 200
	random, out := rand.New(rand.NewPCG(1, 1)), bufio.NewWriter(w)
	lists, member := map[string][]string{}, 0
	write := func(op history.Op) {
		line, _ := op.MarshalJSON()
		_, _ = out.Write(append(line, '\n'))
	}
	_, _ = out.WriteString(`{"format":3}` + "\n")
	for i := range n {
		now := int64(i+100) * 1e5
		op := history.Op{ID: int64(i + 1), Client: 1 + i%16, Node: "primary-0", Kind: history.Txn, Call: now - random.Int64N(16e5), Outcome: history.Unknown}
		appended := map[string]bool{}
		for range 1 + random.IntN(4) {
			slot := random.IntN(keys)
			s := history.Step{Kind: history.Get, Key: "l" + strconv.Itoa(slot+keys*((i+slot*span/keys)/span))}
			if s.Members = lists[s.Key]; random.IntN(2) == 0 && (sound || !appended[s.Key]) {
				member++
				s.Kind, s.Value, appended[s.Key] = history.Append, new(strconv.Itoa(member)), true
				lists[s.Key] = append(lists[s.Key], *s.Value)
			} else if !sound && !appended[s.Key] {
				s.Members = s.Members[:max(0, len(s.Members)-random.IntN(3))]
			}
			op.Steps = append(op.Steps, s)
		}
		write(op)
		op.Return, op.Outcome = new(now+random.Int64N(16e5)), history.OK
		write(op)
		delete(lists, "l"+strconv.Itoa(keys*(i/span-2)+i%keys))
	}
	return out.Flush()
}

func TestLongHistoriesOfTransactions(t *testing.T) {
	for sound, keeps := range map[bool]string{true: "strict-serializable", false: "read-committed"} {
		var text strings.Builder
		if err := writeTransactions(&text, 5000, sound); err != nil {
			t.Fatal(err)
		}
		r := Check(t.Context(), mustRead(t, text.String()), Options{Checks: mustParse(t, "isolation=strict-serializable")})
		if r.Checks[0].Keeps != keeps || (r.Verdict == Held) != sound {
			t.Errorf("%s, and keeps %s, not %s", r.Verdict, r.Checks[0].Keeps, keeps)
		}
	}
}

// BenchmarkIsolation reads and checks a file in a fresh process, at two sizes.
func BenchmarkIsolation(b *testing.B) {
	program := buildMeasure(b)
	for _, want := range []Verdict{Held, Violated} {
		for _, n := range []int{300_000, 3_000_000} {
			b.Run(fmt.Sprintf("%s/txns=%d", want, n), func(b *testing.B) {
				f, err := os.Create(filepath.Join(b.TempDir(), "history.jsonl"))
				if err == nil {
					err = errors.Join(writeTransactions(f, n, want == Held), f.Sync(), f.Close())
				}
				if err != nil {
					b.Fatal(err)
				}
				var best cost
				for range 3 {
					best = best.best(child(b, program, "isolation", f.Name(), 1))
				}
				if best.Verdict != want {
					b.Fatalf("got %s", best.Verdict)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(n)/best.Time.Seconds(), "txn/s")
				b.ReportMetric(float64(n)/best.CPU.Seconds(), "txn/cpu-s")
				b.ReportMetric(float64(best.PeakRSS)/float64(n), "B/txn")
			})
		}
	}
}
