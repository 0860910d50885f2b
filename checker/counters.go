package checker

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

const wrongCount = "wrong-count"

var countersCheck = check{
	name:           "counters",
	help:           "the nodes' own counters end within limits; takes a list of {nodes, name, min, max}",
	finds:          []findingKind{{wrongCount, "reported a counter outside its limits"}},
	nothingToJudge: "no node gave a counter",
	parse:          parseCounters,
}

// countRule is one entry under counters.
type countRule struct {
	nodes    []string // none means each node that has the counter
	names    []string
	min, max int64
}

func parseCounters(c *check, value string) error {
	var rules []countRule
	c.judge = func(r *run, t *checkState) { r.judgeCounters(t, rules) }
	return eachRule(value, errors.New("expected a list such as [{nodes: [server], name: frames, max: 0}]"), func(text ruleText) error {
		r := countRule{min: math.MinInt64, max: math.MaxInt64}
		err := text.decode(nodesField("nodes", &r.nodes), listField("name", &r.names, "name a counter"),
			integerField("min", &r.min), integerField("max", &r.max))
		switch {
		case err != nil:
			return err
		case len(r.names) == 0 || r.min == math.MinInt64 && r.max == math.MaxInt64:
			return errors.New(`an entry needs "name:", and "min:" or "max:"`)
		case r.min > r.max:
			return fmt.Errorf("min, %d, is more than max, %d", r.min, r.max)
		}
		rules, c.nodes = append(rules, r), append(c.nodes, r.nodes...)
		return nil
	})
}

// lastCount is the last value that a node gave for a counter, and where it did.
type lastCount struct {
	value int64
	op    int32
}

// judgeCounters holds each counter's last value to its limits. A counter that
// is missing is never taken for 0.
func (c *run) judgeCounters(t *checkState, rules []countRule) {
	last := map[Counter]lastCount{} // by node and name
	for i := range c.h.Len() {
		for _, counter := range c.h.Counters(i) {
			last[Counter{Node: c.h.Text(c.h.Row(i).Node), Name: strings.ToLower(counter.Name)}] = lastCount{counter.Value, int32(i)}
		}
	}
	for _, rule := range rules {
		for _, name := range rule.names {
			c.judgeCounter(t, rule, strings.ToLower(name), last)
		}
	}
}

func (c *run) judgeCounter(t *checkState, rule countRule, name string, last map[Counter]lastCount) {
	roles := map[string]string{}
	for _, n := range c.nodes {
		roles[n.name] = n.role
	}
	for _, n := range c.h.Header.Nodes {
		roles[n.Name] = n.Role
	}
	unmatched, found := slices.Clone(rule.nodes), false
	for _, node := range sortedKeys(roles) {
		names := func(word string) bool { return strings.EqualFold(word, node) || strings.EqualFold(word, roles[node]) }
		named := slices.ContainsFunc(rule.nodes, names)
		unmatched = slices.DeleteFunc(unmatched, names)
		if r, ok := last[Counter{Node: node, Name: name}]; ok && (named || rule.nodes == nil) {
			found = true
			c.judgeCount(t, rule, name, r)
		} else if named {
			t.markInconclusive(fmt.Sprintf("%s gave no counter named %s", clip(node), clip(name)))
		}
	}
	if len(unmatched) > 0 {
		t.markInconclusive(clip(unmatched[0]) + " is not in the history")
	} else if !found {
		t.markInconclusive("no node gave a counter named " + clip(name))
	}
}

func (c *run) judgeCount(t *checkState, rule countRule, name string, r lastCount) {
	if t.judged.add(r.op); rule.min <= r.value && r.value <= rule.max {
		return
	}
	limit := fmt.Sprintf("at most %d", rule.max)
	if r.value < rule.min {
		limit = fmt.Sprintf("at least %d", rule.min)
	}
	node := c.nodeOf(c.h.Row(int(r.op)))
	g := c.violationWithSignature(t, wrongCount, node, name)
	if g.ops.add(r.op); g.newWorst(0) {
		g.example = example{
			noCauses: true,
			lines:    []line{{r.op, fmt.Sprintf("%s %d, expected %s", clip(name), r.value, limit)}},
			message:  fmt.Sprintf("%s counted %d for %s, which must be %s", c.nodes[node].label(), r.value, clip(name), limit),
		}
	}
}
