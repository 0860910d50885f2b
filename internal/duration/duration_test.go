package duration

import (
	"testing"
	"time"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "10s": 10 * time.Second, " 10 S ": 10 * time.Second, "1min": time.Minute, "2 mins": 2 * time.Minute,
		"1m 30 sec": 90 * time.Second, "1.5 Hours": 90 * time.Minute, "5 ms": 5 * time.Millisecond, "7 µs": 7 * time.Microsecond,
	} {
		if got, err := Parse(text); got != want || err != nil {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"", "10", "s", "1 0s", "-1s", "1 month", "1 m s", "1,5s", "1s 5", "9999999 hours"} {
		if got, err := Parse(text); err == nil {
			t.Errorf("%q was read as %s", text, got)
		}
	}
}

func FuzzParseAgreesWithTheStandardLibrary(f *testing.F) {
	f.Add("1h2m3.5s")
	f.Add("+.5µs")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Parse(text)
		if want, wantErr := time.ParseDuration(text); wantErr == nil && want >= 0 && (got != want || err != nil) {
			t.Errorf("%q: got %s, %v; want %s", text, got, err, want)
		}
	})
}
