package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// Bisection is what "stalemate bisect" found.
type Bisection struct {
	// Before and After are the releases on either side of the change, or empty
	// if none was found.
	Before string `json:"before"`
	After  string `json:"after"`
	// Change is "fixed" or "broken".
	Change string `json:"change,omitempty"`
	// Untested are releases between the two that gave no verdict.
	Untested []string `json:"untested"`
	Format   int      `json:"format"`
	Scenario string   `json:"scenario"`
	Tried    []Try    `json:"tried"`
	Warnings []string `json:"warnings"`
	Exit     int      `json:"exit"`
	// Stalemate is the version of stalemate that ran the releases.
	Stalemate string `json:"stalemate"`
}

// Try is one release's verdict: held, violated or skipped.
type Try struct {
	Release string          `json:"release"`
	Verdict checker.Verdict `json:"verdict"`
	// Detail is the finding, or the reason for the skip.
	Detail string `json:"detail,omitempty"`
	Dir    string `json:"dir,omitempty"`
}

// Summary describes the try in one line.
func (t Try) Summary() string {
	detail, _, _ := strings.Cut(t.Detail, "\n")
	return strings.TrimSuffix(fmt.Sprintf("%s: %s: %s", t.Release, t.Verdict, detail), ": ")
}

// Bisection writes the answer.
func (t Terminal) Bisection(b Bisection) {
	for _, warning := range b.Warnings {
		t.printf("warning: %s\n", warning)
	}
	decided := slices.DeleteFunc(slices.Clone(b.Tried), func(try Try) bool { return try.Verdict == Skipped })
	switch {
	case b.Change == "fixed":
		t.printf("%s: violated on %s, held on %s\n", b.Scenario, b.Before, b.After)
	case b.Change == "broken":
		t.printf("%s: held on %s, violated on %s\n", b.Scenario, b.Before, b.After)
	case len(decided) == 2 && decided[0].Verdict == decided[1].Verdict:
		t.printf("%s: no change found: %s on both %s and %s\n", b.Scenario, string(decided[0].Verdict), decided[0].Release, decided[1].Release)
	default:
		t.printf("%s: no answer, with a verdict on %s\n", b.Scenario, show.Plural(len(decided), "release"))
	}
	if len(b.Untested) > 0 {
		t.printf("  the change may be in one that gave no verdict: %s\n", strings.Join(b.Untested, ", "))
	}
}
