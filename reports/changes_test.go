package reports

import (
	"encoding/xml"
	"slices"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
)

// sideRuns makes a run of each word: "-" held, and otherwise a finding such as "crash@primary".
func sideRuns(words string) (runs []Run) {
	for word := range strings.FieldsSeq(words) {
		r := Run{Result: checker.Result{Verdict: checker.Held}}
		if kind, role, ok := strings.Cut(word, "@"); ok {
			r.Verdict, r.Findings = checker.Violated, []checker.Finding{{Kind: kind, Role: role}}
		}
		runs = append(runs, r)
	}
	return runs
}

func TestReleasesAreCompared(t *testing.T) {
	on := func(release, words string) []Run {
		runs := sideRuns(words)
		for i := range runs {
			runs[i].System, runs[i].Scenario, runs[i].Release, runs[i].Known = "db", string(rune('a'+i)), release, true
		}
		return runs
	}
	x := Index{Runs: slices.Concat(on("11.0", "crash@primary hang@s - - hang@s"), on("9.0", "- - stale@s - hang@s"))}
	var summary, page, terminal strings.Builder
	Terminal{Out: &terminal}.Summary(x)
	if x.WriteMarkdown(&summary) != nil || x.WriteHTML(&page) != nil {
		t.Fatal("cannot write")
	}
	for _, text := range []string{summary.String(), page.String(), terminal.String()} {
		if !strings.Contains(text, "db 9.0 to 11.0: 2 worse, 1 better, 2 same (1 violated on both sides)") || !strings.Contains(text, "crash on primary") || strings.Contains(text, "Nothing new") {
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
