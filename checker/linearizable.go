package checker

import "github.com/stalemate-dev/stalemate/checker/internal/register"

const (
	checkLinearizable = "linearizable"
	notLinearizable   = "not-linearizable"
)

// linearizableCheck is the staleness check with no allowance, and with creates and appends judged too.
var linearizableCheck = check{
	name:           checkLinearizable,
	help:           "each key acts as a single copy",
	finds:          []findingKind{{notLinearizable, "broke linearizability on %s"}},
	nothingToJudge: "no key was both written and read, and no compare-and-set succeeded",
	byKey: func(c *run, t *checkState) keyJudge {
		s := c.newStaleness(t, notLinearizable, register.Allowance{})
		return keyJudge{judge: s.judge, finish: func() {
			s.blameContradictions()
			s.judgeSets()
		}}
	},
}
