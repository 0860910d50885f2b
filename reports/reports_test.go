package reports

import (
	"encoding/csv"
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/HdrHistogram/hdrhistogram-go"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

func TestAMillionOperations(t *testing.T) {
	p := longRun(t, 1_000_000)
	size := len(written(t, p.WriteHTML))
	t.Logf("%d operations, %d faults and %d findings make a page of %d bytes", p.Run.Operations, len(p.Run.Faults), len(p.Run.Findings), size)
	if size >= 2e6 {
		t.Error("that is over 2 MB")
	}
	exact := map[string][]int64{}
	for i := range p.History.Len() {
		if r := p.History.Row(i); !r.Fault() && !r.Warmup() {
			key := string(p.History.Kind(i)) + "@" + p.History.Text(r.Node)
			exact[key] = append(exact[key], r.Return-r.Due)
		}
	}
	logged := readHistogramLog(t, written(t, p.WriteHistogramLog))
	worst := 0.0
	for _, l := range p.Run.Latency {
		all, histogram := slices.Sorted(slices.Values(exact[l.Op+"@"+l.Node])), logged[l.Op+"@"+l.Node]
		if l.Count != len(all) || histogram.TotalCount() != int64(l.Count) || !histogram.ValuesAreEquivalent(histogram.Max(), l.MaxNS) {
			t.Errorf("%s on %s: %d in the history, %d in the result, %d in the log", l.Op, l.Node, len(all), l.Count, histogram.TotalCount())
		}
		if l.Unanswered > 0 {
			continue // those count for longer than they took
		}
		for perMille, got := range map[int]int64{500: l.P50NS, 900: l.P90NS, 990: l.P99NS, 999: l.P999NS, 1000: l.MaxNS} {
			off := float64(got)/float64(all[(len(all)*perMille+999)/1000-1]) - 1
			worst = max(worst, off, -off)
		}
	}
	t.Logf("percentiles are within %.3f%% of the exact ones", 100*worst)
	if worst > 0.001 || len(exact) != len(p.Run.Latency) {
		t.Error("that is over 0.1%, or a series is missing")
	}
}

func readHistogramLog(t *testing.T, text string) map[string]*hdrhistogram.Histogram {
	byTag, in := map[string]*hdrhistogram.Histogram{}, hdrhistogram.NewHistogramLogReader(strings.NewReader(text))
	for {
		h, err := in.NextIntervalHistogram()
		if err != nil {
			t.Fatal(err)
		} else if h == nil {
			return byTag
		}
		if byTag[h.Tag()] == nil {
			byTag[h.Tag()] = latency.NewHistogram()
		}
		byTag[h.Tag()].Merge(h)
	}
}

func TestJUnit(t *testing.T) {
	var all junitSuites
	if err := xml.Unmarshal([]byte(written(t, mixedIndex(t, hostile+"\x00\x1b]]>").WriteJUnit)), &all); err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(all.Tests, all.Failures, all.Errors, all.Skipped, len(all.Suites)); got != "8 3 1 1 3" {
		t.Errorf("tests, failures, errors, skips and suites are %s", got)
	}
	if speed := all.Suites[2].Cases[0]; !strings.Contains(speed.Failure.Message, "p50 of get on replica went from 100 µs to 300 µs") {
		t.Errorf("the case for speed is %+v", speed)
	}
	fresh, known := all.Suites[0].Cases[2], all.Suites[0].Cases[3]
	if fresh.Name != "demo/case on 1.2.3" || !strings.Contains(fresh.Failure.Text, "expected") || known.Failure != nil || !strings.Contains(known.Output, "known bug") {
		t.Errorf("got %+v and %+v", fresh, known)
	}
}

func TestMarkdown(t *testing.T) {
	text := written(t, mixedIndex(t, hostile+"\n# x").WriteMarkdown)
	for _, want := range []string{"Slower than the baseline", "3 of 7 runs need attention", "| demo/case | ✕ violated: stale-read | ◆ known bug: stale-read |", "2 regressions", `\<img`} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
	if strings.Count(text, "<") != strings.Count(text, `\<`) || strings.Contains(text, "\n# x") {
		t.Errorf("markup got through:\n%s", text)
	}
}

func TestCSV(t *testing.T) {
	run := shortRun(t, `=1,"2"`).Run
	rows, err := csv.NewReader(strings.NewReader(written(t, func(w io.Writer) error { return WriteCSV(w, []Run{run}) }))).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	if got := strings.Join(rows[3][:9], " "); rows[1][3] != `'=1,"2"` || got != "demo/case 1.2.3 7 get replica latency  1 250000" {
		t.Errorf("got %q", rows)
	}
}

func TestEveryKindOfFindingHasAHeadline(t *testing.T) {
	for _, kind := range checker.FindingKinds() {
		if checker.Headlines()[kind] == "" {
			t.Errorf("%s has none", kind)
		}
	}
}

func TestPorcupineDrawsEachFindingAboutOrder(t *testing.T) {
	one, two := new("1"), new("2")
	on := func(kind history.Kind, value *string) history.Op {
		return history.Op{Kind: kind, Key: "k", Value: value}
	}
	items := func(kind history.Kind, k, j *string) history.Op {
		return history.Op{Kind: kind, Items: []history.Item{{Key: "k", Value: k}, {Key: "j", Value: j}}}
	}
	for _, c := range []struct {
		check string
		ops   []history.Op
	}{
		{"lost-reads", []history.Op{on(history.Put, one), on(history.Get, one), on(history.Get, nil)}},
		{"linearizable", []history.Op{on(history.Put, one), {Kind: history.CAS, Key: "k", From: two, Value: new("3")}}},
		{"monotonic", []history.Op{on(history.Put, one), on(history.Put, two), on(history.Get, two), on(history.Get, one)}},
		{"views-agree", []history.Op{items(history.Batch, one, one), on(history.Put, two), on(history.Get, one), items(history.Scan, two, one)}},
		{"atomic", []history.Op{items(history.Batch, one, one), items(history.Batch, two, two), items(history.Scan, one, two)}},
		{"lost-updates", []history.Op{on(history.Create, one), on(history.Create, two)}},
		{"lost-updates", []history.Op{on(history.Append, one), on(history.Append, two), {Kind: history.Get, Key: "k", Members: []string{"2"}}}},
		{"lost-reads", []history.Op{on(history.Put, one), on(history.Get, two)}},
	} {
		p := recorded(t, []string{c.check}, func(add func(history.Op)) {
			for i, op := range c.ops {
				op.Node, op.Call = "n", int64(i)*1e7
				add(op)
			}
		})
		var html strings.Builder
		if err := p.WriteHTML(&html); err != nil || strings.Count(html.String(), `<iframe class="porcupine"`) != 1 {
			t.Errorf("%s: no diagram for %+v", c.check, p.Run.Findings)
		}
	}
}

func FuzzPage(f *testing.F) {
	f.Add("")
	f.Add(`{"id":1,"op":"put","key":"k","value":"1","call":5,"outcome":"unknown"}`)
	f.Add(`{"id":1,"op":"get","key":"k","value":"1","call":0,"return":0,"outcome":"ok"}`)
	f.Add(`{"id":1,"op":"open","opens":true,"call":1,"return":2,"outcome":"fail","expect":"ok"}`)
	f.Add(`{"id":1,"op":"unsent","args":["get","99999"],"due":1,"call":1700000000000000000,"return":1700000000000000000,"outcome":"fail"}
{"id":2,"op":"pause","fault":true,"call":7,"return":9,"outcome":"ok"}
{"id":3,"op":"exit","node":"n","call":8,"return":8,"outcome":"fail"}`)
	checks, _ := checker.ParseChecks([]string{"staleness", "latency={p50: 1ns}"})
	f.Fuzz(func(t *testing.T, text string) {
		h, err := history.Read(strings.NewReader(text), "fuzzed")
		if err != nil {
			return
		}
		p := Page{History: h, Run: Run{Result: checker.Check(t.Context(), h, checker.Options{Checks: checks})}}
		if page := written(t, p.WriteHTML); !strings.Contains(text, "NaN") && strings.Contains(page, "NaN%") {
			t.Error("a chart has a place that is not a number")
		}
		written(t, p.WriteHistogramLog)
	})
}

func BenchmarkShortPage(b *testing.B) {
	p := shortRun(b, "k")
	for b.Loop() {
		written(b, p.WriteHTML)
		written(b, p.WriteHistogramLog)
	}
}
