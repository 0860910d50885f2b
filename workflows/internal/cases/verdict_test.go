package cases

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
)

// trialWith has one put, which failed with an error, and some findings.
func trialWith(t *testing.T, failure string, findings ...checker.Finding) Trial {
	line := fmt.Sprintf(`{"id":1,"client":0,"node":"store-1","op":"put","key":"k","value":"1","call":1,"return":2,"outcome":"fail","expect":"ok","error":%q}`, failure)
	h, err := history.Read(strings.NewReader(line+"\n"), "trial")
	if err != nil {
		t.Fatal(err)
	}
	return Trial{History: h, Result: checker.Result{Findings: findings}}
}

func finding(kind, node string, steps ...string) checker.Finding {
	return checker.Finding{Kind: kind, Node: node, Ops: []int64{1}, Steps: steps}
}

func TestASymptomKeepsAnErrorsWordsAndNotItsParticulars(t *testing.T) {
	first, _ := trialWith(t, `IO error: /tmp/a/000012.sst: key "x" is corrupt`, finding(WrongOutcome, "store-1")).Pick("")
	for failure, same := range map[string]bool{
		`IO error: /var/b/000007.sst: key "y z" is corrupt`: true,
		`IO error: /tmp/a/000012.sst: key "x" is missing`:   false,
	} {
		if _, shows := trialWith(t, failure, finding(WrongOutcome, "store-0")).Shows(first.Symptom); shows != same {
			t.Errorf("%s: the same symptom is %t", failure, shows)
		}
	}
}

func TestACrashExplainsTheWrongOutcomesOfItsOwnNodeOnly(t *testing.T) {
	for crashed, want := range map[string]int{"store-1": 1, "store-0": 2} {
		if got := trialWith(t, "reset", finding(Crash, crashed), finding(WrongOutcome, "store-1")).Failures(); len(got) != want {
			t.Errorf("with a crash of %s there are %d failures, want %d", crashed, len(got), want)
		}
	}
}

func TestAKnownFindingDoesNotHideANewOne(t *testing.T) {
	known := finding("stale-read", "store-1")
	known.Known = true
	trial := trialWith(t, "x", known, finding("lost-read", "store-1"))
	for kind, want := range map[string]string{"": "lost-read", "stale-read": "stale-read", Crash: ""} {
		if got, found := trial.Pick(kind); got.Finding.Kind != want || found != (want != "") {
			t.Errorf("kind %q picks %q, want %q", kind, got.Finding.Kind, want)
		}
	}
}

func TestANewBugCannotShrinkIntoOneThatBothSidesHave(t *testing.T) {
	here, both := trialWith(t, "x", finding("stale-read", "store-1")), trialWith(t, "x", finding("stale-read", "store-1"))
	here.Worse, both.Worse = []bool{true}, []bool{false}
	failure, _ := here.Pick("")
	if _, shows := both.Shows(failure.Symptom); shows {
		t.Error("a finding of both sides has the symptom of a new one")
	}
}

func TestATrialHasAFindingOnlyInTheSameSteps(t *testing.T) {
	control := trialWith(t, "x", finding("stale-read", "store-1", "get a", "get b"))
	for _, c := range []struct {
		finding checker.Finding
		want    bool
	}{
		{finding("stale-read", "store-1", "get b"), true},
		{finding("stale-read", "store-1", "get b", "get c"), false},
		{finding("lost-read", "store-1", "get b"), false},
		{finding("stale-read", "cache", "get b"), false},
	} {
		if control.Has(c.finding) != c.want {
			t.Errorf("%s on %s in %q: want %t", c.finding.Kind, c.finding.Node, c.finding.Steps, c.want)
		}
	}
}

func TestTheOtherSideCountsOnlyIfItGotAsFar(t *testing.T) {
	for _, c := range []struct {
		there Trial
		want  bool
	}{
		{Trial{Taken: 5}, true},
		{Trial{Taken: 6, Hung: true}, true},
		{Trial{Taken: 5, Hung: true}, false},
		{Trial{Taken: 4}, false},
		{Trial{Taken: 6, Result: checker.Result{MachineTrouble: "no space left on device"}}, false},
	} {
		if gotAsFar(c.there, Trial{Taken: 5}) != c.want {
			t.Errorf("%d steps, hung %t, trouble %q: want %t", c.there.Taken, c.there.Hung, c.there.Result.MachineTrouble, c.want)
		}
	}
}
