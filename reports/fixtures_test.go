package reports

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/history"
)

// hostile would run, or fetch, if a page took it for markup.
const hostile = `</script></iframe>"'><img src=x.png onerror="throw 'ran'">|=`

var started = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)

// recorded judges the operations that write adds. One with no return takes 1 ms.
func recorded(t testing.TB, checks []string, write func(add func(history.Op))) Page {
	t.Helper()
	var file bytes.Buffer
	out := json.NewEncoder(&file)
	_ = out.Encode(history.Header{
		Format: history.Format, Scenario: "demo/case", System: "demo", Release: "1.2.3", Runtime: "process", Seed: 7, Started: started,
	})
	id := int64(0)
	write(func(op history.Op) {
		id++
		if op.Return == nil {
			op.Return = new(op.Call + 1e6)
		}
		op.ID = id
		if op.Outcome == "" {
			op.Outcome = history.OK
		}
		_ = out.Encode(op)
	})
	h, err := history.Read(&file, "history")
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := checker.ParseChecks(checks)
	if err != nil {
		t.Fatal(err)
	}
	run := Run{Result: checker.Check(t.Context(), h, checker.Options{Checks: parsed}), Started: started, Command: "stalemate run demo/case --seed 7"}
	run.Exit = map[checker.Verdict]int{checker.Violated: ExitViolated, checker.Inconclusive: ExitInconclusive}[run.Verdict]
	return Page{Run: run, History: h}
}

// shortRun is a stale read, with text of the caller's as its key, values and node.
func shortRun(t testing.TB, text string) Page {
	p := recorded(t, []string{"staleness=catch-up"}, func(add func(history.Op)) {
		add(history.Op{Node: "primary", Kind: history.Put, Key: text, Value: new(text + "1"), Call: 1e6})
		add(history.Op{Node: "primary", Kind: history.Put, Key: text, Value: new(text + "2"), Call: 3e6})
		add(history.Op{Node: text, Kind: "pause", Fault: true, Proof: text, Call: 5e6})
		add(history.Op{Node: "replica", Kind: history.CatchUp, Call: 7e6})
		add(history.Op{Node: "replica", Kind: history.Get, Key: text, Value: new(text + "1"), Since: new(int64(7e6)), Call: 9e6, Return: new(int64(9_250_000))})
		add(history.Op{Node: text, Kind: history.Kind(text), Call: 11e6, Outcome: history.Fail, Error: text})
	})
	p.Run.About, p.Run.Links = text, []string{"javascript:" + text}
	p.Logs = fstest.MapFS{"replica.log": {Data: []byte("2026-01-02 03:04:05.008 " + text + "\n")}}
	p.Samples = []history.Sample{{At: 1e6, Node: text, PID: 1, RSSBytes: 5e7}, {At: 12e6, Node: text, PID: 1, RSSBytes: 6e7}}
	return p
}

// longRun is n paced operations, 100 µs apart, on nine nodes that are paused in
// turn, and each of which serves a stale read.
func longRun(t testing.TB, n int) Page {
	const nodes = 9
	name := func(i int) string { return fmt.Sprint("node-", i%nodes) }
	p := recorded(t, []string{"staleness=1ms"}, func(add func(history.Op)) {
		var latest, first *string
		id := int64(0)
		for i := range n {
			at := int64(i) * 1e5
			op := history.Op{Node: name(i), Client: i % 50, Kind: history.Get, Key: "k", Value: latest, Due: &at, Call: at + 1000, Inside: 900}
			op.Return, op.Warmup = new(op.Call+2000+int64(i*i%90_000)), i < n/20
			switch id++; {
			case i%10 == 0:
				op.Kind, op.Value = history.Put, new(fmt.Sprint(i))
				latest = op.Value
				if i == 0 {
					first = latest
				}
			case i > n/2 && i < n/2+2*nodes:
				op.Value = first
			case i%97 == 0:
				op.Kind, op.Value, op.Outcome = history.Scan, nil, history.Refused
			}
			add(op)
			if i%(n/60) == n/120 {
				add(history.Op{Node: name(i / 7), Kind: "pause", Fault: true, Proof: "process state T", Call: at})
				add(history.Op{Node: name(i / 7), Kind: "resume", Fault: true, Undoes: id + 1, Call: at + int64(n)*500})
				id += 2
			}
		}
	})
	for i := range 400 * nodes {
		at := int64(i/nodes) * int64(n) * 250
		p.Samples = append(p.Samples, history.Sample{At: at, Node: name(i), PID: 1, CPUNS: at / int64(2+i%nodes), RSSBytes: 1e8 + at/100})
	}
	return p
}

// night is one run of a benchmark on each release, with that p50 and ten times it as p99.
func night(day int, p50 map[string]time.Duration) (runs []Run) {
	for release, d := range p50 {
		runs = append(runs, Run{Started: started.AddDate(0, 0, day), Result: checker.Result{
			Scenario: "demo/bench", System: "demo", Release: release, Runtime: "process", Verdict: checker.Held,
			Latency: []checker.Latency{{Op: "get", Node: "replica", Percentiles: checker.Percentiles{Count: 5000, P50NS: int64(d), P99NS: 10 * int64(d)}}},
		}})
	}
	return runs
}

// mixedIndex has a run of every standing, and a regression.
func mixedIndex(t testing.TB, text string) Index {
	fresh, known := shortRun(t, text).Run, shortRun(t, text).Run
	known.Known, known.Exit, known.Release = true, ExitOK, "1.10.0"
	other := func(name string, verdict checker.Verdict, exit int, missing ...string) Run {
		return Run{Exit: exit, Missing: missing, Result: checker.Result{Scenario: name, System: "other", Release: "9.0", Verdict: verdict, Reasons: []string{text}}}
	}
	x := Index{Title: text, Runs: append(night(9, map[string]time.Duration{"1.2.3": 100e3, "1.10.0": 300e3}), fresh, known,
		other("other/skipped", Skipped, ExitOK), other("other/gone", checker.Held, ExitInconclusive, "stale-read"), other(text, checker.Inconclusive, ExitInconclusive))}
	for day := range 4 {
		x.Baseline = append(x.Baseline, night(day, map[string]time.Duration{"1.2.3": 100e3, "1.10.0": time.Duration(100e3 + day*3e3)})...)
	}
	slower := compare.TimingsSince(Results(night(0, map[string]time.Duration{"": 100e3})), Results(night(9, map[string]time.Duration{"": 300e3}))).Slower()
	x.Comparison = &Comparison{With: "the baseline", Exit: ExitViolated, Compared: 4, Regressions: []Regression{{Run: x.Runs[0], Row: slower[0]}, {Run: x.Runs[1], Row: slower[0]}}}
	return x
}

func written(t testing.TB, write func(io.Writer) error) string {
	t.Helper()
	var out bytes.Buffer
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}
