package reports

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/internal/textfile"
)

// Shrunk is what "stalemate shrink" made of a run.
type Shrunk struct {
	Format  int    `json:"format"`
	System  string `json:"system"`
	Release string `json:"release"`
	Build   string `json:"build,omitempty"`
	Runtime string `json:"runtime"`
	// Stalemate is the version of stalemate that shrank it.
	Stalemate string `json:"stalemate"`
	// Case is zero if the finding did not come back; Reasons then says so.
	Case
	// Scenario is the text of Case.File.
	Scenario string `json:"scenario"`
	// FromOperations is the length of the history that it began with.
	FromOperations int      `json:"from_operations"`
	Runs           int      `json:"runs"`
	DurationNS     int64    `json:"duration_ns"`
	Reasons        []string `json:"reasons"`
	Exit           int      `json:"exit"`
}

// WriteMarkdown writes the case as the body of a bug report.
func (s Shrunk) WriteMarkdown(w io.Writer) error {
	var out, witness strings.Builder
	Terminal{Out: &witness}.finding(s.Finding)
	fmt.Fprintf(&out, "## %s: %s\n\n", escapeMarkdown(s.System+" "+cmp.Or(s.Release, "(own build)")), escapeMarkdown(title(s.Finding)))
	fmt.Fprintf(&out, "%s.\n\n", escapeMarkdown(strings.TrimSuffix(s.Finding.Message, ".")))
	fmt.Fprintf(&out, "### Steps\n\n%s\n", fenced("yaml", s.Scenario))
	fmt.Fprintf(&out, "### What clients saw\n\n%s\n", fenced("", witness.String()))
	fmt.Fprintf(&out, "Shrunk from %s to %s, and %s in the %s runtime. To run it, save the steps as `bug.yaml`: `%s run bug.yaml`.\n",
		plural(s.FromOperations, "operation"), plural(s.Length, "step"), s.Odds(), s.Runtime, buildinfo.Program)
	if s.Unfinished {
		out.WriteString("\nShrinking was cut short, so fewer steps may do.\n")
	}
	fmt.Fprintf(&out, "\nMade by %s.\n", escapeMarkdown(madeBy(Run{Stalemate: s.Stalemate})))
	_, err := io.WriteString(w, out.String())
	return err
}

// fenced puts text in a code block that nothing in the text can end.
func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	return fence + language + "\n" + textfile.Printable(strings.TrimRight(text, "\n")) + "\n" + fence + "\n"
}
