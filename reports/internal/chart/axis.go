package chart

import "math"

// Axis maps values to a side of the chart.
type Axis struct {
	// Min and Max are fitted to the data when both are 0.
	Min, Max float64
	Log      bool
	Format   func(float64) string
	// Ticks, if nil, are picked at round numbers.
	Ticks []float64
}

// fit gives the axis a range, with round ends, that holds lo to hi.
func (a *Axis) fit(lo, hi float64) {
	switch {
	case a.Min != 0 || a.Max != 0:
	case lo > hi || hi <= 0:
		a.Log, a.Max, a.Ticks = false, 1, []float64{0}
	case a.Log:
		a.Min, a.Max = math.Pow(10, math.Floor(math.Log10(max(lo, 1)))), math.Pow(10, math.Ceil(math.Log10(max(hi, 1))))
		a.Max = max(a.Max, 10*a.Min)
	default:
		step := roundStep(hi / 4)
		a.Max = math.Ceil(hi*1.02/step) * step
	}
	if a.Max <= a.Min {
		a.Max = a.Min + max(1, math.Abs(a.Min)/1e9)
	}
}

// roundStep returns the least of 1, 2, 5, 10, 20... that is at least x.
func roundStep(x float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(x)))
	for _, factor := range []float64{1, 2, 5} {
		if unit*factor >= x {
			return unit * factor
		}
	}
	return unit * 10
}

func (a *Axis) ticks(most int) (ticks []float64) {
	if a.Ticks != nil {
		return a.Ticks
	}
	if a.Log {
		stride := math.Pow(10, math.Ceil(math.Log10(a.Max/a.Min)/float64(most)))
		for t := a.Min; t <= a.Max*1.001; t *= stride {
			ticks = append(ticks, t)
		}
		return ticks
	}
	step := roundStep((a.Max - a.Min) / float64(most))
	for i := range most + 1 {
		if t := (math.Ceil(a.Min/step) + float64(i)) * step; t <= a.Max+step/1e6 {
			ticks = append(ticks, t)
		}
	}
	return ticks
}

// Percent says how far along the axis v is, from 0 to 100.
func (a *Axis) Percent(v float64) float64 {
	v = max(a.Min, min(v, a.Max))
	part := (v - a.Min) / (a.Max - a.Min)
	if a.Log {
		part = math.Log(v/a.Min) / math.Log(a.Max/a.Min)
	}
	return math.Round(part*1e4) / 100
}
