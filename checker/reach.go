package checker

import (
	"cmp"
	"math"
	"slices"
	"sort"
	"time"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

// This file says where, and for how long, a fault or a crash can explain a failure.

const (
	// settlingTime is how long a node may go on failing once it has served again. Its other
	// clients may still hold connections to its last life, or be waiting behind the fault.
	settlingTime = int64(time.Second)
	// recoveryTime is the same for a cluster that repairs itself, in a history from before format 3.
	recoveryTime = int64(time.Minute)
	// longestRecovery is how long after its undoing a fault can still excuse a node that has not served again.
	longestRecovery = int64(3 * time.Minute)
)

// The faults that differ from others in what they excuse or explain.
const (
	powerCut history.Kind = "power-cut"
	skew     history.Kind = "skew"
	unskew   history.Kind = "unskew"
)

// disturbance is a fault or a crash, from its start until its undoing.
type disturbance struct {
	period
	cause
	// node is the node that it struck, and nodes are those that it can reach. Nil stands for all nodes.
	node  string
	nodes []string
	// damaging says that a node may rightly report damaged data after it.
	damaging bool
	// downUntil, if later than the undoing, is the last failure of its own node before that served again.
	downUntil int64
}

func (d *disturbance) reaches(node string) bool {
	return d.nodes == nil || slices.Contains(d.nodes, node)
}

// lasting reports whether the disturbance was never undone.
func (d *disturbance) lasting() bool { return d.to == math.MaxInt64 }

// findDisturbances lists the faults and crashes in order of their start.
func (c *run) findDisturbances() {
	// A power cut ends every node on a disk. The restarts that undo it say which those were.
	restarted := map[int64][]string{}
	crashed := map[history.Symbol]int{}
	for i := range c.h.Len() {
		switch r := c.h.Row(i); {
		case r.Fault() && r.Opens():
			op := c.h.Op(i)
			restarted[op.Undoes] = append(restarted[op.Undoes], op.Node)
		case c.h.Kind(i) == history.Exit:
			// The node stopped answering a little before its end was noticed.
			crashed[r.Node] = len(c.disturbances)
			c.disturbances = append(c.disturbances, disturbance{
				period: period{r.Call - settlingTime, math.MaxInt64}, cause: cause{byCrash, r.ID}, nodes: c.reachOf(c.h.Text(r.Node)),
			})
		case r.Opens() && r.Return != history.NoTime && c.namesCauses():
			if at, found := crashed[r.Node]; found {
				c.disturbances[at].to = r.Return
				delete(crashed, r.Node)
			}
		}
	}
	for _, w := range c.windows {
		c.disturbances = append(c.disturbances, c.faultOf(w, restarted))
	}
	slices.SortStableFunc(c.disturbances, func(a, b disturbance) int { return cmp.Compare(a.from, b.from) })
}

func (c *run) faultOf(w latency.Window, restarted map[int64][]string) disturbance {
	op := c.h.Op(w.Index)
	d := disturbance{
		period: period{w.From, w.To}, cause: cause{byFault, op.ID}, nodes: c.reachOf(op.Node), damaging: op.Damages, node: op.Node,
	}
	if w.To == history.NoTime {
		d.to = math.MaxInt64
	}
	switch {
	case d.nodes == nil:
	case op.Peer != "", op.Kind == powerCut && d.lasting():
		d.nodes = nil
	default:
		d.nodes = append(d.nodes, restarted[op.ID]...)
	}
	return d
}

// reachOf returns the nodes that trouble on a node can reach, or nil for all.
func (c *run) reachOf(node string) []string {
	others, described := c.h.Header.Reach[node]
	if !described {
		return nil
	}
	return append([]string{node}, others...)
}

// lastingFault returns a fault that nothing could undo, and that reaches operation i.
func (c *run) lastingFault(i int) (why cause, found bool) {
	r := c.h.Row(i)
	for _, d := range c.disturbances {
		if node := c.h.Text(r.Node); d.damaging && d.lasting() && d.from <= r.Call && d.reaches(node) && !c.mustOutlive(node, &d) {
			return d.cause, true
		}
	}
	return cause{}, false
}

// mustOutlive reports whether a node must get over lasting damage to another node of its role. That
// is what a role has several nodes for, as long as most of them are whole.
func (c *run) mustOutlive(node string, d *disturbance) bool {
	if !d.damaging || !d.lasting() || node == d.node || c.roles[node] == "" || c.roles[node] != c.roles[d.node] {
		return false
	}
	whole := 0
	for name, role := range c.roles {
		damaged := slices.ContainsFunc(c.disturbances, func(other disturbance) bool { return other.damaging && other.lasting() && other.node == name })
		if role == c.roles[node] && damaged {
			whole--
		} else if role == c.roles[node] {
			whole++
		}
	}
	return whole > 0
}

// cover lists the times in which disturbances explain the failures of one series. Its entries are
// in order of their start, and each ends later than the one before it.
type cover []disturbance

// coverOf stretches each disturbance that reaches a series until the series was served again.
func (c *run) coverOf(s *opSeries, onlyDamaging bool) (list cover) {
	for _, d := range c.disturbances {
		node := c.nodes[s.node].name
		if d.lasting() && c.mustOutlive(node, &d) {
			d.to, d.damaging = d.from, false
		}
		if !d.reaches(node) || onlyDamaging && !d.damaging {
			continue
		}
		if !d.lasting() {
			d.to = c.servedAgain(s, &d)
		}
		if last := len(list) - 1; last < 0 || d.to > list[last].to {
			list = append(list, d)
		}
	}
	return list
}

// noteRecoveries finds how long each fault's own node went on failing after the undoing. Until it is
// back it can disturb the others, as a raft member does that rejoins with a later term.
func (c *run) noteRecoveries(failing []*opSeries) {
	for i := range c.disturbances {
		d := &c.disturbances[i]
		for _, s := range failing {
			if d.lasting() || c.nodes[s.node].name != d.node {
				continue
			}
			failed := c.calledFrom(s.failed, d.to)
			if served := c.calledFrom(*s.servedOnNode, d.to); len(served) > 0 {
				failed = failed[:len(failed)-len(c.calledFrom(failed, c.h.Row(int(served[0])).Call))]
			}
			if len(failed) > 0 {
				d.downUntil = max(d.downUntil, c.h.Row(int(failed[len(failed)-1])).Call)
			}
		}
	}
}

// servedAgain returns until when a disturbance that was undone explains a series' failures.
func (c *run) servedAgain(s *opSeries, d *disturbance) int64 {
	undone := d.to
	if !c.namesCauses() {
		if slices.ContainsFunc(c.h.Header.Nodes, func(n history.Node) bool { return n.SelfRefreshing }) {
			return undone + recoveryTime
		}
		return undone + settlingTime
	}
	// The load may have ended first. Reads can be served long before writes are, so they say nothing of those.
	lists := [][]int32{s.served, *s.servedOnNode}
	if verbOf(s.kind).writes() || s.kind == history.Txn {
		lists[1] = *s.writtenAnywhere
	}
	for _, served := range lists {
		if later := c.calledFrom(served, max(undone, d.downUntil)); len(later) > 0 {
			return min(c.h.Row(int(later[0])).Return+settlingTime, undone+longestRecovery)
		}
	}
	return undone + settlingTime
}

// calledFrom returns the end of a list of operations, from the first that was called at t or later.
func (c *run) calledFrom(ops []int32, t int64) []int32 {
	return ops[sort.Search(len(ops), func(i int) bool { return c.h.Row(int(ops[i])).Call >= t }):]
}

// explains returns a disturbance that overlaps an operation.
func (list cover) explains(r *history.Row) (why cause, found bool) {
	begun := sort.Search(len(list), func(i int) bool { return list[i].from > r.Return })
	if begun == 0 || list[begun-1].to < r.Call {
		return cause{}, false
	}
	return list[begun-1].cause, true
}
