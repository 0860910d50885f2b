package checker

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker/internal/rule"
	"github.com/stalemate-dev/stalemate/internal/words"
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
	return rule.Each(value, errors.New("expected a list such as [{nodes: [server], name: frames, max: 0}]"), func(text rule.Text) error {
		r := countRule{min: math.MinInt64, max: math.MaxInt64}
		err := text.Decode(rule.Nodes("nodes", &r.nodes), rule.List("name", &r.names, "name a counter"),
			rule.Integer("min", &r.min), rule.Integer("max", &r.max))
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
	for _, entry := range rules {
		for _, name := range entry.names {
			c.judgeCounter(t, entry, strings.ToLower(name), last)
		}
	}
}

func (c *run) judgeCounter(t *checkState, entry countRule, name string, last map[Counter]lastCount) {
	unmatched, found := slices.Clone(entry.nodes), false
	for _, node := range sortedKeys(c.roles) {
		names := func(word string) bool { return rule.Mentions([]string{word}, node, c.roles[node]) }
		named := slices.ContainsFunc(entry.nodes, names)
		unmatched = slices.DeleteFunc(unmatched, names)
		if r, ok := last[Counter{Node: node, Name: name}]; ok && (named || entry.nodes == nil) {
			found = true
			c.judgeCount(t, entry, name, r)
		} else if named {
			t.markInconclusive(fmt.Sprintf("%s gave no counter named %s", words.Clip(node), words.Clip(name)))
		}
	}
	if len(unmatched) > 0 {
		t.markInconclusive(words.Clip(unmatched[0]) + " is not in the history")
	} else if !found {
		t.markInconclusive("no node gave a counter named " + words.Clip(name))
	}
}

func (c *run) judgeCount(t *checkState, entry countRule, name string, r lastCount) {
	t.judged.add(r.op)
	if entry.min <= r.value && r.value <= entry.max {
		return
	}
	limit := fmt.Sprintf("at most %d", entry.max)
	if r.value < entry.min {
		limit = fmt.Sprintf("at least %d", entry.min)
	}
	node := c.nodeOf(c.h.Row(int(r.op)))
	if g := c.reportIn(t, findingKey{kind: wrongCount, node: node, signature: name}, r.op); g.newWorst(0) {
		g.example = example{
			noCauses: true,
			lines:    []line{{r.op, fmt.Sprintf("%s %d, expected %s", words.Clip(name), r.value, limit)}},
			message:  fmt.Sprintf("%s counted %d for %s, which must be %s", c.nodes[node].label(), r.value, words.Clip(name), limit),
		}
	}
}
