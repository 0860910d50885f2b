package compare

import (
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
)

// Difference is some harm of which one side did clearly more than the other.
type Difference struct {
	// Change is empty if the difference is not beyond chance.
	Change Change `json:"change,omitempty"`
	// More is true if the side under test did more of it, and false if the other side did.
	More bool `json:"more,omitempty"`
	// What is a kind of finding on a role, or some damage of the whole run.
	What string `json:"what"`
	// Here and There count the runs that showed it, on the side under test and on the other.
	Here      int `json:"here"`
	There     int `json:"there"`
	RunsHere  int `json:"runs_here"`
	RunsThere int `json:"runs_there"`
	// AmountHere and AmountThere are the damage of a typical run, unless Measure is empty.
	Measure     Measure `json:"measure,omitempty"`
	AmountHere  float64 `json:"amount_here,omitempty"`
	AmountThere float64 `json:"amount_there,omitempty"`
	// Dir is the folder of the first run that showed it, on the side that did more.
	Dir string `json:"dir,omitempty"`

	harm *harm
	// chance is the probability of such a difference between sides that are alike.
	chance float64
}

// Outcome is how the findings of the side under test stand against the other side's.
type Outcome struct {
	// Change is Worse if any difference is, and empty if one may be. Better needs
	// nothing to be worse.
	Change Change
	// Differences has, for each kind of finding on a role, the plainest one in each direction.
	Differences []Difference
	// BothViolated says that some run of each side was violated.
	BothViolated bool
	// Unjudged is set if Change is empty because a side was not judged, or not in full.
	Unjudged *Unjudged

	// leads are too weak to be reported, but more runs could make them differences.
	leads []Difference
	// race says that two runs of the scenario may show different things.
	race bool
}

// Unjudged is a side that gave too little to compare.
type Unjudged struct {
	// Other is false for the side under test.
	Other bool
	// Reasons are those of the side's first run. There are none if it never ran.
	Reasons []string
}

// Findings compares runs of one scenario on two sides. It leaves out the runs that have
// no verdict. Unless the scenario is a race, a difference that every run shows alike
// needs no statistics.
func Findings(here, there []checker.Result, race bool) Outcome {
	mine, theirs := decided(here), decided(there)
	if len(mine) == 0 {
		return Outcome{Unjudged: unjudged(here, false)}
	} else if len(theirs) == 0 {
		return Outcome{Unjudged: unjudged(there, true)}
	}
	t := newTest(mine, theirs, race, falseAlarm)
	t.partHere, t.partThere = cutShort(mine), cutShort(theirs)
	o := t.outcome(harmsOf(mine, theirs))
	violated := func(r checker.Result) bool { return r.Verdict == checker.Violated }
	o.BothViolated = slices.ContainsFunc(mine, violated) && slices.ContainsFunc(theirs, violated)
	if o.Change == "" && t.partThere {
		o.Unjudged = unjudged(theirs, true)
	}
	return o
}

func decided(runs []checker.Result) []checker.Result {
	return slices.DeleteFunc(slices.Clone(runs), func(r checker.Result) bool { return r.Verdict != checker.Held && r.Verdict != checker.Violated })
}

func cutShort(runs []checker.Result) bool {
	return !slices.ContainsFunc(runs, func(r checker.Result) bool { return len(r.Reasons) == 0 })
}

func unjudged(runs []checker.Result, other bool) *Unjudged {
	if len(runs) == 0 {
		return &Unjudged{Other: other}
	}
	return &Unjudged{Other: other, Reasons: runs[0].Reasons}
}
