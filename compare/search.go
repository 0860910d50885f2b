package compare

import (
	"slices"
	"time"

	"github.com/aclements/go-moremath/stats"

	"github.com/stalemate-dev/stalemate/checker"
)

// A search meets thousands of races, so it takes more evidence than a single run to call
// a failure worse. It stops at once at sureChance, and accepts likelyChance once it has
// spent compareFor.
const (
	sureChance   = 1e-4
	likelyChance = 1e-3
	maxRounds    = 200
	compareFor   = 10 * time.Second
	// A failure that does come again, but seldom, gets longer to show on the other side.
	compareRareFor = 40 * time.Second
	maxRareRounds  = 1000
)

// Suspect is a finding that a search met on the side under test. It is compared by the test
// of Findings, but alone, so that a new bug is not mixed up with an old one in the same case.
type Suspect struct {
	Finding checker.Finding
	// Race says that two runs of the case may show different things.
	Race bool
}

// harms returns those that bear on the suspect.
func (s Suspect) harms(here, there []checker.Result) []*harm {
	own := subjectOf(s.Finding)
	harms := slices.DeleteFunc(harmsOf(here, there), func(h *harm) bool {
		return h.kind != own.kind || h.signature != own.signature && !h.isPresence()
	})
	if s.Race {
		return harms
	}
	// A patch may mend one read of a case and break another. The amounts are then equal, and only the steps tell.
	wrongHere, wrongThere := wrongSteps(here), wrongSteps(there)
	steps := slices.DeleteFunc(slices.Clone(s.Finding.Steps), func(step string) bool { return wrongThere[step] != nil })
	if len(steps) == 0 {
		return harms
	}
	step := slices.MaxFunc(steps, func(a, b string) int { return len(wrongHere[a]) - len(wrongHere[b]) })
	h := &harm{subject: subject{own.kind, step}, what: own.kind + " at " + step, amounts: make([]float64, len(here)+len(there))}
	for _, run := range wrongHere[step] {
		h.amounts[run] = 1
	}
	return append(harms, h)
}

// wrongSteps returns, for each step that some finding blames, the runs in which one does.
func wrongSteps(runs []checker.Result) map[string][]int {
	all := map[string][]int{}
	for i, r := range runs {
		for _, f := range r.Findings {
			for _, step := range f.Steps {
				all[step] = append(all[step], i)
			}
		}
	}
	return all
}

// ShownBy reports whether a run has the suspect. In a race, its kind on its role is enough.
func (s Suspect) ShownBy(r checker.Result) bool {
	own := subjectOf(s.Finding)
	return slices.ContainsFunc(r.Findings, func(f checker.Finding) bool { return subjectOf(f) == own || s.Race && subjectOf(f).kind == own.kind })
}

// MayBeWorse reports whether one run of each side leaves a reason to run both sides again.
func (s Suspect) MayBeWorse(here, there checker.Result) bool {
	mine, theirs := []checker.Result{here}, []checker.Result{there}
	change := newTest(mine, theirs, s.Race, sureChance).outcome(s.harms(mine, theirs)).Change
	return change == Worse || change == ""
}

// SideComparison is what further runs of a suspect's case showed.
type SideComparison struct {
	// Change is Worse, Same, or empty if neither was shown.
	Change Change
	// Shown counts the runs, of Runs on the side under test, that had the finding.
	Shown, Runs int
	// ShownThere says that the other side had it too, though perhaps less of it.
	ShownThere bool
	// Settled says that the sides need not run again.
	Settled bool
}

// CompareSides compares further runs of the suspect's case. They must not include the run in
// which it was found, since that one was picked for having failed.
func (s Suspect) CompareSides(here, there []checker.Result, e Effort) SideComparison {
	w := SideComparison{Runs: len(here), ShownThere: slices.ContainsFunc(there, s.ShownBy), Settled: e.Rounds >= maxRareRounds}
	for _, r := range here {
		if s.ShownBy(r) {
			w.Shown++
		}
	}
	if len(here) == 0 || len(there) == 0 {
		return w
	}
	late, significance := e.Spent > compareFor || e.Rounds >= maxRounds, sureChance
	if late {
		significance = likelyChance
	}
	harms := s.harms(here, there)
	o := newTest(here, there, s.Race, significance).outcome(harms)
	enough := min(len(here), len(there)) >= LeastRounds
	// While there is time, even a plain script must put its difference beyond chance.
	sure := late || slices.ContainsFunc(o.Differences, func(d Difference) bool { return d.Change == Worse && d.chance <= sureChance })
	// The sides are not the same merely because the failure has not come again.
	seenAgain := w.Shown == w.Runs || w.ShownThere
	mayGrow := !late && slices.ContainsFunc(o.leads, func(d Difference) bool { return d.More })
	switch {
	case o.Change == Worse && enough && sure:
		w.Change, w.Settled = Worse, true
	case o.Change == Worse:
	case o.Change != "" && seenAgain && !mayGrow:
		w.Change, w.Settled = Same, true
	case enough && (w.Shown == 0 && late || 2*w.Shown < w.Runs && e.Spent > compareRareFor):
		w.Settled = true
	}
	return w
}

// RareFailure sums up, over a whole search, the failures of one sort that came too seldom for
// CompareSides to decide. Two equal sides have such races, and each falls on either side by chance.
type RareFailure struct {
	// Here and There count the runs that had one, on the side under test and on the other.
	Here, There int
	// ShownThere says that the other side had a failure of that sort in some case, rare or not.
	ShownThere bool
}

// WithinChance reports whether the sides may be called the same.
func (r RareFailure) WithinChance() bool {
	atMostThere := stats.BinomialDist{N: r.Here + r.There, P: 0.5}.CDF(float64(r.There))
	return r.ShownThere && atMostThere > likelyChance
}
