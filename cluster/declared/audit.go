package declared

import (
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
)

var _ cluster.AuditGuide = (*running)(nil)

// Access implements cluster.AuditGuide.
func (r *running) Access(node, _ string, _ int64) cluster.KeyAccess {
	return cluster.KeyAccess{Get: true, Scan: true, Lag: r.promises.MayBeStale[r.member(node).Role.Name]}
}

// AuditKey implements cluster.AuditGuide.
func (*running) AuditKey(_, _, name string) string { return name }

// recovery is how long the nodes may take to serve after the last fault. Several may need an election.
func (p *plan) recovery() time.Duration {
	if len(p.nodes) > 1 {
		return p.file.StartTimeout
	}
	return p.file.Timeout
}

// reach says whose operations a fault on each node can make fail. A node alone has no others,
// and nothing waits for a stale copy. Any other node may matter to all: a file lists the peers that
// a node is told of at its start, but not those that a driver or a probe introduces.
func (p *plan) reach() map[string][]string {
	reach := map[string][]string{}
	for _, n := range p.nodes {
		if isStaleCopy(p.promises, p.file.Roles.Find(n.Role)) {
			reach[n.Name] = []string{}
		}
	}
	return reach
}

// isStaleCopy reports whether the nodes of a role may be stale, and take no writes.
func isStaleCopy(promises spec.Promises, role *spec.Role) bool {
	_, stale := promises.MayBeStale[role.Name]
	return stale && !slices.ContainsFunc(writeKinds, func(kind history.Kind) bool { return role.Takes(string(kind)) })
}
