package reports

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/nights"
)

// nightsOf has a run for each letter, a day apart: g is green, r is red, and a capital has another compression.
func nightsOf(letters string) (x Index) {
	for day, letter := range letters {
		r := timed(map[bool]string{true: "zstd", false: "lz4"}[letter < 'a'], float64(100+day), int64(5e6+day*1e5))
		r.Started, r.StalenessNS = started.AddDate(0, 0, day), new(int64(1e6*(day+1)))
		if letter == 'r' || letter == 'R' {
			r.Verdict, r.Exit = checker.Violated, ExitViolated
		}
		x.Baseline, x.Runs = append(x.Baseline, x.Runs...), []Run{r}
	}
	return x
}

func TestWhatTheNightsSay(t *testing.T) {
	for letters, want := range map[string]string{
		"ggGGG": "",
		"ggggr": "newly red",
		"ggrrr": "red since Jan 4, for 3 nights",
		"gggRR": "red since Jan 5, for 2 nights; on that night it changed to compression=zstd",
		"grggg": "flaky on 1 of 5 nights (20%)",
		"rgrgr": "newly red; flaky on 2 of 5 nights (40%)",
		"grrgg": "green again since Jan 5",
		"ggrGG": "green again since Jan 5",
	} {
		g := nightsOf(letters).nights()
		if rows := slices.Concat(g.Steady, g.Unsteady); len(rows) != 1 || rows[0].State() != want {
			t.Errorf("%s: got %d rows, the first %q; want %q", letters, len(rows), rows[0].State(), want)
		}
	}
}

func TestAChangeOfConfigurationIsAMarkOnOneLine(t *testing.T) {
	var got []string
	for _, f := range nightsOf("gggGG").nights().Trends() {
		got = append(got, fmt.Sprint(f.Title, " ", len(f.Traces[0].Points), f.Bands[0].X, " ", f.Bands[0].Text))
	}
	const line = " 5 62.5 compression=zstd"
	if want := "[demo/bench: get on primary" + line + " demo/bench: worst staleness" + line + " demo/bench: size on disk" + line + "]"; fmt.Sprint(got) != want {
		t.Errorf("got %q", got)
	}
}

func TestWhichRunsMakeANight(t *testing.T) {
	at := func(minute int, scenario, dir string) Run {
		return Run{Started: started.Add(time.Duration(minute) * time.Minute), Result: checker.Result{Scenario: scenario, Dir: dir + "/run"}}
	}
	for want, runs := range map[string][]Run{
		"[3]":   {at(0, "a", "shard-1"), at(1, "b", "shard-2"), at(300, "a", "shard-1")},
		"[2 1]": {at(0, "a", "first"), at(1, "b", "first"), at(2, "a", "second")},
		"[1 1]": {at(0, "a", "runs"), at(1440, "a", "runs")},
	} {
		if got := fmt.Sprint(collect.Map(nights.Group(runs), func(night []Run) int { return len(night) })); got != want {
			t.Errorf("got nights of %s runs, want %s", got, want)
		}
	}
}
