package workflows

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
)

// Known is one entry under a scenario's "known:".
type Known struct {
	// Releases is a range such as ">= 7.0, < 11.10.0", or several joined by "||".
	Releases string   `yaml:"releases" json:"releases"`
	Finds    []string `yaml:"finds" json:"finds"`
	Link     string   `yaml:"link" json:"link,omitempty"`
	// Roles, if any, are those of the nodes that may show it.
	Roles []string `yaml:"roles" json:"roles,omitempty"`
	// Messages, if any, narrow wrong-outcome and crash to findings whose message has one of them.
	Messages []string `yaml:"messages" json:"messages,omitempty"`
	// Sometimes says that a run may also pass.
	Sometimes bool `yaml:"sometimes" json:"sometimes,omitempty"`

	ranges []version.Constraints
}

func parseKnown(nodes []*tree.Node) ([]Known, error) {
	entries := make([]Known, len(nodes))
	for i, n := range nodes {
		k := &entries[i]
		if err := (tree.Decoder{}).Decode(n, k); err != nil {
			return nil, err
		}
		if k.Releases == "" || len(k.Finds) == 0 {
			return nil, n.Errorf(`a known bug needs "releases:" and "finds:"`)
		}
		for text := range strings.SplitSeq(k.Releases, "||") {
			r, err := version.NewConstraint(text)
			if err != nil {
				return nil, n.Get("releases").Errorf(`releases is %.80q; write a range such as ">= 7.0, < 11.10.0"`, k.Releases)
			}
			k.ranges = append(k.ranges, r)
		}
		for j, kind := range k.Finds {
			at, err := spell.Match("finding", kind, checker.FindingKinds())
			if err != nil {
				return nil, n.Get("finds").Wrap(err)
			}
			k.Finds[j] = checker.FindingKinds()[at]
		}
	}
	return entries, nil
}

func (k Known) covers(release string) bool {
	v, err := version.NewVersion(release)
	return err == nil && slices.ContainsFunc(k.ranges, func(r version.Constraints) bool { return r.Check(v) })
}

// matches reports whether a finding is this bug, on a release that has it.
func (k Known) matches(f checker.Finding) bool {
	inMessage := func(part string) bool { return strings.Contains(strings.ToLower(f.Message), strings.ToLower(part)) }
	isRole := func(role string) bool { return strings.EqualFold(role, f.Role) || strings.EqualFold(role, f.Node) }
	narrowed := len(k.Messages) > 0 && (f.Kind == "wrong-outcome" || f.Kind == "crash")
	return slices.Contains(k.Finds, f.Kind) && (len(k.Roles) == 0 || slices.ContainsFunc(k.Roles, isRole)) &&
		(!narrowed || slices.ContainsFunc(k.Messages, inMessage))
}

// markKnown says which findings are known, on the release of the node that
// showed each. standIn is the release whose bugs a user's own build may have.
func markKnown(run *reports.Run, header history.Header, known []Known, standIn string) {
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
			if k.covers(releaseOf(f.Node)) && k.matches(*f) {
				f.Known = true
				if k.Link != "" && !slices.Contains(run.Links, k.Link) {
					run.Links = append(run.Links, k.Link)
				}
			}
		}
	}
	run.Known = len(run.Findings) > 0 && !slices.ContainsFunc(run.Findings, func(f checker.Finding) bool { return !f.Known })
}

// markMissing notes each bug that should have appeared and did not. That means
// either that it has been fixed or that the scenario has gone blind.
func markMissing(run *reports.Run, header history.Header, known []Known) {
	for _, k := range known {
		if k.Sometimes || !k.covers(header.Release) ||
			slices.ContainsFunc(header.Nodes, func(n history.Node) bool { return !k.covers(n.Release) }) {
			continue
		}
		for _, kind := range k.Finds {
			found := slices.ContainsFunc(run.Findings, func(f checker.Finding) bool { return f.Kind == kind && k.matches(f) })
			if !found && !slices.Contains(run.Missing, kind) {
				run.Missing = append(run.Missing, kind)
				run.Reasons = append(run.Reasons, fmt.Sprintf("%s is known to appear every time on releases %s, and did not", kind, k.Releases))
			}
		}
	}
}
