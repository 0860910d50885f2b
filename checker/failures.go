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
	// minFailures, and more than one in failureShare of their series.
	minFailures  = 3
	failureShare = 10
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
func (c *run) judgeFailures() {
	if c.h.Header.Scenario == "" {
		return
	}
	counts, disturbed := map[failureSeries]*failureCount{}, c.faultPeriods()
	// The first pass finds the series that failed, so that a sound run pays for no map.
	c.eachWithoutFault(disturbed, func(i int, r *history.Row) {
		if r.Outcome() == history.OK || c.failureExplained(i) {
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
	c.eachWithoutFault(disturbed, func(i int, r *history.Row) {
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
		if n.failed >= minFailures && n.failed*failureShare > n.of && !c.reported(series.node, wrongOutcome, unavailable) {
			c.result.addReason(what, cause)
		} else if warned++; warned <= maxReasons {
			c.result.Warnings = append(c.result.Warnings, withCause(what, cause))
		}
	}
}

// failureExplained reports whether a failed operation needs no fault to explain it: it lost a
// race, measured a wait, or is judged or explained elsewhere.
func (c *run) failureExplained(i int) bool {
	r, kind := c.h.Row(i), c.h.Kind(i)
	lostRace := r.Outcome() == history.Fail && (kind == history.Create || kind == history.CAS)
	probed := c.nodes[c.nodeOf(r)].probed && c.isProbe(i)
	return lostRace || probed || kind.IsMark() || isWait(kind) || c.afterShortage(r) || c.followsSuspension(r)
}

// eachWithoutFault visits the load's answered operations that overlap none of the periods.
func (c *run) eachWithoutFault(disturbed periods, visit func(i int, r *history.Row)) {
	for i := range c.h.Len() {
		r := c.h.Row(i)
		for len(disturbed) > 0 && disturbed[0].to < r.Call {
			disturbed = disturbed[1:]
		}
		noFault := len(disturbed) == 0 || r.Return < disturbed[0].from
		if noFault && r.Expect() == "" && r.Return != history.NoTime && !r.Fault() && !r.Part() && !r.Warmup() {
			visit(i, r)
		}
	}
}

// faultPeriods returns when a fault or a crash can explain a failure on any node.
func (c *run) faultPeriods() (list periods) {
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
