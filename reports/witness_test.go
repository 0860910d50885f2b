package reports

import (
	"strings"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
)

func TestOneBadReadIsPrintedOnce(t *testing.T) {
	h, err := history.Read(strings.NewReader(`{"format":1,"started":"2020-01-02T03:04:05Z"}
{"node":"p","op":"batch","items":{"a":"1","b":"1","c":"1"},"call":1000,"return":1500,"outcome":"ok"}
{"node":"s","op":"scan","items":{"a":"1"},"call":2000,"return":2500,"outcome":"ok"}
{"node":"s","op":"get","key":"z","value":"9","call":3000,"return":3500,"outcome":"ok"}
`), "test")
	if err != nil {
		t.Fatal(err)
	}
	checks, err := checker.ParseChecks([]string{"staleness=0s", "atomic"})
	if err != nil {
		t.Fatal(err)
	}
	found := checker.Check(t.Context(), h, checker.Options{Checks: checks}).Findings
	var out strings.Builder
	Terminal{Out: &out}.findings(found)
	called := time.Date(2020, 1, 2, 3, 4, 5, 2000, time.UTC).Format("15:04:05.000000")
	for text, want := range map[string]int{
		"short scan on s: 2 of 3 keys missing\n": 1, "breaks the checks staleness and atomic\n": 1,
		called + "  s  scan": 1, "phantom read on s, key z\n": 1, "torn batch": 0,
	} {
		if strings.Count(out.String(), text) != want || len(found) != 3 {
			t.Errorf("%d findings; want %q %d times in\n%s", len(found), text, want, &out)
		}
	}
}
