package checker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/internal/duration"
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
	percentile
	most time.Duration
}

func parseLatency(c *check, value string) error {
	var rules []latencyRule
	c.judge = func(r *run, t *checkState) { r.judgeLimits(t, rules) }
	wrongForm := errors.New("expected a list such as [{op: get, nodes: [server], p99: 5ms}]")
	return eachRule(value, wrongForm, func(text ruleText) error {
		var r latencyRule
		var fields []field
		for _, p := range reported {
			fields = append(fields, field{p.name, func(value words) error {
				most, err := duration.Parse(strings.Join(value, ","))
				r.limits = append(r.limits, limit{p, most})
				return err
			}})
		}
		fields = append(fields, listField("op", &r.ops, "leave it out to mean every operation"),
			nodesField("node", &r.nodes), nodesField("nodes", &r.nodes))
		if err := text.decode(fields...); err != nil || r.limits == nil {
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
	timings := c.timings
	judged, breaches := make([]bool, len(timings)), make([]*breach, len(timings))
	for _, rule := range rules {
		c.requireTimings(check, rule, timings)
		for i, t := range timings {
			if c.covers(rule, t) {
				judged[i], breaches[i] = true, worstBreach(check, rule, t, breaches[i])
			}
		}
	}
	c.suspensions.Each(c.h, func(s *latency.Sample) {
		if !judged[s.Series] || !s.Timed() {
			return
		}
		check.judged.add(int32(s.Index))
		if b := breaches[s.Series]; b != nil && (s.NS() > int64(b.most) || s.NS() >= b.ns-b.ns/500) {
			c.violationWithSignature(check, tooSlow, c.nodeOf(s.Row), timings[s.Series].Op).ops.add(int32(s.Index))
			b.consider(s)
		}
	})
	for i, b := range breaches {
		if b != nil && b.slowest.Row != nil {
			c.reportBreach(check, timings[i], b)
		}
	}
}

func (c *run) covers(rule latencyRule, t *timing) bool {
	role := ""
	if i := slices.IndexFunc(c.nodes, func(n node) bool { return n.name == t.Node }); i >= 0 {
		role = c.nodes[i].role
	}
	return t.Count > 0 && allows(rule.ops, t.Op) && allows(rule.nodes, t.Node, role)
}

// requireTimings keeps a misspelt operation or an idle node from passing.
func (c *run) requireTimings(check *checkState, rule latencyRule, timings []*timing) {
	require := func(name string, narrowed latencyRule) {
		if !slices.ContainsFunc(timings, func(t *timing) bool { return c.covers(narrowed, t) }) {
			check.markInconclusive("nothing was timed for the limit on " + clip(name))
		}
	}
	for _, op := range rule.ops {
		require(op, latencyRule{ops: []string{op}, nodes: rule.nodes})
	}
	for _, name := range rule.nodes {
		require(name, latencyRule{ops: rule.ops, nodes: []string{name}})
	}
}

func worstBreach(check *checkState, rule latencyRule, t *timing, worst *breach) *breach {
	for _, l := range rule.limits {
		b := &breach{limit: l, ns: t.total.At(l.percent)}
		switch {
		case b.ns > int64(l.most):
			if worst == nil || b.excess() > worst.excess() {
				worst = b
			}
		case t.Count < l.least && (rule.ops != nil || t.paced):
			check.markInconclusive(fmt.Sprintf("%s on %s has %d samples, and %s needs %d", clip(t.Op), clip(t.Node), t.Count, l.name, l.least))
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

func (c *run) reportBreach(check *checkState, t *timing, b *breach) {
	node := c.nodeOf(b.slowest.Row)
	if g := c.violationWithSignature(check, tooSlow, node, t.Op); g.newWorst(b.excess()) {
		g.example = example{
			lines: []line{
				{int32(b.typical.Index), b.name + ": " + formatDuration(b.typical.NS())},
				{int32(b.slowest.Index), "the slowest: " + formatDuration(b.slowest.NS())},
			},
			message: fmt.Sprintf("%s on %s has a %s of %s; the limit is %s",
				clip(cmp.Or(t.Op, "an operation")), c.nodes[node].label(), b.name, formatDuration(b.ns), b.most),
		}
	}
}
