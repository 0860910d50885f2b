package compare

import (
	"cmp"
	"math"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
)

// These say how many times more damage one side must do for that to be a difference.
const (
	// steadyRatio is enough if every run of a side does just the same.
	steadyRatio = 1.25
	clearRatio  = 2
	// At starkRatio, as when the other side never shows a finding at all, the sides are
	// not called the same until chance has been ruled in or out.
	starkRatio = 10
)

const (
	// A run has many harms, so a ratio that is not stark must be less likely by this factor.
	lesserEvidence = 5
	// A ratio that is likelier than hopeless after usualRounds is taken for noise.
	hopeless = 0.25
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

// test is the one test of findings, on some runs of two sides.
type test struct {
	runsHere int
	race     bool
	// significance is the highest chance at which a stark difference counts.
	significance float64
	// work is how many times more operations the side under test issued.
	work float64
	// partHere and partThere say that a side was judged only in part.
	partHere, partThere bool
}

func newTest(here, there []checker.Result, race bool, significance float64) test {
	work := func(runs []checker.Result) float64 {
		amounts := make([]float64, len(runs))
		for i := range runs {
			amounts[i] = workOf(&runs[i])
		}
		return max(1, typical(amounts, 1))
	}
	return test{runsHere: len(here), race: race, significance: significance, work: work(here) / work(there)}
}

// strength is how much a difference counts for.
type strength int

const (
	// noise is no difference.
	noise strength = iota
	// lead is worth more runs, but the sides are the same if there are none.
	lead
	// doubtful keeps the sides from being called the same.
	doubtful
	proven
)

func (t test) outcome(harms []*harm) Outcome {
	o := Outcome{race: t.race}
	alwaysMore := false
	for _, h := range harms {
		d, s := t.weigh(h)
		switch s {
		case lead:
			o.leads = append(o.leads, d)
		case doubtful, proven:
			o.add(d)
		}
		alwaysMore = alwaysMore || slices.Min(h.amounts[:t.runsHere]) > slices.Max(h.amounts[t.runsHere:])+h.slight
	}
	has := func(test func(Difference) bool) bool { return slices.ContainsFunc(o.Differences, test) }
	switch {
	case has(func(d Difference) bool { return d.Change == Worse }):
		o.Change = Worse
	case has(func(d Difference) bool { return d.More }):
	case has(func(d Difference) bool { return d.Change == Better }) && !alwaysMore:
		o.Change = Better
	default:
		o.Change = Same
	}
	return o
}

// add keeps one difference for each kind and direction: the first that is proven, or else the first.
func (o *Outcome) add(d Difference) {
	i := slices.IndexFunc(o.Differences, func(old Difference) bool { return old.harm.kind == d.harm.kind && old.More == d.More })
	if i < 0 {
		o.Differences = append(o.Differences, d)
	} else if o.Differences[i].Change == "" && d.Change != "" {
		o.Differences[i] = d
	}
}

// weigh says how far the sides differ in one harm.
func (t test) weigh(h *harm) (Difference, strength) {
	here, there := h.amounts[:t.runsHere], h.amounts[t.runsHere:]
	d := Difference{
		What: h.what, Here: countAbove(here, 0), There: countAbove(there, 0), RunsHere: len(here), RunsThere: len(there),
		Measure: h.measure, AmountHere: typical(here, cmp.Or(h.slight, 1)), AmountThere: typical(there, cmp.Or(h.slight, 1)), harm: h,
	}
	if d.AmountHere == d.AmountThere {
		return d, noise
	}
	ratio, work, change, otherInPart := (d.AmountHere+h.slight)/(d.AmountThere+h.slight), t.work, Worse, t.partThere
	if d.More = d.AmountHere > d.AmountThere; d.More {
		d.Dir, d.chance = h.dirs[0], chanceOfMore(here, there)
	} else {
		d.Dir, d.chance = h.dirs[1], chanceOfMore(there, here)
		ratio, work, change, otherInPart = 1/ratio, 1/work, Better, t.partHere
	}
	if h.measure == "" {
		d.AmountHere, d.AmountThere = 0, 0
	}
	// A faster side gives one bug more operations to spoil.
	if h.measure == Operations || h.measure == Keys {
		ratio /= max(1, work)
	}
	s := t.strength(d, ratio)
	// A side that was cut short may not have got as far as its damage. A new kind of finding counts even so.
	newKind := d.More && h.isPresence()
	if s == proven && otherInPart && !newKind {
		s = doubtful
	} else if s == proven {
		d.Change = change
	}
	return d, s
}

func (t test) strength(d Difference, ratio float64) strength {
	h := d.harm
	alike := func(amounts []float64) bool { return slices.Min(amounts) == slices.Max(amounts) }
	steady := !t.race && !h.ofRun && alike(h.amounts[:t.runsHere]) && alike(h.amounts[t.runsHere:])
	// A race may spoil a scenario in another way each time, so a signature takes more evidence,
	// unless every run of one side has it and no run of the other.
	allOrNone := d.Here == d.RunsHere && d.There == 0 || d.Here == 0 && d.There == d.RunsThere
	stark, limit := ratio >= starkRatio && h.signature == "", t.significance/lesserEvidence
	if stark || allOrNone && !h.ofRun {
		limit = t.significance
	} else if h.signature != "" {
		limit /= lesserEvidence
	}
	open := min(d.RunsHere, d.RunsThere) < usualRounds || d.chance <= hopeless
	switch {
	case steady && ratio >= steadyRatio:
		return proven
	case ratio < clearRatio:
		return noise
	case d.chance <= limit:
		return proven
	case stark && !h.ofRun && (open || math.IsInf(ratio, 1)), d.chance <= t.significance:
		return doubtful
	case open:
		return lead
	}
	return noise
}
