package latency

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/stalemate-dev/stalemate/internal/testenv"
)

func TestPercentilesMatchExactOnes(t *testing.T) {
	var d Distribution // shared, so that Reset is tried too
	testenv.Property(t, func(t *rapid.T) {
		d.Reset()
		var all []int64
		for range rapid.IntRange(1, 40).Draw(t, "groups") {
			ns, n := rapid.Int64Range(0, 1e13).Draw(t, "ns"), rapid.IntRange(1, 400).Draw(t, "n")
			d.Add(ns, n)
			all = append(all, slices.Repeat([]int64{ns}, n)...)
		}
		slices.Sort(all)
		for _, perMille := range []int{1, 500, 900, 990, 999, 1000} {
			exact := all[(len(all)*perMille+999)/1000-1]
			if got := d.At(float64(perMille) / 10); got < exact || got > exact+exact/1000 {
				t.Fatalf("%d per mille of %d samples is %d, not %d", perMille, len(all), exact, got)
			}
		}
	})
}
