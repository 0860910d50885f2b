package checker

import (
	"cmp"
	"slices"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/internal/memory"
)

// measurer finds the smallest staleness bound under which each key passes, whichever checks
// are on, and records how stale each read was.
type measurer struct {
	*run
	solver *register.Solver
}

func (c *run) newMeasurer() measurer {
	if c.stateOf(checkStaleness) != nil {
		return measurer{c, c.searcher(measureShare)}
	}
	return measurer{c, c.searcher(sideShare)}
}

// measure returns a bound under which a search passed the key, or Never.
func (m measurer) measure(k *key) (passesAt int64) {
	if len(m.key.Reads) == 0 && m.key.Direct {
		return register.Never
	}
	// The audit's reads are held to the system's promise, which no bound changes.
	defer m.hideTemporarily()()
	hidden := len(m.hidden)
	for i := range m.key.Reads {
		if m.key.Reads[i].Audit {
			m.hideRead(i)
		}
	}
	audited := len(m.hidden) > hidden
	var least int64
	m.key.Conflicts(register.Allowance{}, func(c register.Conflict) {
		r := &m.key.Reads[c.Read]
		least = max(least, c.Lag)
		m.lags.raise(r.Op, c.Lag)
		if run := m.folded(r, func(earlier *register.Read) bool { return earlier.Call > c.Overwritten }); run.lo < run.hi {
			m.lags.runs = append(m.lags.runs, lagRun{run, c.Overwritten})
		}
	})
	// No bound widens a fresh read, which the lags above do not allow for.
	fresh := least > 0 && slices.ContainsFunc(m.key.Reads, func(r register.Read) bool { return r.Fresh })
	if m.Engine == Porcupine && least > 0 && m.solver.Decide(m.key, register.Allowance{Bound: least - 1}) == register.Legal {
		m.reportDisagreement(checkStaleness, m.h.Text(k.name))
	}
	if !m.solver.IsDirect(m.key) || fresh {
		passesAt = m.search(least)
		if !audited {
			return passesAt
		}
	}
	return register.Never
}

// search finds the bound by bisection, and gives it to the read at fault. It
// then goes on without that read's node, for the sake of the other nodes' figures.
func (m measurer) search(least int64) (passesAt int64) {
	defer m.hideTemporarily()()
	bound, exact := m.solver.Bound(m.key, least)
	passesAt = bound
	if !exact {
		m.lags.atLeast, passesAt = true, register.Never
	}
	for ; bound > least; bound, exact = m.solver.Bound(m.key, least) {
		op := m.solver.Blame(m.key, bound)
		m.lags.raise(op, bound)
		if !exact || m.key.HasCAS() {
			break
		}
		for i := range m.key.Reads {
			if m.key.Reads[i].Node == m.nodeOf(m.h.Row(int(op))) {
				m.hideRead(i)
			}
		}
	}
	return passesAt
}

const seriesPoints = 100

// lagTable holds how stale each read was. A scan has its worst key's figure.
type lagTable struct {
	ops int
	// scratch is nil unless the history is on disk.
	scratch *memory.Scratch
	byOp    []int64 // nil while all are 0
	runs    []lagRun
	// worst is the history's bound, and atLeast says that it may be higher.
	worst   int64
	atLeast bool
}

// lagRun is consecutive listings that all lack a write which was known from since on.
type lagRun struct {
	span
	since int64
}

func (t *lagTable) raise(op int32, lag int64) {
	if t.byOp == nil {
		t.byOp = memory.Make[int64](t.scratch, t.ops)
	}
	t.byOp[op], t.worst = max(t.byOp[op], lag), max(t.worst, lag)
}

// unfoldLags gives each listing the lag of the oldest run that holds it. It visits each listing only once.
func (c *run) unfoldLags() {
	if len(c.lags.runs) == 0 {
		return
	}
	slices.SortFunc(c.lags.runs, func(a, b lagRun) int { return cmp.Compare(a.since, b.since) })
	skip := make([]int32, len(c.listings)+1) // how far to the next that may be unvisited
	for _, run := range c.lags.runs {
		for at := run.lo; at < run.hi; {
			if skip[at] == 0 {
				c.lags.raise(c.listings[at].Op, c.listings[at].Call-run.since)
				skip[at] = 1
			}
			next := at + skip[at]
			skip[at] = max(skip[at], run.hi-at)
			at = next
		}
	}
}

// nodeLags gathers one node's reads in order of call. Most have no lag, so it
// keeps only the others.
type nodeLags struct {
	NodeStaleness
	lags      []int64
	finite    int
	pointFrom int // where the last point's lags begin
	unbounded bool
}

func (c *run) summarizeLags() {
	c.unfoldLags()
	c.result.StalenessNS, c.result.Staleness = bound(c.lags.worst), []NodeStaleness{}
	c.result.StalenessAtLeast = c.lags.atLeast && c.result.StalenessNS != nil
	if c.h.Len() == 0 {
		return
	}
	origin := c.h.Row(0).Call
	width := (c.h.Row(c.h.Len()-1).Call-origin)/seriesPoints + 1
	nodes := make([]nodeLags, len(c.nodes))
	at := origin
	for i, v := range c.verbs {
		if v != gets && v != scans || c.h.Row(i).Audit() {
			continue
		}
		r, lag := c.h.Row(i), int64(0)
		if c.lags.byOp != nil {
			lag = c.lags.byOp[i]
		}
		if r.Call-at >= width {
			at = r.Call - (r.Call-origin)%width
		}
		nodes[c.nodeOf(r)].add(at, lag)
	}
	for i := range nodes {
		if n := &nodes[i]; n.Reads > 0 {
			n.Node = c.nodes[i].name
			c.result.Staleness = append(c.result.Staleness, n.summary())
		}
	}
	slices.SortFunc(c.result.Staleness, func(a, b NodeStaleness) int { return cmp.Compare(a.Node, b.Node) })
}

func bound(ns int64) *int64 {
	if ns == register.Never {
		return nil
	}
	return &ns
}

func (n *nodeLags) add(at, lag int64) {
	n.Reads++
	if lag == register.Never {
		n.unbounded = true
		return
	}
	if len(n.Series) == 0 || n.Series[len(n.Series)-1].AtNS != at {
		n.closePoint()
		n.Series = append(n.Series, StalenessPoint{AtNS: at})
	}
	n.finite++
	n.Series[len(n.Series)-1].Reads++
	if lag > 0 {
		n.lags = append(n.lags, lag)
	}
}

func (n *nodeLags) closePoint() {
	if len(n.Series) > 0 {
		p := &n.Series[len(n.Series)-1]
		p.P50NS, p.P99NS, p.MaxNS = percentiles(n.lags[n.pointFrom:], p.Reads)
		n.pointFrom = len(n.lags)
	}
}

func (n *nodeLags) summary() NodeStaleness {
	n.closePoint()
	var worst int64
	n.P50NS, n.P99NS, worst = percentiles(n.lags, n.finite)
	if !n.unbounded {
		n.StalenessNS = &worst
	}
	if n.Series == nil {
		n.Series = []StalenessPoint{}
	}
	return n.NodeStaleness
}

// percentiles ranks count samples, of which all but the given ones are 0.
func percentiles(positive []int64, count int) (p50, p99, worst int64) {
	slices.Sort(positive)
	at := func(percent int) int64 {
		if i := (count*percent+99)/100 - 1 - (count - len(positive)); i >= 0 {
			return positive[i]
		}
		return 0
	}
	return at(50), at(99), at(100)
}
