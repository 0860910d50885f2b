// Package interval estimates how far apart two samples lie. It is Yuen's test: Welch's t
// on trimmed means, so that one disturbed run among many does not hide a difference.
package interval

import (
	"math"
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// Least is the size of the smallest sample that has an interval.
const Least = 3

// Sample sums some values up.
type Sample struct {
	// Mean is of the values that were kept.
	Mean float64
	// kept counts the values in Mean. squares is the spread of all, once those that
	// were left out are moved to the nearest that was kept.
	kept, squares float64
}

// NewSample leaves out the highest and the lowest of 7 values, two of each of 12, and so on.
// It needs at least one value, as do those below.
func NewSample(values []float64) Sample {
	each := max(0, len(values)-2) / 5
	return trimmed(values, each, each)
}

// Differences is NewSample for the differences within pairs, which are seldom far out. It leaves
// out the highest and the lowest of 10, two of each of 20, and so on.
func Differences(values []float64) Sample { return trimmed(values, len(values)/10, len(values)/10) }

// Zero is what Differences are compared with. It has no error.
var Zero = Sample{kept: Least}

// LowerHalf leaves out the higher half of the values, but keeps at least Least. It is for a
// figure that noise can only raise.
func LowerHalf(values []float64) Sample { return trimmed(values, 0, spareHalf(values)) }

// UpperHalf is LowerHalf for a figure that noise can only lower.
func UpperHalf(values []float64) Sample { return trimmed(values, spareHalf(values), 0) }

func spareHalf(values []float64) int { return max(0, min(len(values)/2, len(values)-Least)) }

func trimmed(values []float64, lowest, highest int) Sample {
	sorted := slices.Sorted(slices.Values(values))
	kept := slices.Clone(sorted[lowest : len(sorted)-highest])
	for i, v := range sorted {
		sorted[i] = max(kept[0], min(v, kept[len(kept)-1]))
	}
	return Sample{Mean: stats.Mean(kept), kept: float64(len(kept)), squares: stats.Variance(sorted) * float64(len(sorted)-1)}
}

// Margin returns how far the difference of two samples' means may be off, but for a chance of alpha.
// It is infinite if either is smaller than Least. Each sample has its own variance, since a side
// that stalls is also the one that scatters, and a pooled variance would then be too sure of itself.
func Margin(a, b Sample, alpha float64) float64 {
	if min(a.kept, b.kept) < Least {
		return math.Inf(1)
	}
	errorA, errorB := a.variance()/a.kept, b.variance()/b.kept
	if errorA+errorB == 0 {
		return 0
	}
	freedom := (errorA + errorB) * (errorA + errorB) / (errorA*errorA/(a.kept-1) + errorB*errorB/(b.kept-1))
	return quantile(freedom, alpha) * math.Sqrt(errorA+errorB)
}

// Growth returns by what factor both samples would have to grow for their Margin to shrink to
// most, if they went on scattering as they do. It gives up at a thousand.
func Growth(a, b Sample, alpha, most float64) float64 {
	grown := func(s Sample, factor float64) Sample {
		return Sample{kept: s.kept * factor, squares: s.variance() * (s.kept*factor - 1)}
	}
	factor := 1.0
	for factor < 1000 && Margin(grown(a, factor), grown(b, factor), alpha) > most {
		factor *= 1.25
	}
	return factor
}

// Reach returns how far one more value may lie from the mean of some values, but for a chance
// of alpha. It is infinite if there are fewer than Least.
func Reach(values []float64, alpha float64) float64 {
	n := float64(len(values))
	if n < Least {
		return math.Inf(1)
	}
	return quantile(n-1, alpha) * math.Sqrt(stats.Variance(values)*(1+1/n))
}

func (s Sample) variance() float64 { return s.squares / (s.kept - 1) }

func quantile(freedom, alpha float64) float64 {
	return stats.InvCDF(stats.TDist{V: freedom})(1 - alpha/2)
}
