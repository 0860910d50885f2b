package interval

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestMargin(t *testing.T) {
	for name, c := range map[string]struct {
		a, b         []float64
		mean, margin float64
	}{
		// The tables give t as 4.303 with 2 degrees of freedom, 2.776 with 4, and 2.306 with 8.
		"plain":             {[]float64{1, 2, 3}, []float64{5, 6, 7}, 2, 2.776 * math.Sqrt(2.0/3)},
		"an outlier":        {[]float64{900, 2, 3, 4, 5, 6, 1}, []float64{1, 2, 3, 4, 5, 6, 7}, 4, 2.306 * math.Sqrt(36.0/8*2/5)},
		"one side scatters": {[]float64{1, 2, 3}, []float64{5, 5, 5, 5, 5, 5}, 2, 4.303 * math.Sqrt(1.0/3)},
		"no spread":         {[]float64{1, 1, 1}, []float64{2, 2, 2}, 1, 0},
		"too few":           {[]float64{1}, []float64{5, 6, 7}, 1, math.Inf(1)},
	} {
		a := NewSample(c.a)
		margin := Margin(a, NewSample(c.b), 0.05)
		if math.Abs(a.Mean-c.mean) > 1e-9 || margin != c.margin && !(math.Abs(margin-c.margin) < 0.002) {
			t.Errorf("%s: got %v and %v, want %v and %v", name, a.Mean, margin, c.mean, c.margin)
		}
	}
}

// With pooled variances, these margins would be exceeded about half of the time.
func TestMarginHoldsIfTheSmallerSampleScattersMore(t *testing.T) {
	const tries = 2000
	random, misses := rand.New(rand.NewPCG(1, 1)), 0
	draw := func(n int, spread float64) Sample {
		values := make([]float64, n)
		for i := range values {
			values[i] = spread * random.NormFloat64()
		}
		return NewSample(values)
	}
	for range tries {
		a, b := draw(5, 10), draw(30, 1)
		if math.Abs(a.Mean-b.Mean) > Margin(a, b, 0.05) {
			misses++
		}
	}
	if misses < tries*3/100 || misses > tries*7/100 {
		t.Errorf("a margin of 5%% was exceeded in %d of %d tries", misses, tries)
	}
}
