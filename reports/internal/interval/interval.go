// Package interval estimates how far apart two samples lie. It is Student's t on trimmed
// means (Yuen and Dixon), so that one disturbed run among many does not hide a difference.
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
// It needs at least one value, as do the two below.
func NewSample(values []float64) Sample {
	each := max(0, len(values)-2) / 5
	return trimmed(values, each, each)
}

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
// It is infinite if either is smaller than Least.
func Margin(a, b Sample, alpha float64) float64 {
	if min(a.kept, b.kept) < Least {
		return math.Inf(1)
	}
	freedom := a.kept + b.kept - 2
	t := stats.InvCDF(stats.TDist{V: freedom})(1 - alpha/2)
	return t * math.Sqrt((a.squares+b.squares)/freedom*(1/a.kept+1/b.kept))
}
