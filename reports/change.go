package reports

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
)

// Change is how the side under test stands against the other side.
type Change string

// The changes. The empty one says that the sides were not, or could not be, compared.
const (
	ChangeWorse  Change = "worse"
	ChangeBetter Change = "better"
	ChangeSame   Change = "same"
)

// significance is the highest Chance at which a difference between races counts.
const significance = 0.01

// Difference is something that one side showed and the other never did.
type Difference struct {
	// Change is empty if the difference is not beyond chance.
	Change Change `json:"change,omitempty"`
	// What is a kind of finding on a role, or a scripted step that went wrong.
	What string `json:"what"`
	// Step says that it is a step.
	Step bool `json:"step,omitempty"`
	// Here and There count the runs that showed it, on the side under test and on the other.
	Here      int `json:"here"`
	There     int `json:"there"`
	RunsHere  int `json:"runs_here"`
	RunsThere int `json:"runs_there"`
	// Dir is the folder of the first run that showed it.
	Dir string `json:"dir,omitempty"`
}

func (d Difference) String() string {
	return fmt.Sprintf("%s, in %d of %s here and %d of %d there", d.What, d.Here, plural(d.RunsHere, "run"), d.There, d.RunsThere)
}

// Chance is the probability that two sides which are alike would put every run
// that shows the difference on this one side. It is Fisher's exact test.
func (d Difference) Chance() float64 {
	shown, runs, chance := d.Here, d.RunsHere, 1.0
	if shown == 0 {
		shown, runs = d.There, d.RunsThere
	}
	for i := range shown {
		chance *= float64(runs-i) / float64(d.RunsHere+d.RunsThere-i)
	}
	return chance
}

// Signs returns what the finding adds to a comparison of two sides: its kind on
// its role, and then each scripted step that showed it.
func Signs(f checker.Finding) []string {
	sign := f.Kind
	if role := cmp.Or(f.Role, f.Node); role != "" {
		sign += " on " + role
	}
	return append([]string{sign}, f.Steps...)
}

// Differences compares runs of one scenario on two sides. Unless the scenario is
// a race, a difference that every run shows needs no statistics.
func Differences(here, there []checker.Result, race bool) []Difference {
	var all []Difference
	places := map[string]int{}
	count := func(results []checker.Result, shown func(*Difference) *int) {
		for _, r := range results {
			seen := map[string]bool{}
			for _, f := range r.Findings {
				for i, sign := range Signs(f) {
					if _, listed := places[sign]; !listed {
						places[sign] = len(all)
						all = append(all, Difference{What: sign, Step: i > 0, RunsHere: len(here), RunsThere: len(there), Dir: r.Dir})
					}
					if !seen[sign] {
						seen[sign] = true
						*shown(&all[places[sign]])++
					}
				}
			}
		}
	}
	count(here, func(d *Difference) *int { return &d.Here })
	count(there, func(d *Difference) *int { return &d.There })
	all = slices.DeleteFunc(all, func(d Difference) bool { return d.Here > 0 && d.There > 0 })
	for i, d := range all {
		always := d.Here == len(here) || d.There == len(there)
		switch {
		case (race || !always) && d.Chance() > significance:
		case d.Here > 0:
			all[i].Change = ChangeWorse
		default:
			all[i].Change = ChangeBetter
		}
	}
	return all
}

// changeOf sums differences up. It is empty if something that only the side
// under test showed may be chance.
func changeOf(differences []Difference) Change {
	switch {
	case slices.ContainsFunc(differences, func(d Difference) bool { return d.Change == ChangeWorse }):
		return ChangeWorse
	case slices.ContainsFunc(differences, func(d Difference) bool { return d.Here > 0 }):
		return ""
	case slices.ContainsFunc(differences, func(d Difference) bool { return d.Change == ChangeBetter }):
		return ChangeBetter
	}
	return ChangeSame
}

// decided returns the results that have a verdict of held or violated.
func decided(runs []Run) (results []checker.Result) {
	for _, r := range runs {
		if r.Verdict == checker.Held || r.Verdict == checker.Violated {
			results = append(results, r.Result)
		}
	}
	return results
}

// compareSides says how some runs stand against the other side's. If that cannot
// be told, it gives a sentence on why.
func compareSides(here, there []Run) (change Change, differences []Difference, doubt string) {
	mine, theirs := decided(here), decided(there)
	switch {
	case len(mine) == 0:
		return "", nil, "The side under test could not be judged."
	case len(there) == 0:
		return "", nil, "The other side was not run."
	case len(theirs) == 0:
		return "", nil, "The other side could not be judged" + cmp.Or(firstReason(there[0]), ".")
	}
	differences = Differences(mine, theirs, here[0].Race)
	// A side that was cut short may not have reached the step, or its bug.
	cutShort := func(results []checker.Result) bool {
		return !slices.ContainsFunc(results, func(r checker.Result) bool { return len(r.Reasons) == 0 })
	}
	for i, d := range differences {
		if d.Step && d.Here > 0 && cutShort(theirs) {
			differences[i].Change = ""
			doubt = fmt.Sprintf("%s went wrong here, and the other side was not judged in full%s", d.What, firstReason(Run{Result: theirs[0]}))
		} else if d.There > 0 && cutShort(mine) {
			differences[i].Change = ""
		}
	}
	if change = changeOf(differences); change != "" {
		return change, differences, ""
	}
	first := differences[slices.IndexFunc(differences, func(d Difference) bool { return d.Here > 0 })]
	return "", differences, cmp.Or(doubt, fmt.Sprintf("Only this side showed %s, which may be chance.", first))
}

// brief leaves out the long parts of a result that a comparison of speed does not need.
func (r Run) brief() Run {
	r.Findings = mapped(r.Findings, func(f checker.Finding) checker.Finding { f.Witness = []checker.WitnessLine{}; return f })
	r.Staleness = mapped(r.Staleness, func(s checker.NodeStaleness) checker.NodeStaleness { s.Series = []checker.StalenessPoint{}; return s })
	r.FaultLatency = []checker.FaultLatency{}
	return r
}

// Compare judges a run by its difference from the other side, in place of the
// known bugs. repeats are the further runs of this side.
func (r *Run) Compare(repeats, others []Run) {
	var doubt string
	r.Change, r.Differences, doubt = compareSides(append([]Run{*r}, repeats...), others)
	if len(others) > 0 {
		r.Against = new(others[0])
	}
	if len(others) > 0 && r.loaded() {
		r.Repeats, r.Against.Repeats = mapped(repeats, Run.brief), mapped(others[1:], Run.brief)
	}
	if doubt != "" && r.Verdict != checker.Inconclusive {
		r.Reasons = append(r.Reasons, doubt)
	}
	switch {
	case r.Change == ChangeWorse:
		r.Exit = ExitViolated
	case r.Change == "" || len(r.Reasons) > 0:
		r.Change, r.Exit = "", ExitInconclusive
	default:
		r.Exit = ExitOK
	}
}
