package checker

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/stalemate-dev/stalemate/history"
)

// writeLoad writes n operations, a millisecond apart and about four at a time:
// a quarter puts on a primary, the rest gets on it and on two secondaries that
// lag a little. If failing, one secondary stops following half way through.
func writeLoad(w io.Writer, n, keys int, failing bool) error {
	random, out := rand.New(rand.NewPCG(1, 1)), bufio.NewWriter(w)
	nodes := []string{"primary", "secondary-0", "secondary-1"}
	views := [][]*string{make([]*string, keys), make([]*string, keys), make([]*string, keys)}
	for i := range n {
		now, key, node := int64(i+10)*1e6, random.IntN(keys), random.IntN(3)
		op := history.Op{
			ID: int64(i + 1), Client: i % 8, Kind: history.Get, Key: "key-" + strconv.Itoa(key),
			Call: now - random.Int64N(4e6), Return: new(now + random.Int64N(4e6)), Outcome: history.OK,
		}
		if random.IntN(4) == 0 {
			op.Kind, node, views[0][key] = history.Put, 0, new(strconv.Itoa(i))
		}
		op.Node, op.Value = nodes[node], views[node][key]
		if i%100 == 0 {
			copy(views[1], views[0])
			if !failing || i < n/2 {
				copy(views[2], views[0])
			}
		}
		line, _ := op.MarshalJSON()
		_, _ = out.Write(append(line, '\n'))
	}
	return out.Flush()
}

// cost is what a fresh process spent on one file.
type cost struct {
	Time, CPU time.Duration
	PeakRSS   int64
	Verdict   Verdict
}

// buildMeasure builds testdata/measure, with any extra flags for go build.
func buildMeasure(b *testing.B, flags ...string) (program string) {
	program = filepath.Join(b.TempDir(), "measure")
	args := slices.Concat([]string{"build", "-o", program}, flags, []string{"./testdata/measure"})
	if out, err := exec.CommandContext(b.Context(), "go", args...).CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	return program
}

// child does a job that many times, and returns the mean times and the worst memory.
func child(b *testing.B, program, job, path string, times int) (all cost) {
	for range times {
		cmd := exec.CommandContext(b.Context(), program, job, path)
		out, err := cmd.CombinedOutput()
		var c cost
		if err != nil || json.Unmarshal(out, &c) != nil {
			b.Fatalf("%v: %s", err, out)
		}
		all.Time += c.Time / time.Duration(times)
		all.CPU += (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()) / time.Duration(times)
		all.PeakRSS, all.Verdict = max(all.PeakRSS, c.PeakRSS), c.Verdict
	}
	return all
}

// BenchmarkBesideLibraries checks, or records, a million operations with the code as it is,
// and with one hand-written piece replaced by its rival in testdata/rivals.
func BenchmarkBesideLibraries(b *testing.B) {
	path, own := loadFile(b, 1e6, 1000, false), buildMeasure(b)
	for name, job := range map[string]string{"jsonline": "check", "intern": "check", "encode": "record"} {
		b.Run(name, func(b *testing.B) {
			rival := buildMeasure(b, "-overlay", "testdata/rivals/"+name+".json")
			var ours, theirs cost
			for range 5 {
				ours, theirs = ours.best(child(b, own, job, path, 1)), theirs.best(child(b, rival, job, path, 1))
			}
			if ours.Verdict != theirs.Verdict {
				b.Fatalf("got %s and %s", ours.Verdict, theirs.Verdict)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours.CPU.Seconds(), "own-cpu-s")
			b.ReportMetric(theirs.CPU.Seconds(), "library-cpu-s")
		})
	}
}

// best has the better time and the worse memory.
func (c cost) best(other cost) cost {
	return cost{
		min(cmp.Or(c.Time, other.Time), other.Time), min(cmp.Or(c.CPU, other.CPU), other.CPU),
		max(c.PeakRSS, other.PeakRSS), other.Verdict,
	}
}

func loadFile(b *testing.B, n, keys int, failing bool) string {
	f, err := os.Create(filepath.Join(b.TempDir(), "history.jsonl"))
	if err == nil {
		err = errors.Join(writeLoad(f, n, keys, failing), f.Sync(), f.Close())
	}
	if err != nil {
		b.Fatal(err)
	}
	return f.Name()
}

