package compare

import (
	"testing"
	"time"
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
