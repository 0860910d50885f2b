package show

import (
	"fmt"
	"math"

	"github.com/stalemate-dev/stalemate/compare"
)

// FormatOf returns what writes the figures of a unit.
func FormatOf(unit compare.Unit) func(float64) string {
	switch unit {
	case compare.Bytes:
		return Size
	case compare.PerSecond:
		return Rate
	case compare.Share:
		return Share
	case compare.Ratio:
		return func(v float64) string { return fmt.Sprintf("%.2f", v) }
	}
	return Length
}

// ShiftWords returns such as "+31% worse" and "+22% to +41%". It gives no interval that is too wide to be of use.
func ShiftWords(row compare.Row, s compare.Shift) (change, span string) {
	change = SignedAmount(row, s.Estimate) + " " + string(s.Change)
	switch {
	case s.Vague && s.Change == "":
		return Undecided, ""
	case s.Vague:
		return change, "at least " + SignedAmount(row, s.Estimate-math.Copysign(s.Margin, s.Estimate))
	case s.Change == "":
		change = "no difference shown"
	}
	if low, high := SignedAmount(row, s.Estimate-s.Margin), SignedAmount(row, s.Estimate+s.Margin); low != high {
		span = low + " to " + high
	}
	return change, span
}

// Undecided marks a figure whose runs are too few or too scattered. A table says once what that would take.
const Undecided = "?"

// SignedAmount writes a difference on a row's scale.
func SignedAmount(row compare.Row, d float64) string {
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
		return "+" + FormatOf(row.Unit)(d)
	case !row.Logarithmic:
		return FormatOf(row.Unit)(d)
	case d > math.Log(1e4):
		return "over 10,000×"
	case d > math.Log(10):
		return Count(int(math.Round(math.Exp(d)))) + "×"
	}
	return signed(100*math.Expm1(d), "%")
}
