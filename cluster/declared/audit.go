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

// reach says whose operations a fault on each node can make fail: those of the roles that its own
// is joined to, directly or through others. Nothing waits for a stale copy.
func (p *plan) reach() map[string][]string {
	reach := map[string][]string{}
	for _, n := range p.nodes {
		reach[n.Name] = []string{}
		if isStaleCopy(p.promises, p.file.Roles.Find(n.Role)) {
			continue
		}
		joined := p.joinedTo(n.Role)
		for _, other := range p.nodes {
			if other != n && slices.Contains(joined, other.Role) {
				reach[n.Name] = append(reach[n.Name], other.Name)
			}
		}
	}
	return reach
}

// joinedTo lists the roles whose nodes may talk to a node of a role: by peers, by starting after
// one another, or since they elect a leader. Other nodes do not know each other's ports.
func (p *plan) joinedTo(role string) (joined []string) {
	links := slices.Concat(p.links(false), p.links(true))
	for _, r := range p.roles() {
		for _, first := range r.After {
			links = append(links, cluster.Link{From: r.Name, To: string(first)})
		}
		if r.Leader != nil {
			links = append(links, cluster.Link{From: r.Name, To: r.Name})
		}
	}
	for next := []string{role}; len(next) > 0; next = next[1:] {
		for _, r := range p.roles() {
			if joins(links, next[0], r.Name) && !slices.Contains(joined, r.Name) {
				joined, next = append(joined, r.Name), append(next, r.Name)
			}
		}
	}
	return joined
}

// isStaleCopy reports whether the nodes of a role may be stale, and take no writes.
func isStaleCopy(promises spec.Promises, role *spec.Role) bool {
	_, stale := promises.MayBeStale[role.Name]
	return stale && !slices.ContainsFunc(writeKinds, func(kind history.Kind) bool { return role.Takes(string(kind)) })
}
