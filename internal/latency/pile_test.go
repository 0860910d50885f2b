package latency

import (
	"math/rand/v2"
	"testing"
)

func TestAPileGivesThePercentilesOfItsSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, length := range []int{1, 100, mostPiled / 2, 3 * mostPiled} {
		var pile Pile
		var got, want Distribution
		for range length {
			ns, n := random.Int64N(1<<random.IntN(40)), 1+random.IntN(2)
			pile.Add(ns, n)
			want.Add(ns, n)
		}
		pile.Each(got.Add)
		for _, percent := range []float64{1, 50, 99, 99.9, 100} {
			if got.At(percent) != want.At(percent) || got.Count() != want.Count() {
				t.Errorf("p%v of %d is %d of %d; want %d", percent, want.Count(), got.At(percent), got.Count(), want.At(percent))
			}
		}
	}
}
