package compare

import (
	"slices"

	"github.com/aclements/go-moremath/stats"
)

// chanceOfMore returns the probability that two sides which are alike would put at
// least as many of their high amounts on the side that has high. It is Fisher's exact
// test on the runs above a cut. The cut is chosen without regard to which side a run is
// from, so the test stays exact; if the amounts are 0 and 1, it lies between those.
func chanceOfMore(high, low []float64) float64 {
	pooled := slices.Concat(high, low)
	slices.Sort(pooled)
	// Of the cuts between two different amounts, the best leaves as many runs above it as high has.
	cut, off := pooled[len(pooled)-1], len(pooled)
	for i := 1; i < len(pooled); i++ {
		if distance := max(i-len(low), len(low)-i); pooled[i-1] < pooled[i] && distance < off {
			cut, off = pooled[i-1], distance
		}
	}
	above := stats.HypergeometicDist{N: len(pooled), K: countAbove(pooled, cut), Draws: len(high)}
	var chance float64
	for n := countAbove(high, cut); n <= min(above.K, above.Draws); n++ {
		chance += above.PMF(float64(n))
	}
	return chance
}

func countAbove(amounts []float64, cut float64) (n int) {
	for _, amount := range amounts {
		if amount > cut {
			n++
		}
	}
	return n
}
