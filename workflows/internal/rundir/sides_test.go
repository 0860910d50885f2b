package rundir

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports"
)

func TestTwoSidesGiveAnExitStatus(t *testing.T) {
	held := reports.Run{Result: checker.Result{Verdict: checker.Held, Damage: new(checker.Damage)}}
	aborted := reports.Run{Result: checker.Result{Verdict: checker.Inconclusive, Reasons: []string{"It was aborted."}}}
	lost := func(keys int, race bool, reasons ...string) reports.Run {
		r := held
		r.Verdict, r.Race, r.Reasons, r.Findings = checker.Violated, race, reasons, []checker.Finding{{Kind: "lost-read", Role: "store", Keys: keys}}
		return r
	}
	for want, c := range map[string]struct {
		rules Rules
		here  reports.Run
		there []reports.Run
	}{
		`same 0 []`:                       {Rules{}, lost(1, false), []reports.Run{lost(1, false)}},
		`same 1 []`:                       {Rules{Strict: true}, lost(1, false), []reports.Run{lost(1, false)}},
		`worse 1 []`:                      {Rules{}, lost(9, false), []reports.Run{lost(1, false)}},
		`better 0 []`:                     {Rules{}, held, []reports.Run{lost(1, false)}},
		` 3 [It was aborted.]`:            {Rules{}, aborted, []reports.Run{held}},
		` 3 [It was killed.]`:             {Rules{}, lost(1, false, "It was killed."), []reports.Run{lost(9, false)}},
		` 3 [The other side was not run.`: {Rules{}, held, nil},
		` 3 [The other side could not be judged: It was aborted.`:              {Rules{}, held, []reports.Run{aborted}},
		` 3 [Only this side showed lost-read on store, in 1 of 1 run here`:     {Rules{}, lost(1, true), []reports.Run{held}},
		` 3 [This side showed more lost-read on store: 90 keys against 1`:      {Rules{}, lost(90, true), []reports.Run{lost(1, true)}},
		` 3 [This side showed more lost-read on store, but the other side was`: {Rules{}, lost(9, false), []reports.Run{lost(1, false, "It was killed.")}},
	} {
		run := c.rules.Compare(c.here, nil, c.there)
		if got := fmt.Sprintf("%s %d %v", run.Change, run.Exit, run.Reasons); !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

// nights gives a benchmark's run on each night from the first, with a p50 in µs and ten times that as its p99.
func nights(release string, first int, p50s ...int64) (runs []reports.Run) {
	for night, p50 := range p50s {
		runs = append(runs, reports.Run{Started: time.Date(2026, 1, 1+first+night, 0, 0, 0, 0, time.UTC), Result: checker.Result{
			Scenario: "demo/bench", Release: release, Verdict: checker.Held,
			Latency: []checker.Latency{{Op: "get", Node: "primary", Percentiles: checker.Percentiles{Count: 5000, P50NS: p50 * 1e3, P99NS: p50 * 1e4}}},
		}})
	}
	return runs
}

func TestSlowerThanTheOtherSide(t *testing.T) {
	for p50, want := range map[int64]int{70: 0, 100: 0, 130: 2} {
		here := nights("2", 0, p50-1, p50, p50+1)
		run := Rules{}.Compare(here[0], here[1:], nights("1", 0, 99, 100, 101))
		x := reports.Index{Runs: []reports.Run{run}}
		CompareSpeed(&x, false)
		if slower := x.Comparison.Regressions; len(slower) != want || run.Change != compare.Same || run.Exit != reports.ExitOK {
			t.Errorf("at %v µs: %s, and %q", p50, run.Change, slower)
		}
	}
}

func TestWhichRunsMakeABaseline(t *testing.T) {
	with := func(compression string, runs []reports.Run) []reports.Run {
		for i := range runs {
			runs[i].Configuration = &reports.Configuration{Settings: map[string]string{"compression": compression}}
		}
		return runs
	}
	for name, c := range map[string]struct {
		before, now []reports.Run
		want        string
	}{
		"old runs are forgotten":   {nights("1", 0, 900, 99, 99, 99, 99, 99, 99, 99, 99, 99), nights("1", 20, 130), "2 [p50]"},
		"slow nights are left out": {nights("1", 0, 100, 101, 102, 300, 301, 302, 303), nights("1", 20, 300), "2 [p50 p99]"},
		"its own release":          {slices.Concat(nights("1", 0, 500), nights("2", 0, 50)), nights("1", 20, 500), "2 []"},
		"else the highest":         {slices.Concat(nights("9", 0, 500), nights("10", 0, 200)), nights("", 20, 500), "2 [p50]"},
		"its own configuration":    {slices.Concat(with("a", nights("1", 0, 100)), with("b", nights("1", 1, 900))), with("a", nights("1", 20, 300)), "2 [p50]"},
		"not against itself":       {nights("1", 0, 100), nights("1", 0, 100), "0 []"},
		"nothing to compare with":  {[]reports.Run{}, nights("1", 0, 100), "0 []"},
	} {
		x, slower := reports.Index{Runs: c.now, Baseline: c.before}, []compare.Topic{}
		CompareSpeed(&x, false)
		for _, r := range x.Comparison.Regressions {
			slower = append(slower, r.Topic)
		}
		if got := fmt.Sprint(x.Comparison.Compared, " ", slower); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestEveryRunOfBothSidesIsCounted(t *testing.T) {
	held := reports.Run{Result: checker.Result{Verdict: checker.Held}}
	five := slices.Repeat([]reports.Run{held}, 5)
	if run := (Rules{}).Compare(held, five[1:], five); len(run.Repeats) != 4 || len(run.Against.Repeats) != 4 {
		t.Errorf("%d and %d further runs", len(run.Repeats), len(run.Against.Repeats))
	}
}
