package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/versus"
)

// timed is a benchmark's run with one setting, a p50 in µs, ten times that as p99, and a size on disk.
func timed(compression string, p50 float64, disk int64) Run {
	return Run{
		Machine: "a machine", Configuration: &Configuration{
			Settings: map[string]string{"cluster.options.compression": compression, "cluster.secondaries": "0"},
			Steps:    []string{"- load primary keys=1000", "- start register keys=1000 read-rate=100/s", "- sleep 1s"},
		},
		Result: checker.Result{
			Scenario: "demo/bench", System: "demo", Release: "1.2.3", Runtime: "process", Verdict: checker.Held,
			Latency:   []checker.Latency{{Op: "get", Node: "primary", Percentiles: checker.Percentiles{Count: 5000, P50NS: int64(p50 * 1e3), P99NS: int64(p50 * 1e4)}}},
			Benchmark: &checker.Benchmark{DiskBytes: &disk},
		},
	}
}

// thrice gives three runs that are within 1% of a p50.
func thrice(compression string, p50 float64, disk int64) []Run {
	return []Run{timed(compression, p50*0.99, disk), timed(compression, p50, disk), timed(compression, p50*1.01, disk)}
}

// catchUps has a variant for each interval, with a setting of the caller's. Its reads are as stale as the interval is long.
func catchUps(text string) (x Index) {
	for i, ms := range []int64{50, 10, 200} {
		for _, r := range thrice(text, 100, 5e6) {
			r.Variant, r.VariantNumber = fmt.Sprintf("steps.catch-up.every=%dms", ms), i+1
			r.Configuration.Steps[2] = fmt.Sprintf("- start catch-up every=%dms", ms)
			r.StalenessNS, r.Staleness = new(ms*1e6), []checker.NodeStaleness{{Node: text, P99NS: ms * 9e5}}
			r.Benchmark.Caveats = []checker.Caveat{{Kind: "never-flushed", Text: text}}
			x.Runs = append(x.Runs, r)
		}
	}
	return x
}

func summaryOf(runs []Run) string {
	var out strings.Builder
	Terminal{Out: &out}.Summary(Index{Runs: runs})
	return out.String()
}

func TestHeadlineNamesWinners(t *testing.T) {
	failing := thrice("b", 50, 100)
	failing[0].Latency[0].Unanswered = 3000
	for want, runs := range map[string][]Run{
		"compression=b wins on size. No winner on p99.":                  slices.Concat(thrice("a", 100, 100), thrice("b", 101, 70)),
		"compression=a wins on p99 and p50. compression=b wins on size.": slices.Concat(thrice("a", 100, 100), thrice("b", 150, 70)),
		"No winner on size or p99.":                                      slices.Concat(thrice("a", 100, 1000), thrice("b", 100, 990)),
		"compression=c wins on size. No winner on p99.":                  slices.Concat(thrice("a", 200, 100), thrice("b", 100, 100), thrice("c", 100, 50)),
		"No winner: each side needs 3 runs to show one.":                 {timed("a", 100, 100), timed("b", 900, 900)},
		"No winner on size or p99. Caveats: 10% of operations failed.":   slices.Concat(thrice("a", 100, 100), failing),
	} {
		if all := versus.Tables(runs); len(all) != 1 || all[0].Headline() != want {
			t.Errorf("want %q, got\n%s", want, summaryOf(runs))
		}
	}
}

