package compare

import (
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
)

func TestASuspectIsComparedAlone(t *testing.T) {
	here, there := runs("stale@s/old+stale@s/new+crash@p")[0], runs("stale@s/old")[0]
	for i, want := range []bool{false, true, true} {
		if got := (Suspect{Finding: here.Findings[i]}).MayBeWorse(here, there); got != want {
			t.Errorf("%+v: got %t", here.Findings[i], got)
		}
	}
}

func TestWeigh(t *testing.T) {
	for name, c := range map[string]struct {
		here, there string
		race        bool
		spent       time.Duration
		want        SideComparison
	}{
		"both show it":              {"stale@s", "stale@s", false, 0, SideComparison{Same, 1, 1, true, true}},
		"not yet beyond chance":     {times(7, "stale@s"), times(7, "-"), false, 0, SideComparison{"", 7, 7, false, false}},
		"beyond chance":             {times(8, "stale@s"), times(8, "-"), true, 0, SideComparison{Worse, 8, 8, false, true}},
		"a slow script, every time": {times(3, "stale@s"), times(3, "-"), false, time.Minute, SideComparison{Worse, 3, 3, false, true}},
		"a slow race, every time":   {times(3, "stale@s"), times(3, "-"), true, time.Minute, SideComparison{"", 3, 3, false, false}},
		"far more of the same":      {times(8, "stale@s*90"), times(8, "stale@s"), true, 0, SideComparison{Worse, 8, 8, true, true}},
		"it has not come again":     {times(9, "-"), times(9, "-"), true, 0, SideComparison{"", 0, 9, false, false}},
		"it never came again":       {times(9, "-"), times(9, "-"), true, time.Minute, SideComparison{"", 0, 9, false, true}},
	} {
		here := runs(c.here)
		s := Suspect{Finding: runs("stale@s")[0].Findings[0], Race: c.race}
		if got := s.CompareSides(here, runs(c.there), Effort{len(here), c.spent}); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestAStepThatIsWrongOnlyHereIsWorse(t *testing.T) {
	wrongAt := func(n int, step string) []checker.Result {
		all := runs(times(n, "stale@s"))
		for _, r := range all {
			r.Findings[0].Steps = []string{step}
		}
		return all
	}
	here := wrongAt(8, "get s k #2")
	s := Suspect{Finding: here[0].Findings[0]}
	for step, want := range map[string]Change{"get s k #1": Worse, "get s k #2": Same} {
		there := wrongAt(8, step)
		if got := s.CompareSides(here, there, Effort{Rounds: 8}).Change; got != want || s.MayBeWorse(here[0], there[0]) != (want == Worse) {
			t.Errorf("with %q wrong on the other side: %q, want %q", step, got, want)
		}
	}
	s.Race = true
	if s.MayBeWorse(here[0], wrongAt(1, "get s k #1")[0]) {
		t.Error("a race may spoil another step each time")
	}
}

func TestRareFailures(t *testing.T) {
	for rare, want := range map[RareFailure]bool{
		{1, 0, true}: true, {1, 0, false}: false, {9, 0, true}: true, {10, 0, true}: false, {20, 12, true}: true, {30, 5, true}: false,
	} {
		if got := rare.WithinChance(); got != want {
			t.Errorf("%+v: got %t", rare, got)
		}
	}
}