func BenchmarkScale(b *testing.B) {
	program := buildMeasure(b)
	for _, keys := range []int{1, 1000} {
		for _, want := range []Verdict{Held, Violated} {
			b.Run(fmt.Sprintf("keys=%d/%s", keys, want), func(b *testing.B) {
				short, long := loadFile(b, 1e6, keys, want == Violated), loadFile(b, 1e7, keys, want == Violated)
				var decode, small, large cost
				// Ten short checks last as long as one long one, and so meet as much of the machine's noise.
				for range 3 {
					decode = decode.best(child(b, program, "decode", short, 1))
					small = small.best(child(b, program, "check", short, 10))
					large = large.best(child(b, program, "check", long, 1))
				}
				if small.Verdict != want || large.Verdict != want {
					b.Fatalf("got %s and %s", small.Verdict, large.Verdict)
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(decode.Time.Seconds(), "1M-json-s")
				b.ReportMetric(small.Time.Seconds(), "1M-check-s")
				b.ReportMetric(large.Time.Seconds(), "10M-check-s")
				b.ReportMetric(large.Time.Seconds()/small.Time.Seconds(), "growth")
				b.ReportMetric(float64(small.PeakRSS)/1e6, "1M-B/op")
				b.ReportMetric(float64(large.PeakRSS)/1e7, "10M-B/op")
			})
		}
	}
}

// steadyLoad is one put and twenty gets a second, each get of the latest value.
func steadyLoad(n int) []history.Op {
	var ops []history.Op
	var value *string
	for i := range n {
		call := int64(i/21)*1e9 + int64(i%21)*47e6
		op := history.Op{ID: int64(i + 1), Kind: history.Get, Key: "k", Call: call, Return: new(call + 1e6), Outcome: history.OK}
		if i%21 == 0 {
			op.Kind, value = history.Put, new(strconv.Itoa(i))
		}
		op.Value = value
		ops = append(ops, op)
	}
	return ops
}

type hardCase struct {
	name  string
	ops   []history.Op
	bound time.Duration
	want  Verdict
}

func hardCases() []hardCase {
	stale := steadyLoad(1260)
	stale[1259].Value = stale[0].Value
	// Porcupine tries each subset of the writes that timed out before it gives up.
	timedOut := steadyLoad(60)
	timedOut[59].Value = timedOut[0].Value
	for i := range int64(18) {
		timedOut = append(timedOut, history.Op{ID: 100 + i, Kind: history.Put, Key: "k", Value: new(fmt.Sprint("lost-", i)), Call: i, Outcome: history.Unknown})
	}
	return []hardCase{
		{"one-stale-read", stale, 12 * time.Second, Violated},
		{"18-timed-out-writes", timedOut, 0, Violated},
		{"60000-sequential", steadyLoad(60_000), 0, Held},
	}
}

func (c hardCase) check(t failer, text string) {
	r := Check(context.Background(), mustRead(t, text), Options{Checks: mustParse(t, "staleness="+c.bound.String())})
	if r.Verdict != c.want {
		t.Fatalf("%s: got %s, want %s", c.name, r.Verdict, c.want)
	}
}

func TestHardCasesGetAnAnswer(t *testing.T) {
	for _, c := range hardCases() {
		c.check(t, encode(nil, c.ops))
	}
}

// BenchmarkBesidePorcupine times reading and checking, beside porcupine given
// the operations ready made and three seconds.
func BenchmarkBesidePorcupine(b *testing.B) {
	model := porcupine.Model{
		Init: func() any { return "" },
		Step: func(state, input, _ any) (bool, any) {
			op := input.(*history.Op)
			return op.Kind == history.Put || state == text(op.Value), text(op.Value)
		},
	}
	for _, c := range hardCases() {
		b.Run(c.name+"/stalemate", func(b *testing.B) {
			b.ReportAllocs()
			for text := encode(nil, c.ops); b.Loop(); {
				c.check(b, text)
			}
		})
		b.Run(c.name+"/porcupine", func(b *testing.B) {
			var ops []porcupine.Operation
			for i, op := range c.ops {
				p := porcupine.Operation{Input: &c.ops[i], Call: op.Call, Return: math.MaxInt64}
				if op.Return != nil {
					p.Return = *op.Return
				}
				if op.Kind == history.Get {
					p.Call -= int64(c.bound)
				}
				ops = append(ops, p)
			}
			b.ReportAllocs()
			timeouts := 0.0
			for b.Loop() {
				if porcupine.CheckOperationsTimeout(model, ops, 3*time.Second) == porcupine.Unknown {
					timeouts++
				}
			}
			b.ReportMetric(timeouts/float64(b.N), "timeouts/op")
			runtime.GC()
		})
	}
}

// BenchmarkEveryCheck runs all checks on as many scans as keys. A secondary that
// never catches up finds each key absent in each scan.
func BenchmarkEveryCheck(b *testing.B) {
	for _, n := range []int{2_000, 20_000} {
		b.Run(fmt.Sprint("scans-and-keys=", n), func(b *testing.B) {
			var ops []history.Op
			for i := range int64(n) {
				items := []history.Item{{Key: fmt.Sprint(i, ":a"), Value: new("1")}, {Key: fmt.Sprint(i, ":b"), Value: new("2")}}
				for j, op := range []history.Op{
					{Node: "primary", Kind: history.Batch, Items: items},
					{Node: "primary", Kind: history.Scan, Prefix: fmt.Sprint(i, ":"), Items: items},
					{Node: "primary", Kind: history.Get, Key: items[0].Key, Value: items[0].Value},
					{Node: "secondary", Kind: history.Scan},
				} {
					op.ID, op.Call, op.Outcome = int64(len(ops)+1), 100*i+10*int64(j), history.OK
					op.Return = new(op.Call + 5)
					ops = append(ops, op)
				}
			}
			h, options := mustRead(b, encode(nil, ops)), Options{Checks: mustParse(b, everyCheck...)}
			for b.Loop() {
				if got := counts(Check(b.Context(), h, options), staleRead)["secondary"]; got != n {
					b.Fatalf("%d stale reads", got)
				}
			}
		})
	}
}

func BenchmarkTiny(b *testing.B) {
	text := script("p put k 1; s catch-up; p put k 2; p flush; s catch-up; s get k 1 since:50; s scan k=2 since:50")
	options := Options{Checks: mustParse(b, "staleness=catch-up", "lost-reads", "views-agree")}
	b.ReportAllocs()
	for b.Loop() {
		Check(b.Context(), mustRead(b, text), options)
	}
}
