package result

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/compare"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// damageWords is such as "100 keys against 1". It is empty for a difference that has no measure.
func damageWords(d compare.Difference) string {
	here, there := int(math.Round(d.AmountHere)), int(math.Round(d.AmountThere))
	switch d.Measure {
	case compare.Keys:
		return fmt.Sprintf("%s against %d", show.Plural(here, "key"), there)
	case compare.Members:
		return fmt.Sprintf("%s against %d", show.Plural(here, "appended value"), there)
	case compare.Operations:
		return fmt.Sprintf("%s against %d", show.Plural(here, "operation"), there)
	case compare.Nanoseconds:
		return show.Length(d.AmountHere) + " against " + show.Length(d.AmountThere)
	}
	return ""
}

// DescribeDifference gives a difference with its evidence.
func DescribeDifference(d compare.Difference) string {
	what := d.What
	if damage := damageWords(d); damage != "" {
		what += ": " + damage
	}
	return fmt.Sprintf("%s, in %d of %s here and %d of %d there", what, d.Here, show.Plural(d.RunsHere, "run"), d.There, d.RunsThere)
}

// Evidence is such as "3 of 3 runs against 0 of 3", for the first difference that makes the run's change.
func (r Run) Evidence() string {
	i := slices.IndexFunc(r.Differences, func(d compare.Difference) bool { return d.Change == r.Change })
	if i < 0 {
		return ""
	}
	d := r.Differences[i]
	return strings.TrimPrefix(fmt.Sprintf("%s, in %d of %s against %d of %d", damageWords(d), d.Here, show.Plural(d.RunsHere, "run"), d.There, d.RunsThere), ", ")
}

// ListDifferences names the differences that make a change.
func ListDifferences(differences []compare.Difference, change compare.Change) string {
	var names []string
	for _, d := range differences {
		switch {
		case d.Change != change:
		case d.Measure != "":
			names = append(names, d.What+" ("+damageWords(d)+")")
		case d.Here > 0 && d.There > 0:
			names = append(names, fmt.Sprintf("%s (%s against %d)", d.What, show.Plural(d.Here, "run"), d.There))
		case change == compare.Better:
			names = append(names, "no more "+d.What)
		default:
			names = append(names, d.What)
		}
	}
	return strings.Join(names, ", ")
}

// Doubt says in a sentence why a comparison has no change. It is empty if there is one.
func Doubt(o compare.Outcome) string {
	first := slices.IndexFunc(o.Differences, func(d compare.Difference) bool { return d.More })
	switch u := o.Unjudged; {
	case o.Change != "":
		return ""
	case u == nil && o.Differences[first].There == 0:
		return fmt.Sprintf("Only this side showed %s, which may be chance.", DescribeDifference(o.Differences[first]))
	case u == nil:
		return fmt.Sprintf("This side showed more %s, which may be chance.", DescribeDifference(o.Differences[first]))
	case !u.Other:
		return "The side under test could not be judged."
	case first >= 0:
		return fmt.Sprintf("This side showed more %s, but the other side was not judged in full%s", o.Differences[first].What, FirstOf(u.Reasons))
	case u.Reasons == nil:
		return "The other side was not run."
	default:
		return "The other side could not be judged" + cmp.Or(FirstOf(u.Reasons), ".")
	}
}
