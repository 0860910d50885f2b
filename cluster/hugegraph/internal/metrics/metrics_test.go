package metrics

import (
	"math"
	"testing"
)

const page = "# HELP frames\n# TYPE frames histogram\r\nframes{name=\"count\",} 7\r\nframes{name=\"m1_rate\",} 0.5\n" +
	"frames_dropped 100\nversion v1.5\nfenced_seconds{graph=\"a\",why=\"x*y\"} 1.5\nfenced_seconds{graph=\"b\"} 0.25 1700000000\nratio NaN\n"

func TestRead(t *testing.T) {
	for text, want := range map[string]float64{
		`frames{name="count"}`: 7, "frames": 7.5, "fenced_seconds * 1000": 1750, `fenced_seconds{why="x*y"}`: 1.5, `fenced_seconds{graph="b"}*4`: 1,
		// These are missing, which is not 0.
		"frame": -1, `frames{name="p99"}`: -1, "version": -1, "ratio": -1,
	} {
		s, err := Parse(text)
		if got, found := s.Read(page); err != nil || found != (want >= 0) || found && got != want {
			t.Errorf("%s: got %v, %v, %v; want %v", text, got, found, err, want)
		}
	}
}

func TestParseRefusesWhatIsNoSelector(t *testing.T) {
	for _, text := range []string{"", "a-b", "a 1", "a{b}", `a{b=~"c"}`, "a *", "a * 0", "a * NaN", "rate(a[1m])", "# a", "a 1\nb", `{a="b"}`} {
		if _, err := Parse(text); err == nil {
			t.Errorf("%q was taken", text)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`frames{name="count"} * 2`, page)
	f.Fuzz(func(t *testing.T, text, page string) {
		if s, err := Parse(text); err == nil {
			if sum, _ := s.Read(page); math.IsNaN(sum) || math.IsInf(sum, 0) {
				t.Errorf("read %v", sum)
			}
		}
	})
}
