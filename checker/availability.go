package checker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker/internal/rule"
	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/history"
)

const unavailable = "unavailable"

var availabilityCheck = check{
	name:           "availability",
	help:           "the nodes keep serving; takes a list of {nodes, max, hang}",
	finds:          []findingKind{{unavailable, "stopped serving"}},
	nothingToJudge: "no node was probed",
	parse:          parseAvailability,
}

// uptimeRule is one entry under availability.
type uptimeRule struct {
	nodes []string // none means all
	max   time.Duration
	// hang is how long an operation that succeeds may take.
	hang time.Duration
}

// parseAvailability also takes true, or a duration alone, as one rule for every node.
func parseAvailability(c *check, value string) error {
	value = rule.ExpandDuration(cmp.Or(strings.TrimSpace(value), "0s"))
	var rules []uptimeRule
	c.judge = func(r *run, t *checkState) { r.judgeAvailability(t, rules) }
	return rule.Each(value, errors.New("expected a list such as [{nodes: [server-0], max: 0s}]"), func(text rule.Text) error {
		r := uptimeRule{hang: -1}
		err := text.Decode(rule.Nodes("nodes", &r.nodes), rule.Duration("max", &r.max), rule.Duration("hang", &r.hang))
		if r.hang < 0 {
			r.hang = max(r.max, defaultHang)
		}
		rules, c.nodes = append(rules, r), append(c.nodes, r.nodes...)
		return err
	})
}

// defaultHang is the least that an operation which succeeds must take to count
// as hung. Without it, max: 0s would fail every operation.
const defaultHang = time.Second

// outage is a run of operations that a node did not serve.
type outage struct {
	from, to int64
	ops      []int32
	last     int32 // the one that ends latest
}

// probes follows one node under one rule.
type probes struct {
	NodeAvailability
	entry    *uptimeRule
	node     int32
	gaps     []int64
	lastCall int64
	lastGood int32
	down     outage
}

func (c *run) judgeAvailability(t *checkState, rules []uptimeRule) {
	list := []NodeAvailability{}
	byNode := make([][]*probes, len(c.nodes))
	for i := range rules {
		entry := &rules[i]
		for _, node := range c.ruleNodes(t, entry) {
			c.nodes[node].probed = true
			byNode[node] = append(byNode[node], &probes{entry: entry, node: node, lastGood: -1})
		}
	}
	end := history.NoTime
	for i := range c.h.StepsLen() {
		end = max(end, c.h.Row(i).Call, c.h.Row(i).Return)
	}
	for i := range c.h.Len() {
		r := c.h.Row(i)
		if c.isProbe(i) && !c.rightlyRefused(i) {
			for _, p := range byNode[c.nodeOf(r)] {
				c.probe(t, p, int32(i), end)
			}
		}
	}
	for _, p := range slices.Concat(byNode...) {
		c.endOutage(t, p, -1)
		if p.Probes == 0 && len(p.entry.nodes) > 0 {
			t.markInconclusive(c.nodes[p.node].label() + " was never probed")
		} else if p.Probes > 0 {
			p.Node, p.MaxNS = c.nodes[p.node].name, int64(p.entry.max)
			p.ProbeIntervalNS, _, p.LongestGapNS = percentiles(p.gaps, len(p.gaps))
			list = append(list, p.NodeAvailability)
		}
	}
	slices.SortStableFunc(list, func(a, b NodeAvailability) int { return cmp.Compare(a.Node, b.Node) })
	c.result.Availability = list
}

func (c *run) ruleNodes(t *checkState, entry *uptimeRule) (nodes []int32) {
	for i := range c.nodes {
		if rule.Allows(entry.nodes, c.nodes[i].name, c.nodes[i].role) {
			nodes = append(nodes, int32(i))
		}
	}
	wanted := slices.Clone(entry.nodes)
	for _, described := range c.h.Header.Nodes {
		if rule.Mentions(entry.nodes, described.Name, described.Role) {
			wanted = append(wanted, described.Name)
		}
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(c.nodes, func(n node) bool { return strings.EqualFold(name, n.name) || strings.EqualFold(name, n.role) }) {
			t.markInconclusive(words.Clip(name) + " was never probed")
		}
	}
	return nodes
}

func (c *run) probe(t *checkState, p *probes, op int32, end int64) {
	r := c.h.Row(int(op))
	until := r.Return
	if until == history.NoTime {
		until = end
	}
	hung := c.suspensions.Ran(r.Call, until) > int64(p.entry.hang)
	if r.Return == history.NoTime && !hung {
		return // the history ends before it could be answered
	}
	served := c.served(int(op))
	if (!served || hung) && c.afterShortage(r) || !served && !hung && c.followsSuspension(r) {
		return // the machine or the harness may be to blame
	}
	t.judged.add(op)
	if p.Probes > 0 {
		p.gaps = append(p.gaps, r.Call-p.lastCall)
	}
	p.Probes, p.lastCall = p.Probes+1, r.Call
	if served && !hung {
		c.endOutage(t, p, op)
		p.lastGood = op
		return
	}
	if len(p.down.ops) == 0 {
		p.down.from, p.down.to = r.Call, until
	}
	p.down.ops = append(p.down.ops, op)
	if until >= p.down.to {
		p.down.to, p.down.last = until, op
	}
}

func (c *run) endOutage(t *checkState, p *probes, next int32) {
	down := p.down
	p.down.ops = p.down.ops[:0]
	if len(down.ops) == 0 {
		return
	}
	length := c.suspensions.Ran(down.from, down.to)
	p.Outages, p.LongestOutageNS = p.Outages+1, max(p.LongestOutageNS, length)
	if p.entry.max > 0 && length <= int64(p.entry.max) {
		return
	}
	g := c.report(t, unavailable, down.last, "")
	for _, op := range down.ops {
		g.ops.add(op)
	}
	if g.newWorst(length) {
		g.example = example{
			lines: []line{{op: p.lastGood}, {op: down.ops[0]}, {down.last, "unavailable for " + words.Duration(length)}, {op: next}},
			message: fmt.Sprintf("%s refused, failed or hung for %s; the limit is %s",
				c.nodes[p.node].label(), words.Duration(length), p.entry.max),
		}
	}
}
