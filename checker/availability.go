package checker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/duration"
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
	if limit, err := duration.Parse(cmp.Or(strings.TrimSpace(value), "0s")); err == nil {
		value = fmt.Sprintf("{max: %dns}", limit)
	}
	var rules []uptimeRule
	c.judge = func(r *run, t *checkState) { r.judgeAvailability(t, rules) }
	return eachRule(value, errors.New("expected a list such as [{nodes: [server-0], max: 0s}]"), func(text ruleText) error {
		r := uptimeRule{hang: -1}
		err := text.decode(nodesField("nodes", &r.nodes), durationField("max", &r.max), durationField("hang", &r.hang))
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
	rule     *uptimeRule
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
		rule := &rules[i]
		for _, node := range c.ruleNodes(t, rule) {
			c.nodes[node].probed = true
			byNode[node] = append(byNode[node], &probes{rule: rule, node: node, lastGood: -1})
		}
	}
	end := history.NoTime
	for i := range c.h.StepsLen() {
		end = max(end, c.h.Row(i).Call, c.h.Row(i).Return)
	}
	for i := range c.h.Len() {
		if r := c.h.Row(i); c.isProbe(i) {
			for _, p := range byNode[c.nodeOf(r)] {
				c.probe(t, p, int32(i), end)
			}
		}
	}
	for _, p := range slices.Concat(byNode...) {
		c.endOutage(t, p, -1)
		if p.Probes == 0 && len(p.rule.nodes) > 0 {
			t.markInconclusive(c.nodes[p.node].label() + " was never probed")
		} else if p.Probes > 0 {
			p.Node, p.MaxNS = c.nodes[p.node].name, int64(p.rule.max)
			p.ProbeIntervalNS, _, p.LongestGapNS = percentiles(p.gaps, len(p.gaps))
			list = append(list, p.NodeAvailability)
		}
	}
	slices.SortStableFunc(list, func(a, b NodeAvailability) int { return cmp.Compare(a.Node, b.Node) })
	c.result.Availability = list
}

func (c *run) ruleNodes(t *checkState, rule *uptimeRule) (nodes []int32) {
	for i := range c.nodes {
		if allows(rule.nodes, c.nodes[i].name, c.nodes[i].role) {
			nodes = append(nodes, int32(i))
		}
	}
	wanted := slices.Clone(rule.nodes)
	for _, described := range c.h.Header.Nodes {
		if mentions(rule.nodes, described.Name, described.Role) {
			wanted = append(wanted, described.Name)
		}
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(c.nodes, func(n node) bool { return strings.EqualFold(name, n.name) || strings.EqualFold(name, n.role) }) {
			t.markInconclusive(clip(name) + " was never probed")
		}
	}
	return nodes
}

// isProbe reports whether an operation is a client's read or write. A system's
// own, such as a compaction, may take as long as it likes.
func (c *run) isProbe(i int) bool {
	r := c.h.Row(i)
	return verbOf(c.h.Kind(i)) != other && !r.Fault() && !r.Part() && !r.Audit()
}

func (c *run) probe(t *checkState, p *probes, op int32, end int64) {
	r := c.h.Row(int(op))
	until := r.Return
	if until == history.NoTime {
		until = end
	}
	hung := c.suspensions.Ran(r.Call, until) > int64(p.rule.hang)
	if r.Return == history.NoTime && !hung {
		return // the history ends before it could be answered
	}
	served := c.served(int(op))
	if (!served || hung) && c.afterShortage(r) || !served && !hung && c.followsSuspension(r) {
		return // the machine or the harness may be to blame
	}
	if t.judged.add(op); p.Probes > 0 {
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
	if p.down.ops = append(p.down.ops, op); until >= p.down.to {
		p.down.to, p.down.last = until, op
	}
}

func (c *run) endOutage(t *checkState, p *probes, next int32) {
	down := p.down
	if p.down.ops = p.down.ops[:0]; len(down.ops) == 0 {
		return
	}
	length := c.suspensions.Ran(down.from, down.to)
	p.Outages, p.LongestOutageNS = p.Outages+1, max(p.LongestOutageNS, length)
	if p.rule.max > 0 && length <= int64(p.rule.max) {
		return
	}
	g := c.violation(t, unavailable, p.node)
	for _, op := range down.ops {
		g.ops.add(op)
	}
	if g.newWorst(length) {
		g.example = example{
			lines: []line{{op: p.lastGood}, {op: down.ops[0]}, {down.last, "unavailable for " + formatDuration(length)}, {op: next}},
			message: fmt.Sprintf("%s refused, failed or hung for %s; the limit is %s",
				c.nodes[p.node].label(), formatDuration(length), p.rule.max),
		}
	}
}
