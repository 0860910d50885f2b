package checker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/checker/internal/rule"
	"github.com/stalemate-dev/stalemate/checker/internal/timing"
	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/internal/latency"
)

const tooSlow = "too-slow"

var latencyCheck = check{
	name:           "latency",
	help:           "percentiles stay within limits; takes a list of {op, nodes, p50, p90, p99, p99.9, max}",
	finds:          []findingKind{{tooSlow, "was slower than its limit"}},
	nothingToJudge: "no operation was timed",
	parse:          parseLatency,
}

// latencyRule is one entry under latency. With no ops, or no nodes, it means all.
type latencyRule struct {
	ops, nodes []string
	limits     []limit
}

type limit struct {
	timing.Percentile
	most time.Duration
}

func parseLatency(c *check, value string) error {
	var rules []latencyRule
	c.judge = func(r *run, t *checkState) { r.judgeLimits(t, rules) }
	wrongForm := errors.New("expected a list such as [{op: get, nodes: [server], p99: 5ms}]")
	return rule.Each(value, wrongForm, func(text rule.Text) error {
		var r latencyRule
		var fields []rule.Field
		limits := make([]limit, len(timing.Reported))
		for i, p := range timing.Reported {
			limits[i] = limit{p, -1}
			fields = append(fields, rule.Duration(p.Name, &limits[i].most))
		}
		fields = append(fields, rule.List("op", &r.ops, "leave it out to mean every operation"), rule.Nodes("node", &r.nodes), rule.Nodes("nodes", &r.nodes))
		err := text.Decode(fields...)
		// Of two limits that are passed by the same factor, a finding shows the first by name.
		r.limits = slices.DeleteFunc(limits, func(l limit) bool { return l.most < 0 })
		slices.SortFunc(r.limits, func(a, b limit) int { return cmp.Compare(a.Name, b.Name) })
		if err != nil || len(r.limits) == 0 {
			return cmp.Or(err, wrongForm)
		}
		rules, c.nodes = append(rules, r), append(c.nodes, r.nodes...)
		return nil
	})
}

// breach is the limit that a series passes by the largest factor.
type breach struct {
	limit
	ns int64
	// typical is the operation nearest the percentile, and slowest the worst.
	typical, slowest latency.Sample
}

func (b *breach) excess() int64 { return int64(min(1e3*float64(b.ns)/float64(b.most+1), 1e18)) }

func (c *run) judgeLimits(check *checkState, rules []latencyRule) {
	timings := c.timings.Series
	judged, breaches := make([]bool, len(timings)), make([]*breach, len(timings))
	for _, entry := range rules {
		c.requireTimings(check, entry, timings)
		for i, t := range timings {
			if c.covers(entry, t) {
				judged[i], breaches[i] = true, worstBreach(check, entry, t, breaches[i])
			}
		}
	}
	c.suspensions.Each(c.h, func(s *latency.Sample) {
		if !judged[s.Series] || !s.Timed() {
			return
		}
		check.judged.add(int32(s.Index))
		if b := breaches[s.Series]; b != nil && (s.NS() > int64(b.most) || s.NS() >= b.ns-b.ns/500) {
			c.report(check, tooSlow, int32(s.Index), timings[s.Series].Op)
			b.consider(s)
		}
	})
	for i, b := range breaches {
		if b != nil && b.slowest.Row != nil {
			c.reportBreach(check, timings[i], b)
		}
	}
}

func (c *run) covers(entry latencyRule, t *timing.Series) bool {
	return t.Count > 0 && rule.Allows(entry.ops, t.Op) && rule.Allows(entry.nodes, t.Node, c.roles[t.Node])
}

// requireTimings keeps a misspelt operation or an idle node from passing.
func (c *run) requireTimings(check *checkState, entry latencyRule, timings []*timing.Series) {
	require := func(name string, narrowed latencyRule) {
		if !slices.ContainsFunc(timings, func(t *timing.Series) bool { return c.covers(narrowed, t) }) {
			check.markInconclusive("nothing was timed for the limit on " + words.Clip(name))
		}
	}
	for _, op := range entry.ops {
		require(op, latencyRule{ops: []string{op}, nodes: entry.nodes})
	}
	for _, name := range entry.nodes {
		require(name, latencyRule{ops: entry.ops, nodes: []string{name}})
	}
}

func worstBreach(check *checkState, entry latencyRule, t *timing.Series, worst *breach) *breach {
	for _, l := range entry.limits {
		b := &breach{limit: l, ns: t.At(l.Percent)}
		switch {
		case b.ns > int64(l.most):
			if worst == nil || b.excess() > worst.excess() {
				worst = b
			}
		case t.Count < l.Least && (entry.ops != nil || t.Paced):
			check.markInconclusive(fmt.Sprintf("%s on %s has %d samples, and %s needs %d", words.Clip(t.Op), words.Clip(t.Node), t.Count, l.Name, l.Least))
		}
	}
	return worst
}

func (b *breach) consider(s *latency.Sample) {
	gap := func(s *latency.Sample) int64 { return max(s.NS()-b.ns, b.ns-s.NS()) }
	if b.typical.Row == nil || gap(s) < gap(&b.typical) {
		b.typical = *s
	}
	if b.slowest.Row == nil || s.NS() > b.slowest.NS() {
		b.slowest = *s
	}
}

func (c *run) reportBreach(check *checkState, t *timing.Series, b *breach) {
	node := c.nodeOf(b.slowest.Row)
	if g := c.report(check, tooSlow, int32(b.slowest.Index), t.Op); g.newWorst(b.excess()) {
		g.example = example{
			lines: []line{
				{int32(b.typical.Index), b.Name + ": " + words.Duration(b.typical.NS())},
				{int32(b.slowest.Index), "the slowest: " + words.Duration(b.slowest.NS())},
			},
			message: fmt.Sprintf("%s on %s has a %s of %s; the limit is %s",
				words.Clip(cmp.Or(t.Op, "an operation")), c.nodes[node].label(), b.Name, words.Duration(b.ns), b.most),
		}
	}
}

// summarizeLatency fills in all that a result says of time. It needs the result's counters and faults.
func (c *run) summarizeLatency() {
	c.timings = timing.Summarize(c.h, c.suspensions, c.windows)
	r, totals := c.result, map[string]int64{}
	for _, counter := range r.Counters {
		totals[counter.Name] += counter.Value
	}
	r.Latency, r.FaultLatency, r.Generator = c.timings.Latency, c.timings.ByFault, c.timings.Generator
	r.Warnings, r.Benchmark = append(r.Warnings, c.timings.Warnings...), c.timings.Benchmark(totals, len(r.Faults) > 0)
}
