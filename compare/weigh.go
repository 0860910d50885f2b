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
	// A faster side gives one bug more operations to spoil, so it is allowed more damage. That
	// stops at mostWork times, since a build may be fast just because it keeps nothing.
	mostWork = 3
)

// test is the one test of findings, on some runs of two sides.
type test struct {
	runsHere int
	race     bool
	// significance is the highest chance at which a stark difference counts.
	significance float64
	// work is how many times more operations the side under test served.
	work float64
	// partHere and partThere say that a side was judged only in part.
	partHere, partThere bool
}

func newTest(here, there []checker.Result, race bool, significance float64) test {
	served := func(runs []checker.Result) float64 {
		amounts := make([]float64, len(runs))
		for i := range runs {
			for _, l := range runs[i].Latency {
				amounts[i] += float64(l.OK)
			}
		}
		return max(1, typical(amounts, 1))
	}
	t := test{runsHere: len(here), race: race, significance: significance, work: 1}
	if race {
		t.work = max(1.0/mostWork, min(served(here)/served(there), mostWork))
	}
	return t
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
	// mayBeMore says that some harm is higher here, though too little to be a difference.
	mayBeMore := false
	for _, h := range harms {
		d, s := t.weigh(h)
		switch s {
		case lead:
			o.leads, mayBeMore = append(o.leads, d), mayBeMore || d.More
		case doubtful, proven:
			o.add(d)
		}
		mayBeMore = mayBeMore || slices.Min(h.amounts[:t.runsHere]) > slices.Max(h.amounts[t.runsHere:])+h.slight
	}
	has := func(test func(Difference) bool) bool { return slices.ContainsFunc(o.Differences, test) }
	switch {
	case has(func(d Difference) bool { return d.Change == Worse }):
		o.Change = Worse
	case has(func(d Difference) bool { return d.More }):
	case has(func(d Difference) bool { return d.Change == Better }) && !mayBeMore:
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
	if h.measure != "" && h.measure != Nanoseconds {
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
	case stark && !h.ofRun && (open || math.IsInf(ratio, 1)), d.chance <= min(t.significance, limit*lesserEvidence):
		return doubtful
	case open:
		return lead
	}
	return noise
}
