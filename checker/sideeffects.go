package checker

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/stalemate-dev/stalemate/history"
)

// setAsideSideEffects withdraws the findings that a node did not serve, from the first that the harness
// itself may have caused. The run is then inconclusive. A wrong answer stays a finding.
func (c *run) setAsideSideEffects() {
	var marks []int
	for i := 0; len(c.findings) > 0 && i < c.h.Len(); i++ {
		if c.h.Kind(i) == history.SideEffect {
			marks = append(marks, i)
		}
	}
	firstOps := map[findingKey]int{}
	for group, g := range c.findings {
		if marks != nil && slices.Contains(servingKinds, group.kind) && c.resolve(&g.ops) > 0 {
			firstOps[group] = slices.Min(slices.Collect(g.ops.all()))
		}
	}
	for _, failed := range slices.Sorted(maps.Values(firstOps)) {
		at := slices.IndexFunc(marks, func(mark int) bool { return c.mayHaveCaused(mark, failed) })
		if at < 0 {
			continue
		}
		node := clip(c.h.Text(c.h.Row(failed).Node))
		c.result.addReason(fmt.Sprintf("The harness, and not the system, may have made %s fail", node), c.h.Error(marks[at]))
		c.withdrawFindings(func(group findingKey) bool {
			first, serving := firstOps[group]
			return serving && first >= failed
		})
		return
	}
}

// mayHaveCaused reports whether an operation failed, or a node ended, during a side effect or before the
// node served again. A restart ends that too.
func (c *run) mayHaveCaused(mark, failed int) bool {
	effect, r := c.h.Row(mark), c.h.Row(failed)
	if r.Node != effect.Node || r.Return != history.NoTime && r.Return < effect.Call {
		return false
	}
	servedAt := int64(math.MaxInt64)
	for i := mark; i < failed; i++ {
		between := c.h.Row(i)
		switch {
		case between.Node != r.Node:
		case between.Fault() && between.Opens():
			return false
		case c.isClients(i) && between.Outcome() == history.OK && !between.Opens():
			servedAt = min(servedAt, between.Return)
		}
	}
	return r.Call <= max(effect.Return, servedAt)
}

func (c *run) withdrawFindings(match func(findingKey) bool) {
	affected := map[string]bool{}
	for group, g := range c.findings {
		if match(group) {
			affected[g.check] = true
			delete(c.findings, group)
		}
	}
	for _, g := range c.findings {
		delete(affected, g.check)
	}
	for name := range affected {
		t := c.stateOf(name)
		t.violated = false
		t.markInconclusive("the harness may have caused what it found")
	}
}
