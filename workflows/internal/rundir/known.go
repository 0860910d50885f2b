package rundir

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// markKnown says which findings are known, on the release of the node that
// showed each. standIn is the release whose bugs a user's own build may have.
func markKnown(run *reports.Run, header history.Header, known []scenario.Known, standIn string) {
	releaseOf := func(name string) string {
		release := header.Release
		if i := slices.IndexFunc(header.Nodes, func(n history.Node) bool { return n.Name == name }); i >= 0 {
			release = header.Nodes[i].Release
		}
		if release == "" {
			return standIn
		}
		return release
	}
	for i := range run.Findings {
		f := &run.Findings[i]
		for _, k := range known {
			if k.Covers(releaseOf(f.Node)) && k.Matches(*f) {
				f.Known = true
				if k.Link != "" && !slices.Contains(run.Links, k.Link) {
					run.Links = append(run.Links, k.Link)
				}
			}
		}
	}
	for i, f := range run.Findings {
		if slices.ContainsFunc(run.Findings, func(earlier checker.Finding) bool { return earlier.Known && f.Repeats(earlier) }) {
			run.Findings[i].Known = true
		}
	}
	run.Known = len(run.Findings) > 0 && !slices.ContainsFunc(run.Findings, func(f checker.Finding) bool { return !f.Known })
}

// markMissing notes each bug that should have appeared and did not. That means
// either that it has been fixed or that the scenario has gone blind.
func markMissing(run *reports.Run, header history.Header, known []scenario.Known) {
	for _, k := range known {
		if k.Sometimes || !k.Covers(header.Release) ||
			slices.ContainsFunc(header.Nodes, func(n history.Node) bool { return !k.Covers(n.Release) }) {
			continue
		}
		for _, kind := range k.Finds {
			found := slices.ContainsFunc(run.Findings, func(f checker.Finding) bool { return f.Kind == kind && k.Matches(f) })
			if !found && !slices.Contains(run.Missing, kind) {
				run.Missing = append(run.Missing, kind)
				run.Reasons = append(run.Reasons, fmt.Sprintf("%s is known to appear every time on releases %s, and did not", kind, k.Releases))
			}
		}
	}
}

// FindingKind reads the kind of finding after --kind, which may be empty.
func FindingKind(kind string) (string, error) {
	if kind == "" {
		return "", nil
	}
	return spell.Find("finding", kind, checker.FindingKinds(), strings.Clone)
}
