package cases

import (
	"fmt"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
)

// Case describes a failure for a report.
func (f Failure) Case() reports.Case {
	c := reports.Case{Steps: f.Draft.Text(), Length: len(f.Draft.Lines()), Finding: f.Finding}
	for _, s := range f.Draft.Settings() {
		c.Settings = append(c.Settings, s.String())
	}
	return c
}

// About says what a case shows, and how often.
func About(c reports.Case) string {
	return fmt.Sprintf("%s (%s).", strings.TrimSuffix(c.Finding.Message, "."), c.Odds())
}

// Standalone writes a failure's case as a scenario that runs as it is, and that
// passes once the bug is fixed: it knows no bug, and has only the checks that it breaks,
// since the others may have nothing to judge by then. A bound on staleness stays, as the audit heeds it.
func (f Failure) Standalone(about string, software cluster.Software, seed int64) string {
	d := f.Draft.On(software, seed).With(about, "about").With("", "name").With("", "known")
	for _, c := range f.Result.Checks {
		if !c.Always && (c.Verdict == checker.Inconclusive || c.Verdict == checker.Held && c.Name != "staleness") {
			d = d.With("", "checks", c.Name).With("", "checks", strings.ReplaceAll(c.Name, "-", "_"))
		}
	}
	return d.Tree().YAML()
}
