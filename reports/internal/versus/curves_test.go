package versus

import "testing"

func TestQuantity(t *testing.T) {
	for text, want := range map[string]float64{"3": 3, "0.5": 0.5, "2ms": 2e6, "4KiB": 4096, "100/s": 100, "1/500ms": 2, "max": -1, "1/0s": -1} {
		if got, ok := quantity(text); ok != (want >= 0) || ok && got != want {
			t.Errorf("%s: got %v, %v", text, got, ok)
		}
	}
}
