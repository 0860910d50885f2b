package checker

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

// contention is a load that leaves a search no quiet moment: five keys, about four operations
// in flight on each, and 30% writes. A third of the writes are special, and a fifth unknown.
type contention struct {
	name    string
	special []history.Kind
	// values is how many different values are written, or 0 if each is unique.
	values int
}

var contentions = []contention{
	{"deletes", []history.Kind{history.Delete}, 0},
	{"cas", []history.Kind{history.CAS}, 0},
	{"deletes+cas", []history.Kind{history.Delete, history.CAS}, 0},
	{"cas+repeats", []history.Kind{history.CAS}, 5},
}

// history has n operations. If failing, one read in twenty of the second half is stale. Where
// values repeat that starts at once, since the writes of unknown outcome soon explain any read.
func (c contention) history(t failer, n int, failing bool) *history.History {
	const keys, spacing = 5, int64(time.Millisecond)
	random, past := rand.New(rand.NewPCG(1, 1)), make([][4]*string, keys)
	var text strings.Builder
	for i := range n {
		now, key := int64(i+100)*spacing, random.IntN(keys)
		op := history.Op{
			ID: int64(i + 1), Node: "n" + strconv.Itoa(i%3), Kind: history.Get, Key: "key-" + strconv.Itoa(key), Value: past[key][0],
			Call: now - random.Int64N(4*keys*spacing), Return: new(now + random.Int64N(4*keys*spacing)), Outcome: history.OK,
		}
		if random.IntN(10) < 3 {
			c.makeWrite(random, &op)
			if op.Outcome == history.OK || random.IntN(2) == 0 {
				past[key] = [4]*string{op.Value, past[key][0], past[key][1], past[key][2]}
			}
		} else if failing && random.IntN(20) == 0 && (i > n/2 || c.values > 0) {
			op.Value = past[key][3]
		}
		line, _ := op.MarshalJSON()
		text.Write(append(line, '\n'))
	}
	return mustRead(t, text.String())
}

// makeWrite turns a correct read into a write.
func (c contention) makeWrite(random *rand.Rand, op *history.Op) {
	held := op.Value
	op.Kind, op.Value = history.Put, new(strconv.FormatInt(op.ID, 10))
	if c.values > 0 {
		op.Value = new(strconv.Itoa(random.IntN(c.values)))
	}
	if random.IntN(3) == 0 {
		op.Kind = c.special[random.IntN(len(c.special))]
	}
	switch op.Kind {
	case history.Delete:
		op.Value = nil
	case history.CAS:
		op.From = held
	}
	if random.IntN(5) == 0 {
		op.Outcome, op.Return = history.Unknown, nil
	}
}

func TestContendedHistoriesAreDecided(t *testing.T) {
	for _, c := range contentions {
		for _, want := range []Verdict{Held, Violated} {
			r := Check(t.Context(), c.history(t, 10_000, want == Violated), Options{Checks: mustParse(t, "linearizable")})
			if r.Verdict != want || len(r.Reasons) > 0 {
				t.Errorf("%s: got %s, want %s: %v", c.name, r.Verdict, want, r.Reasons)
			}
		}
	}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkContended gives the CPU time of four checks with the default budgets, on 100,000
// operations and on a million. It leaves out reading the history, which would flatter the growth.
func BenchmarkContended(b *testing.B) {
	options := Options{Checks: mustParse(b, "linearizable", "staleness=10ms", "lost-reads", "monotonic")}
	for _, c := range contentions {
		for _, want := range []Verdict{Held, Violated} {
			b.Run(fmt.Sprint(c.name, "/", want), func(b *testing.B) {
				cost := func(n, times int) float64 {
					h := c.history(b, n, want == Violated)
					runtime.GC()
					start := cpuTime()
					for range times {
						if r := Check(b.Context(), h, options); r.Verdict != want || len(r.Reasons) > 0 {
							b.Fatalf("%d operations: got %s: %v", n, r.Verdict, r.Reasons)
						}
					}
					return (cpuTime() - start).Seconds() / float64(times)
				}
				small, large := cost(1e5, 5), cost(1e6, 1)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(small, "100K-cpu-s")
				b.ReportMetric(large, "1M-cpu-s")
				b.ReportMetric(large/small, "growth")
			})
		}
	}
}
