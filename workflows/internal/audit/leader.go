package audit

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// group is the nodes of a role whose followers refuse some verbs. The plan gives such reads to the
// first of them, and each read then goes from node to node until one takes it.
type group struct {
	nodes []*node
	// latest is the place of the node that answered last.
	latest atomic.Int32
}

func (a *Audit) findLedRoles() {
	groups := map[string]*group{}
	for _, n := range a.nodes {
		for kind, v := range n.verbs {
			if slices.Contains(a.Layout.Selectors, cluster.Selection{Name: v.Leader, Role: n.Role}) {
				n.leaderTakes[kind] = true
			}
		}
		if len(n.leaderTakes) == 0 {
			continue
		}
		if groups[n.Role] == nil {
			groups[n.Role] = new(group)
		}
		n.group = groups[n.Role]
		n.group.nodes = append(n.group.nodes, n)
		if first := n.group.nodes[0]; n.leaderTakes[history.Get] || n.leaderTakes[history.Scan] || n.leaderTakes[history.Txn] {
			first.used = first.used || n.used
		}
	}
}

// isAskedFor reports whether the plan may give the node a read of this kind.
func (n *node) isAskedFor(kind history.Kind) bool {
	return n.takes(kind) && (!n.leaderTakes[kind] || n == n.group.nodes[0])
}

// ask is persist for a read of one node, which may stand for its group.
func (a *Audit) ask(ctx context.Context, q question) history.Op {
	planned := q.attempts[0]
	n, kind := planned.node, history.Kind(planned.call.Verb.Name)
	if !n.leaderTakes[kind] {
		read, _ := a.persist(ctx, q)
		return read
	}
	nodes, from := n.group.nodes, n.group.latest.Load()
	q.attempts = nil
	for _, other := range slices.Concat(nodes[from:], nodes[:from]) {
		q.attempts = append(q.attempts, other.attempt(kind, planned.call.Args[0]))
	}
	read, last := a.persist(ctx, q)
	n.group.latest.Store(int32(slices.Index(nodes, last.node)))
	if last.node.givenUp.Load() {
		n.givenUp.Store(true)
	}
	return read
}
