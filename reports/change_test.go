package reports

import (
	"encoding/xml"
	"math"
	"math/bits"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
)

// sideRuns makes a run of each word: "-" held, "?" inconclusive, and otherwise
// findings such as "crash@primary" or "stale-read@secondary/step", joined by "+".
// A "!" in front cuts the run short.
func sideRuns(words string, race bool) (runs []Run) {
	for word := range strings.FieldsSeq(words) {
		r := Run{Result: checker.Result{Verdict: checker.Held}, Race: race}
		word, cut := strings.CutPrefix(word, "!")
		if cut || word == "?" {
			r.Verdict, r.Reasons = checker.Inconclusive, []string{"It was aborted."}
		}
		for text := range strings.SplitSeq(word, "+") {
			if kind, rest, ok := strings.Cut(text, "@"); ok {
				parts := strings.Split(rest, "/")
				r.Verdict, r.Findings = checker.Violated, append(r.Findings, checker.Finding{Kind: kind, Role: parts[0], Steps: parts[1:]})
			}
		}
		runs = append(runs, r)
	}
	return runs
}

func TestTwoSides(t *testing.T) {
	five := func(word string) string { return strings.Repeat(word+" ", 5) }
	for name, c := range map[string]struct {
		here, there string
		race        bool
		change      Change
		exit        int
	}{
		"both hold":                    {"-", "-", false, ChangeSame, 0},
		"both have the bug":            {"stale@s/a", "stale@s/a", false, ChangeSame, 0},
		"a new bug":                    {"stale@s/a", "-", false, ChangeWorse, 1},
		"a fix":                        {"-", "stale@s/a", false, ChangeBetter, 0},
		"a fix and a new bug":          {"crash@s", "stale@s/a", false, ChangeWorse, 1},
		"the same kind on a new role":  {"stale@s+stale@p", "stale@s", false, ChangeWorse, 1},
		"the same kind in a new step":  {"stale@s/a/b", "stale@s/a", false, ChangeWorse, 1},
		"a step that there never took": {"stale@s/a/b", "!stale@s/a", false, "", 3},
		"this side is inconclusive":    {"?", "stale@s", false, "", 3},
		"this side is cut short":       {"!stale@s", "stale@s+crash@s", false, "", 3},
		"the other is inconclusive":    {"stale@s", "?", false, "", 3},
		"the other never ran":          {"-", "", false, "", 3},
		"a script that is flaky":       {"crash@s - -", "- - -", false, "", 3},
		"a race, once":                 {"lost@s", "-", true, "", 3},
		"a race, every time":           {five("lost@s"), five("-"), true, ChangeWorse, 1},
		"a race that both have":        {five("lost@s"), "- - lost@s", true, ChangeSame, 0},
		"a race that there had once":   {"-", "lost@s", true, ChangeSame, 0},
		"a race that is gone":          {five("-"), five("lost@s"), true, ChangeBetter, 0},
		"inconclusive repeats":         {five("lost@s"), "- ? ? ? ?", true, "", 3},
	} {
		here := sideRuns(c.here, c.race)
		r := here[0]
		if r.Compare(here[1:], sideRuns(c.there, c.race)); r.Change != c.change || r.Exit != c.exit || (len(r.Reasons) > 0) != (c.exit == 3) {
			t.Errorf("%s: %q with exit %d and reasons %q; want %q with exit %d", name, r.Change, r.Exit, r.Reasons, c.change, c.exit)
		}
	}
}

// The oracle counts every way to spread the failing runs over the two sides.
func TestChanceMatchesCounting(t *testing.T) {
	for here := 1; here <= 6; here++ {
		for there := 1; there <= 6; there++ {
			for shown := 1; shown <= here; shown++ {
				var ways, allHere float64
				for failing := range uint(1) << (here + there) {
					if bits.OnesCount(failing) == shown {
						if ways++; failing < 1<<here {
							allHere++
						}
					}
				}
				if got := (Difference{Here: shown, RunsHere: here, RunsThere: there}).Chance(); math.Abs(got-allHere/ways) > 1e-12 {
					t.Errorf("%d of %d against 0 of %d: %g; want %g", shown, here, there, got, allHere/ways)
				}
			}
		}
	}
}

func TestReleasesAreCompared(t *testing.T) {
	on := func(release, words string) []Run {
		runs := sideRuns(words, false)
		for i := range runs {
			runs[i].System, runs[i].Scenario, runs[i].Release, runs[i].Known = "db", string(rune('a'+i)), release, true
		}
		return runs
	}
	x := Index{Runs: slices.Concat(on("11.0", "crash@primary hang@s - -"), on("9.0", "- - stale@s -"))}
	var summary, page, terminal strings.Builder
	Terminal{Out: &terminal}.Summary(x.Runs)
	if x.WriteMarkdown(&summary) != nil || x.WriteHTML(&page) != nil {
		t.Fatal("cannot write")
	}
	for _, text := range []string{summary.String(), page.String(), terminal.String()} {
		if !strings.Contains(text, "db 9.0 to 11.0: 2 worse, 1 better, 1 same") || !strings.Contains(text, "crash on primary") || strings.Contains(text, "Nothing new") {
			t.Errorf("it does not say what changed:\n%s", text)
		}
	}
}

func TestJUnitNamesHoldNoPath(t *testing.T) {
	var out strings.Builder
	var suites junitSuites
	run := Run{Result: checker.Result{Scenario: "s", System: "db", Build: "/ci/job-17/lib.so", Verdict: checker.Held}}
	if err := (Index{Runs: []Run{run}}).WriteJUnit(&out); err != nil || xml.Unmarshal([]byte(out.String()), &suites) != nil {
		t.Fatal(err, out.String())
	}
	if name := suites.Suites[0].Cases[0].Name; name != "s on build" {
		t.Errorf("the test is named %q", name)
	}
}
