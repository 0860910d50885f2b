package checker

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

const (
	// recoveryTime is how long after a fault a cluster that repairs itself may
	// still fail. In other clusters the history marks the recovery with an open,
	// and only the operations sent just then may fail, within settlingTime.
	recoveryTime = int64(time.Minute)
	settlingTime = int64(time.Second)
	// Unexplained failures make a run inconclusive if there are at least
	// leastFailures, and more than one in failureShare of their series.
	leastFailures = 3
	failureShare  = 10
)

// failureSeries is a load's operations of one kind on one node.
type failureSeries struct {
	kind history.Kind
	node int32
}

// failureCount counts the operations of a series that no fault disturbed.
type failureCount struct {
	failed, of int
	first      int // the first that failed
}

// judgeFailures looks for a load's operations that failed with no fault to
// explain them. Checks pass over failed operations, so these would go unseen.
// Other tools' histories need not record their faults, and are left alone.
func (c *run) judgeFailures(result *Result) {
	if c.h.Header.Scenario == "" {
		return
	}
	counts, disturbed := map[failureSeries]*failureCount{}, c.disturbances()
	// The first pass finds the series that failed, so that a sound run pays for no map.
	c.eachUndisturbed(disturbed, func(i int, r *history.Row) {
		if r.Outcome() == history.OK || c.failureAccounted(i) {
			return
		}
		series := failureSeries{c.h.Kind(i), c.nodeOf(r)}
		if counts[series] == nil {
			counts[series] = &failureCount{first: i}
		}
		counts[series].failed++
	})
	if len(counts) == 0 {
		return
	}
	c.eachUndisturbed(disturbed, func(i int, r *history.Row) {
		if n := counts[failureSeries{c.h.Kind(i), c.nodeOf(r)}]; n != nil {
			n.of++
		}
	})
	byFirst := func(a, b failureSeries) int { return cmp.Compare(counts[a].first, counts[b].first) }
	list := slices.SortedFunc(maps.Keys(counts), byFirst)
	warned := 0
	for _, series := range list {
		n := counts[series]
		what := fmt.Sprintf("%d of %d %s operations on %s failed, with no fault to explain it",
			n.failed, n.of, clip(string(series.kind)), c.nodes[series.node].label())
		cause := clipTo(c.h.Op(n.first).Error, maxError)
		if n.failed >= leastFailures && n.failed*failureShare > n.of && !c.reported(series.node, wrongOutcome, unavailable) {
			result.addReason(what, cause)
		} else if warned++; warned <= maxReasons {
			result.Warnings = append(result.Warnings, withCause(what, cause))
		}
	}
}

// failureAccounted reports whether a failed operation is no cause for doubt: it
// lost a race, measured a wait, or is judged or explained elsewhere.
func (c *run) failureAccounted(i int) bool {
	r, kind := c.h.Row(i), c.h.Kind(i)
	lostRace := r.Outcome() == history.Fail && (kind == history.Create || kind == history.CAS)
	probed := c.nodes[c.nodeOf(r)].probed && c.isProbe(i)
	return lostRace || probed || kind.IsMark() || isWait(kind) || c.troubled(r) || c.followsSuspension(r)
}

// eachUndisturbed visits the load's answered operations that overlap none of the periods.
func (c *run) eachUndisturbed(disturbed periods, visit func(i int, r *history.Row)) {
	for i := range c.h.Len() {
		r := c.h.Row(i)
		for len(disturbed) > 0 && disturbed[0].to < r.Call {
			disturbed = disturbed[1:]
		}
		calm := len(disturbed) == 0 || r.Return < disturbed[0].from
		if calm && r.Expect() == "" && r.Return != history.NoTime && !r.Fault() && !r.Part() && !r.Warmup() {
			visit(i, r)
		}
	}
}

// disturbances returns when a fault or a crash can explain a failure on any node.
func (c *run) disturbances() (list periods) {
	grace := settlingTime
	if slices.ContainsFunc(c.h.Header.Nodes, func(n history.Node) bool { return n.SelfRefreshing }) {
		grace = recoveryTime
	}
	for _, w := range c.windows {
		if w.To == history.NoTime {
			list = append(list, period{w.From, math.MaxInt64})
		} else {
			list = append(list, period{w.From, w.To + grace})
		}
	}
	for op := range c.crashes.judged.all() {
		list = append(list, period{c.h.Row(op).Call - settlingTime, math.MaxInt64})
	}
	slices.SortFunc(list, func(a, b period) int { return cmp.Compare(a.from, b.from) })
	return list.merged()
}
