package checker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
)

// claims are what a history must show before it is called held. Each adds a reason to the
// result where its evidence is lacking. Nothing is held because nobody objected: a new way of
// not looking must fail one of these.
var claims = []func(*run){
	(*run).claimSoundMachine,
	(*run).claimFinished,
	(*run).claimRealFaults,
	(*run).claimSeenWrites,
	(*run).claimExplainedFailures,
	(*run).claimUnderstood,
	(*run).claimTested,
	(*run).claimReadBack,
	(*run).claimEveryCheck,
}

// giveVerdict is the only place that calls a history held.
func (c *run) giveVerdict() {
	for _, claim := range claims {
		claim(c)
	}
	switch {
	case c.bug != "":
		c.result.Verdict, c.result.Reasons = Inconclusive, append(c.result.Reasons, c.bug)
	case len(c.result.Findings) > 0:
		c.result.Verdict = Violated
	case len(c.result.Reasons) > 0:
		c.result.Verdict = Inconclusive
	default:
		c.result.Verdict = Held
	}
	if c.void != "" {
		c.result.withdraw(c.void)
	}
}

// claimFinished requires that the run took all its steps.
func (c *run) claimFinished() {
	switch {
	case c.h.Len() == 0:
		c.result.addReason("The history has no operations", "")
	case c.lastLine >= 0 && c.h.Kind(c.lastLine) == history.Abort:
		c.result.addReason("The run was aborted", c.h.Error(c.lastLine))
	}
	if c.lastLine < 0 && c.h.Header.Scenario != "" {
		c.result.addReason("The run was killed before it had taken all its steps", "")
	}
}

// claimRealFaults requires a proof of each fault and each undoing.
func (c *run) claimRealFaults() {
	for _, f := range c.result.Faults {
		if !f.Landed {
			c.result.addReason(fmt.Sprintf("The fault %q (operation %d) did not land", strings.TrimSpace(f.Op+" "+f.Node), f.ID), f.Error)
		}
	}
}

// claimEveryCheck lists the checks in the result, and requires that each reached a verdict.
func (c *run) claimEveryCheck() {
	for _, t := range c.states {
		check := c.checkResult(t)
		if check.Verdict == Inconclusive && c.h.Len() > 0 && !t.checkerBug {
			c.result.Reasons = append(c.result.Reasons, fmt.Sprintf("The %s check is inconclusive: %s.", check.Name, check.Reason))
		}
		if check.Judged > 0 || check.Verdict != Held || !t.check.unlistedIfIdle {
			c.result.Checks = append(c.result.Checks, check)
		}
	}
}

// asked reports whether any check is on, other than those that always are.
func (c *run) asked() bool {
	return slices.ContainsFunc(c.states, func(s *checkState) bool { return !s.check.always })
}

// withdraw takes back every verdict, finding and measure of staleness.
func (r *Result) withdraw(reason string) {
	r.Verdict, r.Reasons, r.Findings = Inconclusive, []string{reason}, r.Findings[:0]
	r.StalenessNS, r.Staleness = nil, r.Staleness[:0]
	for i := range r.Checks {
		r.Checks[i] = CheckResult{Name: r.Checks[i].Name, Verdict: Inconclusive, Reason: "the history is void"}
	}
}
