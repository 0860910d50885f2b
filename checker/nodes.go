package checker

import (
	"slices"
	"sort"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/checker/internal/register"
	"github.com/stalemate-dev/stalemate/history"
)

// node is what the history tells of one node.
type node struct {
	name, role     string
	selfRefreshing bool
	// asked says that the node was sent a read, and written that it acknowledged a write.
	asked, written bool
	// loaded says that a workload read from it. The script is client 0.
	loaded bool
	// probed says that the availability check judges it.
	probed bool
	// marksRefreshes says that the history marks the moments when its view changes.
	marksRefreshes bool
	// opens is when it may have started afresh; refreshes is when its view may
	// have changed other than by a write.
	opens, refreshes periods
	// pendingOpens and pendingRefreshes are those whose end is not yet known.
	pendingOpens, pendingRefreshes []int
}

type period struct{ from, to int64 }

// periods are in order of their start.
type periods []period

// merged joins the periods that overlap, in place.
func (list periods) merged() periods {
	kept := list[:0]
	for _, p := range list {
		if n := len(kept) - 1; n >= 0 && p.from <= kept[n].to {
			kept[n].to = max(kept[n].to, p.to)
		} else {
			kept = append(kept, p)
		}
	}
	return kept
}

// gap numbers the gap between merged periods that holds all of r, or returns -1.
func (list periods) gap(r *register.Read) int {
	i := sort.Search(len(list), func(i int) bool { return list[i].to >= r.Call })
	if i < len(list) && list[i].from <= r.Return {
		return -1
	}
	return i
}

func (ix *index) nodeOf(r *history.Row) int32 { return ix.nodeAt[r.Node] - 1 }

func (ix *index) noteNode(i int, r *history.Row, kind history.Kind) {
	if short := int(r.Node) + 1 - len(ix.nodeAt); short > 0 {
		ix.nodeAt = append(ix.nodeAt, make([]int32, short)...)
	}
	if ix.nodeAt[r.Node] == 0 {
		ix.nodes = append(ix.nodes, node{name: ix.h.Text(r.Node)})
		ix.nodeAt[r.Node] = int32(len(ix.nodes))
	}
	n := &ix.nodes[ix.nodeOf(r)]
	read := (kind == history.Get || kind == history.Scan) && !r.Fault() && !r.Audit()
	n.asked = n.asked || read
	n.loaded = n.loaded || read && r.Client() != 0 && r.Expect() == ""
	n.written = n.written || ix.verbs[i].writes() && r.Outcome() == history.OK
	n.marksRefreshes = n.marksRefreshes || r.Opens() || kind == history.CatchUp || read && r.Since != history.NoTime
	if r.Opens() || kind == history.CatchUp || r.Fresh() {
		n.noteRefresh(r, period{ix.ran(r.Call), ix.ran(r.Return)})
	}
}

// noteRefresh records an open, a catch-up or a fresh read. One with an unknown
// outcome may take effect until the node's next open completes.
func (n *node) noteRefresh(r *history.Row, p period) {
	if r.Outcome() == history.Unknown {
		p.to = register.Never
		n.pendingRefreshes = append(n.pendingRefreshes, len(n.refreshes))
		if r.Opens() {
			n.pendingOpens = append(n.pendingOpens, len(n.opens))
		}
	} else if r.Opens() && r.Outcome() != history.Refused {
		for _, i := range n.pendingOpens {
			n.opens[i].to = p.to
		}
		for _, i := range n.pendingRefreshes {
			n.refreshes[i].to = p.to
		}
		n.pendingOpens, n.pendingRefreshes = nil, nil
	}
	n.refreshes = append(n.refreshes, p)
	if r.Opens() {
		n.opens = append(n.opens, p)
	}
}

func (ix *index) finishNodes() {
	written := 0
	for i := range ix.nodes {
		if ix.nodes[i].written {
			written++
		}
	}
	described := ix.h.Header.Nodes
	for _, n := range described {
		ix.roles[n.Name] = n.Role
	}
	for i := range ix.nodes {
		n := &ix.nodes[i]
		n.opens, n.refreshes = n.opens.merged(), n.refreshes.merged()
		n.selfRefreshing = !n.marksRefreshes && (!n.written || written > 1)
		if at := slices.IndexFunc(described, func(d history.Node) bool { return d.Name == n.name }); at >= 0 {
			n.role, n.selfRefreshing = described[at].Role, described[at].SelfRefreshing
		}
		ix.roles[n.name] = n.role
	}
}

// label names a node in a sentence. A bare history may name none.
func (n *node) label() string {
	if n.name == "" {
		return "the node"
	}
	return words.Clip(n.name)
}

// isProbe reports whether an operation is a client's read or write. A system's
// own, such as a compaction, may take as long as it likes.
func (ix *index) isProbe(i int) bool {
	r := ix.h.Row(i)
	return (verbOf(ix.h.Kind(i)) != other || ix.isTxn(i)) && !r.Fault() && !r.Part() && !r.Audit()
}

// served reports whether a node served an operation. To lose a race, or to fail as the
// scenario expects, is to be served.
func (ix *index) served(op int) bool {
	r := ix.h.Row(op)
	return r.Outcome() == history.OK || ix.lostRace(op) || r.Outcome() == history.Fail && r.Expect() == history.Fail
}

// lostRace reports whether an operation failed in the way that it may when another gets there first.
func (ix *index) lostRace(op int) bool {
	kind := ix.h.Kind(op)
	return ix.h.Row(op).Outcome() == history.Fail && (kind == history.Create || kind == history.CAS || ix.isTxn(op))
}
