package checker

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/spell"
)

// countRule is one entry under counters.
type countRule struct {
	nodes    []string // none means each node that has the counter
	names    []string
	min, max int64
}

func parseCountRules(text string) ([]countRule, error) {
	return parseRules(text, errors.New("expected a list such as [{nodes: [server], name: frames, max: 0}]"), (*countRule).decode)
}

func (r *countRule) decode(entry map[string]words) error {
	fields := []string{"nodes", "name", "min", "max"}
	r.min, r.max = math.MinInt64, math.MaxInt64
	for _, name := range sortedKeys(entry) {
		i, err := spell.Match("field", name, fields)
		if err != nil {
			return err
		}
		switch value := entry[name]; fields[i] {
		case "nodes":
			if r.nodes = value; len(value) == 0 {
				return errors.New("nodes: the list is empty; leave it out to mean every node")
			}
		case "name":
			r.names = value
		case "min":
			r.min, err = strconv.ParseInt(strings.Join(value, ","), 10, 64)
		case "max":
			r.max, err = strconv.ParseInt(strings.Join(value, ","), 10, 64)
		}
		if err != nil {
			return fmt.Errorf("%s: %.40q is not a whole number", fields[i], strings.Join(entry[name], ","))
		}
	}
	switch {
	case len(r.names) == 0 || r.min == math.MinInt64 && r.max == math.MaxInt64:
		return errors.New(`an entry needs "name:", and "min:" or "max:"`)
	case r.min > r.max:
		return fmt.Errorf("min, %d, is more than max, %d", r.min, r.max)
	}
	return nil
}

// lastCount is the last value that a node gave for a counter, and where it did.
type lastCount struct {
	value int64
	op    int32
}

// judgeCounters holds each counter's last value to its limits. A counter that
// is missing is never taken for 0.
func (c *run) judgeCounters() {
	t := c.tallyOf(checkCounters)
	if t == nil {
		return
	}
	last := map[Counter]lastCount{} // by node and name
	for i := range c.h.Len() {
		for _, counter := range c.h.Counters(i) {
			last[Counter{Node: c.h.Text(c.h.Row(i).Node), Name: strings.ToLower(counter.Name)}] = lastCount{counter.Value, int32(i)}
		}
	}
	for _, rule := range c.Checks.counts {
		for _, name := range rule.names {
			c.judgeCounter(t, rule, strings.ToLower(name), last)
		}
	}
}

func (c *run) judgeCounter(t *tally, rule countRule, name string, last map[Counter]lastCount) {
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
			t.doubt(fmt.Sprintf("%s gave no counter named %s", clip(node), clip(name)))
		}
	}
	if len(unmatched) > 0 {
		t.doubt(clip(unmatched[0]) + " is not in the history")
	} else if !found {
		t.doubt("no node gave a counter named " + clip(name))
	}
}

func (c *run) judgeCount(t *tally, rule countRule, name string, r lastCount) {
	if t.judged.add(r.op); rule.min <= r.value && r.value <= rule.max {
		return
	}
	limit := fmt.Sprintf("at most %d", rule.max)
	if r.value < rule.min {
		limit = fmt.Sprintf("at least %d", rule.min)
	}
	node := c.nodeOf(c.h.Row(int(r.op)))
	g := c.violationLike(t, wrongCount, node, name)
	if g.ops.add(r.op); g.outdoneBy(0) {
		g.example = example{
			lines:   []line{{r.op, fmt.Sprintf("%s %d, expected %s", clip(name), r.value, limit)}},
			message: fmt.Sprintf("%s counted %d for %s, which must be %s", c.nodes[node].label(), r.value, clip(name), limit),
		}
	}
}
