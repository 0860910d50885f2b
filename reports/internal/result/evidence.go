package result

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/collect"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// This file words what a verdict rests on: how much was read back, and what was excused.

// NothingReadBack is said of a run that left the audit out.
const NothingReadBack = "nothing was read back"

// AuditLine says how much the audit read, or is empty if there was none.
func (r Run) AuditLine() string {
	if r.Audit == nil {
		return ""
	}
	text := fmt.Sprintf("read back %d of %s", r.Audit.Read, show.Plural(r.Audit.Keys, "key"))
	if r.Audit.Sampled {
		text += ": the newest, and a sample"
	}
	return text
}

// ExcusesLine counts the operations that each rule excused.
func (r Run) ExcusesLine() string {
	var rules []string
	operations := map[string]int{}
	for _, e := range r.Excuses {
		rules = collect.AppendNew(rules, e.Rule)
		operations[e.Rule] += e.Operations
	}
	for i, rule := range rules {
		rules[i] = fmt.Sprintf("%s (%s)", show.Plural(operations[rule], "operation"), rule)
	}
	return strings.Join(rules, ", ")
}

// HasStaleness is false where keys are missing or lost, since the figure is then only their age.
func (r Run) HasStaleness() bool {
	return len(r.Staleness) > 0 && !slices.ContainsFunc(r.Findings, func(f checker.Finding) bool { return f.MissingKeys > 0 || f.Lost })
}
