package interval

import (
	"math"
	"testing"
)

func TestMargin(t *testing.T) {
	for name, c := range map[string]struct {
		a, b         []float64
		mean, margin float64
	}{
		// The tables give t as 2.776 with 4 degrees of freedom, and 2.306 with 8.
		"plain":      {[]float64{1, 2, 3}, []float64{5, 6, 7}, 2, 2.776 * math.Sqrt(2.0/3)},
		"an outlier": {[]float64{900, 2, 3, 4, 5, 6, 1}, []float64{1, 2, 3, 4, 5, 6, 7}, 4, 2.306 * math.Sqrt(36.0/8*2/5)},
		"no spread":  {[]float64{1, 1, 1}, []float64{2, 2, 2}, 1, 0},
		"too few":    {[]float64{1}, []float64{5, 6, 7}, 1, math.Inf(1)},
	} {
		a := NewSample(c.a)
		margin := Margin(a, NewSample(c.b), 0.05)
		if math.Abs(a.Mean-c.mean) > 1e-9 || margin != c.margin && !(math.Abs(margin-c.margin) < 0.002) {
			t.Errorf("%s: got %v and %v, want %v and %v", name, a.Mean, margin, c.mean, c.margin)
		}
	}
}
