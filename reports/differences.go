package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/compare"
)

// This file puts into words the damage of a run, and what package compare found.

// damage writes a line on how much went wrong, if anything did.
func (t Terminal) damage(d *checker.Damage) {
	var parts []string
	if d != nil && d.Keys > 0 {
		parts = append(parts, plural(d.Keys, "key")+" lost or read wrongly")
	}
	if d != nil && d.Failed > 0 {
		parts = append(parts, plural(d.Failed, "operation")+" failed")
	}
	if d != nil && d.UnavailableNS > 0 {
		parts = append(parts, span(d.UnavailableNS)+" unavailable")
	}
	if parts != nil {
		t.printf("  damage\t%s\n", strings.Join(parts, ", "))
	}
}

// damageWords is such as "100 keys against 1". It is empty for a difference that has no measure.
func damageWords(d compare.Difference) string {
	here, there := int(math.Round(d.AmountHere)), int(math.Round(d.AmountThere))
	switch d.Measure {
	case compare.Keys:
		return fmt.Sprintf("%s against %d", plural(here, "key"), there)
	case compare.Members:
		return fmt.Sprintf("%s against %d", plural(here, "appended value"), there)
	case compare.Operations:
		return fmt.Sprintf("%s against %d", plural(here, "operation"), there)
	case compare.Nanoseconds:
		return length(d.AmountHere) + " against " + length(d.AmountThere)
	}
	return ""
}

// describeDifference gives a difference with its evidence.
func describeDifference(d compare.Difference) string {
	what := d.What
	if damage := damageWords(d); damage != "" {
		what += ": " + damage
	}
	return fmt.Sprintf("%s, in %d of %s here and %d of %d there", what, d.Here, plural(d.RunsHere, "run"), d.There, d.RunsThere)
}

// evidence is such as "3 of 3 runs against 0 of 3", for the first difference that makes the run's change.
func (r Run) evidence() string {
	i := slices.IndexFunc(r.Differences, func(d compare.Difference) bool { return d.Change == r.Change })
	if i < 0 {
		return ""
	}
	d := r.Differences[i]
	return strings.TrimPrefix(fmt.Sprintf("%s, in %d of %s against %d of %d", damageWords(d), d.Here, plural(d.RunsHere, "run"), d.There, d.RunsThere), ", ")
}

// listDifferences names the differences that make a change.
func listDifferences(differences []compare.Difference, change compare.Change) string {
	var names []string
	for _, d := range differences {
		switch {
		case d.Change != change:
		case d.Measure != "":
			names = append(names, d.What+" ("+damageWords(d)+")")
		case d.Here > 0 && d.There > 0:
			names = append(names, fmt.Sprintf("%s (%s against %d)", d.What, plural(d.Here, "run"), d.There))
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
		return fmt.Sprintf("Only this side showed %s, which may be chance.", describeDifference(o.Differences[first]))
	case u == nil:
		return fmt.Sprintf("This side showed more %s, which may be chance.", describeDifference(o.Differences[first]))
	case !u.Other:
		return "The side under test could not be judged."
	case first >= 0:
		return fmt.Sprintf("This side showed more %s, but the other side was not judged in full%s", o.Differences[first].What, firstOf(u.Reasons))
	case u.Reasons == nil:
		return "The other side was not run."
	default:
		return "The other side could not be judged" + cmp.Or(firstOf(u.Reasons), ".")
	}
}

func formatOf(unit compare.Unit) func(float64) string {
	switch unit {
	case compare.Bytes:
		return size
	case compare.PerSecond:
		return rate
	case compare.Share:
		return share
	case compare.Ratio:
		return func(v float64) string { return fmt.Sprintf("%.2f", v) }
	}
	return length
}

// shiftWords returns such as "+31% worse" and "+22% to +41%". It gives no interval that is too wide to be of use.
func shiftWords(row compare.Row, s compare.Shift) (change, span string) {
	change = signedAmount(row, s.Estimate) + " " + string(s.Change)
	switch {
	case s.Vague && s.Change == "":
		return undecided, ""
	case s.Vague:
		return change, "at least " + signedAmount(row, s.Estimate-math.Copysign(s.Margin, s.Estimate))
	case s.Change == "":
		change = "no difference shown"
	}
	if low, high := signedAmount(row, s.Estimate-s.Margin), signedAmount(row, s.Estimate+s.Margin); low != high {
		span = low + " to " + high
	}
	return change, span
}

// undecided marks a figure whose runs are too few or too scattered. A table says once what that would take.
const undecided = "?"

// signedAmount writes a difference on a row's scale.
func signedAmount(row compare.Row, d float64) string {
	signed := func(v float64, unit string) string {
		if math.Abs(v) < 0.05 {
			return "0" + unit
		} else if math.Abs(v) < 9.95 {
			return fmt.Sprintf("%+.1f%s", v, unit)
		}
		return fmt.Sprintf("%+.0f%s", v, unit)
	}
	switch {
	case row.Unit == compare.Share:
		return signed(100*d, " points")
	case !row.Logarithmic && d > 0:
		return "+" + formatOf(row.Unit)(d)
	case !row.Logarithmic:
		return formatOf(row.Unit)(d)
	case d > math.Log(1e4):
		return "over 10,000×"
	case d > math.Log(10):
		return count(int(math.Round(math.Exp(d)))) + "×"
	}
	return signed(100*math.Expm1(d), "%")
}
