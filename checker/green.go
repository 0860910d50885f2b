package checker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/words"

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
	(*run).claimLeaderWasAsked,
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

// hasChosenChecks reports whether any check is on, other than those that always are.
func (c *run) hasChosenChecks() bool {
	return slices.ContainsFunc(c.states, func(s *checkState) bool { return !s.check.always })
}

// The waits that a scenario records beside the reads that they are made of.
const (
	awaitKind      history.Kind = "await"
	visibleKind    history.Kind = "visible"
	freshAfterKind              = "fresh-after-"
)

func isWait(kind history.Kind) bool {
	return kind == awaitKind || kind == visibleKind || strings.HasPrefix(string(kind), freshAfterKind)
}

// attempts counts operations, and those of them that tested something.
type attempts struct{ made, useful int }

func (a *attempts) add(useful bool) {
	a.made++
	if useful {
		a.useful++
	}
}

func (a attempts) noneUseful() bool { return a.made > 0 && a.useful == 0 }

// claimTested keeps a run that tested nothing from holding.
func (c *run) claimTested() {
	var all, writes attempts
	for i, v := range c.verbs {
		r, kind := c.h.Row(i), c.h.Kind(i)
		if r.Audit() || v == other && (r.Fault() || kind.IsMark()) {
			continue
		}
		if kind == awaitKind {
			c.requireAwaitedWrite(i)
		}
		outcome := r.Outcome()
		intended := outcome == history.OK || outcome == r.Expect()
		all.add(intended)
		if v.writes() {
			writes.add(intended || outcome == history.Unknown)
		}
	}
	switch {
	case len(c.findings) > 0: // a violation is evidence
	case all.noneUseful():
		c.result.addReason(fmt.Sprintf("No operation succeeded, of %d", all.made), "")
	case writes.noneUseful():
		c.result.addReason(fmt.Sprintf("No write succeeded, of %d", writes.made), "")
	}
	c.requireRate()
}

// requireRate keeps a search that found no rate from holding.
func (c *run) requireRate() {
	if c.result.Benchmark == nil || !c.namesCauses() {
		return
	}
	for _, search := range c.result.Benchmark.Searches {
		if search.Rate == nil {
			c.result.addReason("No rate kept p99 within "+words.Duration(search.P99LimitNS)+", so the search has no answer", "raise within=, or lower rate=")
		}
	}
}

// claimUnderstood requires that some check knows each operation that carries data. A run's own
// verbs need none, since the harness records what they read and write in terms that checks know.
func (c *run) claimUnderstood() {
	if c.h.Header.Scenario != "" || c.h.Header.System != "" && c.namesCauses() {
		return
	}
	ignored := map[history.Kind]int{}
	for i, v := range c.verbs {
		r, kind := c.h.Row(i), c.h.Kind(i)
		if v != other || r.Fault() || kind.IsMark() || verbOf(kind) != other || kind == history.LoadKeys || isWait(kind) {
			continue
		}
		if r.Key != history.Null || r.Value != history.Null || c.h.Entries(i) != nil || c.h.Op(i).Args != nil && r.Expect() == "" {
			ignored[kind]++
		}
	}
	if kinds := sortedKeys(ignored); len(kinds) > 0 {
		c.result.addReason("No check knows these operations, so they were timed but not judged",
			words.List(len(kinds), func(i int) string { return fmt.Sprintf("%s (%d)", words.Clip(string(kinds[i])), ignored[kinds[i]]) }))
	}
}

// requireAwaitedWrite makes the run inconclusive if an await names a key that nothing wrote,
// since such a wait ends at the first answer. After a fault it is allowed, as a way to wait
// until a node serves.
func (c *run) requireAwaitedWrite(i int) {
	r := c.h.Row(i)
	if r.Outcome() != history.OK || r.Key == history.Null || len(c.windows) > 0 && c.windows[0].Index < i {
		return
	}
	if at := c.keyAt[r.Key]; at == 0 || c.keys[at-1].written == 0 {
		c.result.addReason(fmt.Sprintf("The await of key %s on %s tested nothing", c.word(r.Key), c.nodes[c.nodeOf(r)].label()),
			"no step wrote that key")
	}
}

// reported reports whether a node has a finding of one of these kinds.
func (c *run) reported(node int32, kinds ...string) bool {
	for group := range c.findings {
		if group.node == node && slices.Contains(kinds, group.kind) {
			return true
		}
	}
	return false
}
