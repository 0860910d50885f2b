package scenario

import (
	"slices"
	"strings"

	"github.com/hashicorp/go-version"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

// Known is one entry under a scenario's "known:".
type Known struct {
	// Releases is a range such as ">= 7.0, < 11.10.0", or several joined by "||".
	Releases string   `yaml:"releases" json:"releases"`
	Finds    []string `yaml:"finds" json:"finds"`
	Link     string   `yaml:"link" json:"link,omitempty"`
	// Roles, if any, are those of the nodes that may show it.
	Roles []string `yaml:"roles" json:"roles,omitempty"`
	// Messages, if any, narrow wrong-outcome, crash, isolation-anomaly and broken-invariant to findings whose message has one of them.
	Messages []string `yaml:"messages" json:"messages,omitempty"`
	// Needs, if any, are those of the scenario's steps and settings that every way to the bug has. Only a search reads them.
	Needs []string `yaml:"needs" json:"needs,omitempty"`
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

// Covers reports whether a release has the bug.
func (k Known) Covers(release string) bool {
	v, err := version.NewVersion(release)
	return err == nil && slices.ContainsFunc(k.ranges, func(r version.Constraints) bool { return r.Check(v) })
}

// Matches reports whether a finding is this bug, on a release that has it.
func (k Known) Matches(f checker.Finding) bool {
	inMessage := func(part string) bool { return strings.Contains(strings.ToLower(f.Message), strings.ToLower(part)) }
	isRole := func(role string) bool { return strings.EqualFold(role, f.Role) || strings.EqualFold(role, f.Node) }
	narrowed := len(k.Messages) > 0 && slices.Contains([]string{"wrong-outcome", "crash", "isolation-anomaly", "broken-invariant"}, f.Kind)
	return slices.Contains(k.Finds, f.Kind) && (len(k.Roles) == 0 || slices.ContainsFunc(k.Roles, isRole)) &&
		(!narrowed || slices.ContainsFunc(k.Messages, inMessage))
}

// AnySometimes reports whether some entry's findings need not appear.
func AnySometimes(entries []Known) bool {
	return slices.ContainsFunc(entries, func(k Known) bool { return k.Sometimes })
}
