package checker

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/history"
)

// This file finds what was the fault of the machine or the harness, and not of the system:
// a shortage, a suspension, or a side effect of an injected fault.

// shortage is something that a machine can run out of.
type shortage struct{ errno, text string }

var shortages = []shortage{
	{"enospc", "no space left on device"}, {"edquot", "disk quota exceeded"},
	{"emfile", "too many open files"}, {"enfile", "too many open files in system"},
	{"enomem", "cannot allocate memory"},
}

// findTrouble sets troubleFrom to the call of the first operation that met a
// shortage which no fault injected.
func (c *run) findTrouble() {
	injected := c.injectedShortages()
	for i := range c.h.Len() {
		if c.h.Row(i).Outcome() == history.OK {
			continue
		}
		op := c.h.Op(i)
		// An operation can meet a fault that was injected while it was in flight.
		met := func(s shortage) bool {
			from, ok := injected[s]
			return strings.Contains(strings.ToLower(op.Error), s.text) && (!ok || max(op.Call, c.h.Row(i).Return) < from)
		}
		if op.Error == "" || !slices.ContainsFunc(shortages, met) {
			continue
		}
		c.machineFailures++
		if c.machineFailures == 1 {
			c.troubleFrom, c.result.MachineTrouble = op.Call, words.Error(op.Error)
		}
	}
}

// claimSoundMachine requires that the machine ran short of nothing.
func (c *run) claimSoundMachine() {
	if c.machineFailures > 0 {
		c.result.addReason(fmt.Sprintf("The machine, not the system, failed %s", words.Count(c.machineFailures, "operation")), c.result.MachineTrouble)
	}
}

// injectedShortages returns, for each shortage, when a fault first injected it.
func (c *run) injectedShortages() map[shortage]int64 {
	from := map[shortage]int64{}
	for i := range c.h.Len() {
		r := c.h.Row(i)
		if !r.Fault() || r.Outcome() != history.OK {
			continue
		}
		args := strings.ToLower(strings.Join(c.h.Op(i).Args, " "))
		for _, s := range shortages {
			if _, earlier := from[s]; !earlier && strings.Contains(args, "error="+s.errno) {
				from[s] = r.Call
			}
		}
	}
	return from
}

// afterShortage reports whether the machine was in trouble by the time that an
// operation ended. Its failure may then be a consequence, whatever its error says.
func (c *run) afterShortage(r *history.Row) bool {
	return max(r.Call, r.Return) >= c.troubleFrom
}

// followsSuspension reports whether an operation overlaps a suspension, or began
// within as long again after it. The links that the harness carries stood still
// too, so a node may have lost a lease or a connection through no fault of its own.
func (ix *index) followsSuspension(r *history.Row) bool {
	list := ix.unplanned
	i := len(list) - 1
	if r.Return != history.NoTime {
		i = sort.Search(len(list), func(i int) bool { return list[i].From > r.Return }) - 1
	}
	return i >= 0 && r.Call-list[i].To <= min(list[i].To-list[i].From, recoveryTime)
}

func (c *run) warnOfSuspensions() {
	if c.result.SuspendedNS = c.unplanned.LostBefore(math.MaxInt64); c.result.SuspendedNS > 0 {
		c.result.Warnings = append(c.result.Warnings, fmt.Sprintf(
			"the harness itself did not run for %s; latency, outages and staleness leave that time out", words.Duration(c.result.SuspendedNS)))
	}
}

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
		node := words.Clip(c.h.Text(c.h.Row(failed).Node))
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
		case c.isFinishedRequest(i) && between.Outcome() == history.OK && !between.Opens():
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
