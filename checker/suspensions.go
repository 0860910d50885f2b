package checker

import (
	"fmt"
	"math"
	"sort"

	"github.com/stalemate-dev/stalemate/history"
)

// ran converts a time to the clock that checks use, which stands still while the harness is
// suspended. Results and witnesses keep the history's own times.
func (ix *index) ran(t int64) int64 {
	if ix.suspensions == nil || t == math.MaxInt64 {
		return t
	}
	return t - ix.suspensions.LostBefore(t)
}

// followsSuspension reports whether an operation overlaps a suspension, or began
// within as long again after it. The links that the harness carries stood still
// too, so a node may have lost a lease or a connection through no fault of its own.
func (ix *index) followsSuspension(r *history.Row) bool {
	list := ix.suspensions
	i := len(list) - 1
	if r.Return != history.NoTime {
		i = sort.Search(len(list), func(i int) bool { return list[i].From > r.Return }) - 1
	}
	return i >= 0 && r.Call-list[i].To <= min(list[i].To-list[i].From, recoveryTime)
}

func (c *run) warnOfSuspensions() {
	if c.result.SuspendedNS = c.suspensions.LostBefore(math.MaxInt64); c.result.SuspendedNS > 0 {
		c.result.Warnings = append(c.result.Warnings, fmt.Sprintf(
			"the harness itself did not run for %s; latency, outages and staleness leave that time out", formatDuration(c.result.SuspendedNS)))
	}
}