func TestARateThatWasAskedForWinsNothing(t *testing.T) {
	// Side b sends all of 200 a second. Side a gets 100, and leaves some of its 5,000 unsent.
	for unsent, want := range map[int]string{1: "No winner on size or p99.", 500: "No winner on size or p99.", 2500: "compression=b wins on rate."} {
		runs := slices.Concat(thrice("a", 100, 100), thrice("b", 100, 100))
		for i := range runs {
			l := &runs[i].Latency[0]
			l.Service, l.PerSecond, l.Unsent, runs[i].Generator = &l.Percentiles, float64(100+i/3*100), unsent*(1-i/3), &checker.Generator{Behind: true}
		}
		if got := versus.Tables(runs)[0].Headline(); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestANoticeNamesItsSideUnlessAllShareIt(t *testing.T) {
	x := catchUps("why")
	shared := versus.Tables(x.Runs)[0].Notices()
	x.Runs[0].Benchmark.Caveats[0].Text = "its own counts"
	own := versus.Tables(x.Runs)[0].Notices()
	x.Runs[0].Benchmark.Caveats = nil
	if got := slices.Concat(shared, own, versus.Tables(x.Runs)[0].Notices()); !slices.Equal(got, []string{"why", "every=50ms: its own counts", "every=50ms: why"}) {
		t.Errorf("got %q", got)
	}
}

func TestRunsThatDifferAreNeverPooled(t *testing.T) {
	for want, change := range map[string]func(*Run){
		"compression=a|compression=b":         func(r *Run) { r.Configuration.Settings["cluster.options.compression"] = "b" },
		"secondaries=0|secondaries=(default)": func(r *Run) { delete(r.Configuration.Settings, "cluster.secondaries") },
		"read-rate=100/s|read-rate=max":       func(r *Run) { r.Configuration.Steps[1] = "- start register keys=1000 read-rate=max" },
		"sleep 1s|sleep 2s":                   func(r *Run) { r.Configuration.Steps[2] = "- sleep 2s" },
		"3 steps|4 steps, with flush primary": func(r *Run) { r.Configuration.Steps = append(r.Configuration.Steps, "- flush primary") },
		"a machine|another":                   func(r *Run) { r.Machine = "another" },
		"1.2.3|1.10.0":                        func(r *Run) { r.Release = "1.10.0" },
		"process|docker":                      func(r *Run) { r.Runtime = "docker" },
	} {
		x := Index{Runs: []Run{timed("a", 100, 1), timed("a", 300, 1)}}
		change(&x.Runs[1])
		if all := versus.Tables(x.Runs); len(all) != 1 || strings.Join(all[0].Heads, "|") != want {
			t.Errorf("want the heads %q, got\n%s", want, summaryOf(x.Runs))
		}
		// A suite's shards run on several machines, so those share a row of verdicts, though never a figure.
		page, oneRow := written(t, x.WriteHTML), x.Runs[0].Machine != x.Runs[1].Machine
		if !strings.Contains(page, ">1 ms<") || !strings.Contains(page, ">3 ms<") || strings.Contains(page, "2.0 ms") || strings.Contains(page, "2 runs</small>") && !oneRow {
			t.Errorf("%s: the page does not show each run's own p99", want)
		}
	}
	reseeded := timed("a", 300, 1)
	reseeded.Seed++
	if all := versus.Tables([]Run{timed("a", 100, 1), reseeded}); len(all) > 0 {
		t.Errorf("two seeds make the sides %q", all[0].Heads)
	}
}

func TestTerminalAndMarkdownHaveOneTable(t *testing.T) {
	x := catchUps("lz4")
	plain := strings.NewReplacer("|", "", " ", "", `\`, "")
	terminal, markdown := plain.Replace(summaryOf(x.Runs)), plain.Replace(written(t, x.WriteMarkdown))
	for _, line := range []string{
		"every=50ms (reference) | every=10ms | every=200ms",
		"runs | 3 held | 3 held | 3 held",
		"size on disk | 5 MB | 5 MB, no difference shown | 5 MB, no difference shown",
		"worst staleness | 50 ms | 10 ms, -80% better | 200 ms, +300% worse",
		"caveats | never flushed | never flushed | never flushed",
		"machine: a machine", "cluster.options.compression: lz4",
		"every=10ms wins on staleness. No winner on size or p99. Caveats: never flushed.",
	} {
		if want := plain.Replace(line) + "\n"; !strings.Contains(terminal, want) || !strings.Contains(markdown, want) {
			t.Errorf("no %q in\n%s\nor\n%s", line, summaryOf(x.Runs), written(t, x.WriteMarkdown))
		}
	}
	x = catchUps(hostile + "\x1b\n# x")
	if text := summaryOf(x.Runs) + written(t, x.WriteMarkdown); strings.Contains(text, "\x1b") || strings.Contains(text, "\n# x") {
		t.Errorf("markup got through:\n%s", text)
	}
}

func TestSidesWithNothingToCompare(t *testing.T) {
	x := catchUps("lz4")
	x.Runs = append(x.Runs[3:], Run{Variant: "skipped one", VariantNumber: 1, Result: checker.Result{Scenario: "demo/bench", System: "demo", Verdict: Skipped}})
	if err := x.WriteHTML(io.Discard); err != nil || !strings.Contains(summaryOf(x.Runs), "skipped one (reference)") {
		t.Errorf("got %v and\n%s", err, summaryOf(x.Runs))
	}
}

func TestAComparisonNamesItsPrice(t *testing.T) {
	runs := slices.Concat(thrice("a", 100, 100e6), thrice("b", 100, 70e6))
	for i := range runs {
		runs[i].Costs = []checker.Cost{{Node: "replica", CPUPerOperationNS: int64(20e3 * (1 + i/3)), PeakBytes: 5e7}}
	}
	want := "[compression=b is better in size on disk -30% (100 MB to 70 MB). compression=b is worse in CPU per operation on replica +100% (20 µs to 40 µs).]"
	if got := fmt.Sprint(versus.Tables(runs)[0].Prices()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestScatteredRunsGetNoInterval(t *testing.T) {
	var runs []Run
	for i, p50 := range []float64{100, 140, 190, 110, 150, 220} {
		runs = append(runs, timed([]string{"a", "b"}[i/3], p50, 100))
		runs[i].DurationNS, runs[i].Dir = 10e9, fmt.Sprint("runs/", i)
	}
	got := summaryOf(runs)
	if strings.Contains(got, "% to ") || strings.Count(got, "would take about") != 1 || !strings.Contains(got, "(--repeat ") {
		t.Errorf("got\n%s", got)
	}
}
