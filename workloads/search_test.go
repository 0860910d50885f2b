package workloads

import (
	"math"
	"testing"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// One hiccup of the machine, at any trial, must not change the answer.
func TestBisectFindsTheHighestRate(t *testing.T) {
	random := testenv.Random(t)
	for range 1000 {
		const first = 1000
		limit, hiccup, trials := first/10*math.Pow(5000, random.Float64()), random.IntN(20), 0
		found := bisect(first, func(rate float64) (held, more bool) {
			trials++
			return rate <= limit && trials != hiccup, true
		})
		if found > limit || found*searchPrecision < limit {
			t.Fatalf("found %v below a limit of %v, with a hiccup at trial %d", found, limit, hiccup)
		}
	}
}
