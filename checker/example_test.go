package checker_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
)

// A replica returns an old value 3 s after it was overwritten. That breaks a
// bound of 1 s, and not one of 3 s.
func Example() {
	h, err := history.Read(strings.NewReader(`
{"node":"primary","op":"put","key":"k","value":"1","call":0,"return":1e9,"outcome":"ok"}
{"node":"primary","op":"put","key":"k","value":"2","call":2e9,"return":3e9,"outcome":"ok"}
{"node":"replica","op":"get","key":"k","value":"1","call":6e9,"return":7e9,"outcome":"ok"}
`), "example")
	if err != nil {
		log.Fatal(err)
	}
	for _, check := range []string{"staleness=1s", "staleness=3s"} {
		checks, err := checker.ParseChecks([]string{check})
		if err != nil {
			log.Fatal(err)
		}
		result := checker.Check(context.Background(), h, checker.Options{Checks: checks})
		fmt.Println(check, result.Verdict)
		for _, finding := range result.Findings {
			fmt.Println(finding.Kind+":", finding.Message)
		}
	}
	// Output:
	// staleness=1s violated
	// stale-read: replica read k as 1, 3s after it was known to be 2; the bound is 1s
	// staleness=3s held
}
