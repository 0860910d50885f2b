package gate

import (
	"slices"
	"testing"

	"github.com/stalemate-dev/stalemate/reports"
)

func TestOnlyASweepThatBarelyBeganIsLeftOut(t *testing.T) {
	for _, c := range []struct {
		covered, missed, other, untried int
		want                            bool
	}{
		{0, 0, 0, 50, true}, {2, 3, 0, 50, true},
		{3, 2, 0, 50, false}, {2, 3, 1, 50, false}, {2, 3, 0, 0, false}, {5, 6, 0, 50, false},
	} {
		s := &reports.Sweep{Points: c.covered + c.missed + c.other + c.untried, Covered: c.covered, Missed: c.missed}
		s.Map = slices.Repeat([]reports.Point{{Outcome: reports.PointUntried}}, c.untried)
		if tooFewToJudge(s) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
