package reports

import (
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
)

// stepRun is a run of an upgrade from 1.0 to 2.0. A change of worse comes with a finding on the role.
func stepRun(change compare.Change, role string, u Upgrade) Run {
	u.From, u.Roles = "1.0", map[string]string{"secondary": "secondaries"}
	r := Run{Upgrade: &u, Change: change, About: "Its own sentence.", Result: checker.Result{Scenario: "db/case", System: "db", Release: "2.0", Verdict: checker.Held}}
	switch change {
	case compare.Worse:
		r.Verdict, r.Exit, r.Findings = checker.Violated, ExitViolated, []checker.Finding{{Kind: "wrong-outcome", Role: role, Message: "it did not open"}}
		r.Differences = []compare.Difference{{Change: change, What: "wrong-outcome on " + role, Here: 3, RunsHere: 3, RunsThere: 3}}
	case "":
		r.Verdict, r.Exit, r.Reasons = checker.Inconclusive, ExitInconclusive, []string{"It was aborted."}
	default:
	}
	return r
}

func asked(change compare.Change, u Upgrade) Run {
	r := stepRun(change, "primary", u)
	r.Question, r.Change = "Can I go back?", ""
	return r
}

func TestAnUpgradeHasOneAnswer(t *testing.T) {
	same, back, unpinned := stepRun(compare.Same, "", Upgrade{}), Upgrade{Otherwise: "you stay"}, Upgrade{Unpinned: []string{"format=5"}}
	skipped := asked("", back)
	skipped.Verdict, skipped.Exit = Skipped, ExitOK
	for want, runs := range map[string][]Run{
		"Yes.\n\nCan I go back? yes\n":                                   {asked(compare.Same, back), asked(compare.Same, unpinned), skipped},
		"Yes.\n\n\nWorse only with options that you do not set":          {stepRun(compare.Worse, "primary", Upgrade{Options: []string{"blobs=true"}})},
		"Yes, if:\n  - you stay\n\nCan I go back? no: it did":            {asked(compare.Worse, unpinned), asked(compare.Worse, back)},
		"Yes, if:\n  - you stay\n\nCan I go back? not known":             {skipped},
		"Yes, if:\n  - your application itself sets":                     {asked(compare.Worse, unpinned), asked(compare.Same, back)},
		"Yes, if:\n  - you do not use secondaries together with backups": {stepRun(compare.Worse, "secondary", Upgrade{Features: []string{"backups"}})},
		"No.\n": {asked(compare.Worse, Upgrade{})},
		"No: with your options it is worse in 1 scenario.\n\n\nWorse, with your options:\n  db/case  Its own sentence.": {stepRun(compare.Worse, "primary", Upgrade{}), stepRun("", "", Upgrade{})},
		"Not known: some scenarios could not be judged. Run those again, with --resume.\n\nCan":                         {asked(compare.Same, back), asked("", unpinned)},
		"Not known: some scenarios could not be judged. Run those again, with --resume.\n\n\n":                          {{Exit: ExitInconclusive}},
	} {
		if got := summaryOf(append(runs, same)); !strings.HasPrefix(got, "Is the step from db 1.0 to 2.0 safe? "+want) {
			t.Errorf("want %q, got\n%s", want, got)
		}
	}
}
