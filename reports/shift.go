package reports

import (
	"fmt"
	"math"
	"slices"

	"github.com/stalemate-dev/stalemate/reports/internal/interval"
)

const (
	// falseAlarm is the chance that sides which are alike show a difference anywhere in their table.
	falseAlarm = 0.01
	// leastChange is the smallest that counts. Figures that hardly vary, such as a size, would otherwise show any.
	leastChange = 0.03
)

// measurement is one measure's values on each side. Times and sizes vary in proportion,
// so they are compared by their logarithms, unless one is 0.
type measurement struct {
	measure
	// sides has nil for a side that gave no value.
	sides       [][]float64
	logarithmic bool
	// alpha is the part of falseAlarm that each pair of sides gets.
	alpha float64
}

func measureSides(sides []side) []measurement {
	counted := mapped(sides, side.counted)
	measures := measuresOf(slices.Concat(counted...))
	alpha := falseAlarm / float64(len(measures)*len(sides)*(len(sides)-1)/2)
	return mapped(measures, func(m measure) measurement {
		values := mapped(counted, m.values)
		return measurement{m, values, !m.share && slices.Min(slices.Concat(values...)) > 0, alpha}
	})
}

// sample takes p50 and the rate from the faster runs, since a busy machine only ever slows one.
// A tail may be bad in only a few runs, so for other figures the slow runs count like the fast.
func (m measurement) sample(side int) interval.Sample {
	values := m.sides[side]
	if m.logarithmic {
		values = mapped(values, math.Log)
	}
	switch m.topic {
	case topicP50:
		return interval.LowerHalf(values)
	case topicRate:
		return interval.UpperHalf(values)
	}
	return interval.NewSample(values)
}

// typical is the one figure that stands for a side's runs.
func (m measurement) typical(side int) float64 {
	values := m.sides[side]
	if m.logarithmic {
		// The bounds undo the rounding of a logarithm, so that equal runs give their own figure.
		return max(slices.Min(values), min(math.Exp(m.sample(side).Mean), slices.Max(values)))
	}
	return m.sample(side).Mean
}

// shift is how one side's figure stands against another's, on the measurement's scale.
type shift struct {
	estimate, margin float64
	// change is empty unless a difference is shown.
	change Change
}

// shift compares two sides. It is not ok unless both have values.
func (m measurement) shift(from, to int) (s shift, ok bool) {
	if m.sides[from] == nil || m.sides[to] == nil {
		return s, false
	}
	a, b := m.sample(from), m.sample(to)
	s = shift{estimate: b.Mean - a.Mean, margin: interval.Margin(a, b, m.alpha)}
	least := leastChange
	if !m.logarithmic {
		least *= max(a.Mean, b.Mean)
	}
	switch {
	case math.Abs(s.estimate) <= max(s.margin, least):
	case s.estimate > 0 == m.higherIsBetter:
		s.change = ChangeBetter
	default:
		s.change = ChangeWorse
	}
	return s, true
}

// winner returns the side that is shown to be better than every other, or -1.
func (m measurement) winner() int {
	best := 0
	for side, values := range m.sides {
		if values == nil {
			return -1
		}
		if m.typical(side) > m.typical(best) == m.higherIsBetter {
			best = side
		}
	}
	for side := range m.sides {
		if s, _ := m.shift(side, best); side != best && s.change != ChangeBetter {
			return -1
		}
	}
	return best
}

// words returns such as "+31% worse" and "+22% to +41%".
func (m measurement) words(s shift) (change, span string) {
	if math.IsInf(s.margin, 1) {
		return m.amount(s.estimate), "too few runs to tell"
	}
	if low, high := m.amount(s.estimate-s.margin), m.amount(s.estimate+s.margin); low != high {
		span = low + " to " + high
	}
	if s.change == "" {
		return "no difference shown", span
	}
	return m.amount(s.estimate) + " " + string(s.change), span
}

// amount writes a difference with its sign.
func (m measurement) amount(d float64) string {
	signed := func(v float64, unit string) string {
		if math.Abs(v) < 0.05 {
			return "0" + unit
		} else if math.Abs(v) < 9.95 {
			return fmt.Sprintf("%+.1f%s", v, unit)
		}
		return fmt.Sprintf("%+.0f%s", v, unit)
	}
	switch {
	case m.share:
		return signed(100*d, " points")
	case !m.logarithmic && d > 0:
		return "+" + m.format(d)
	case !m.logarithmic:
		return m.format(d)
	case d > math.Log(1e4):
		return "over 10,000×"
	case d > math.Log(10):
		return count(int(math.Round(math.Exp(d)))) + "×"
	}
	return signed(100*math.Expm1(d), "%")
}
