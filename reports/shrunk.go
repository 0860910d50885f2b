package reports

import (
	"cmp"
	"io"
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

// BugReport returns the case as one.
func (s Shrunk) BugReport() BugReport {
	r := BugReport{
		Format: s.Format, System: s.System, Runtime: s.Runtime, Stalemate: s.Stalemate,
		Case: s.Case, Scenario: s.Scenario, FromOperations: s.FromOperations,
	}
	if r.Upstream.Affected == nil {
		r.Upstream.Affected = []string{cmp.Or(s.Release, s.Build)}
	}
	return r
}

// WriteMarkdown writes the case as the body of a bug report.
func (s Shrunk) WriteMarkdown(w io.Writer) error { return s.BugReport().WriteMarkdown(w) }
