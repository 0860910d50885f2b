package hugegraph

import (
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/launch"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// auditRecovery is how long the audit waits for elections, and for a Server to learn who won them.
const auditRecovery = 2 * time.Minute

var (
	_ cluster.AuditGuide    = (*running)(nil)
	_ cluster.AuditGuide    = (*attached)(nil)
	_ cluster.CounterKeeper = (*running)(nil)
)

// newLayout has what is the same for a cluster of the run's own and an attached one. HugeGraph
// states no bound on a cache's age, so it is held to the lease that is proposed for it.
func newLayout(nodes []history.Node, times launch.Protocol) cluster.Layout {
	return cluster.Layout{
		Nodes: nodes, Links: topology.Links, Timeout: operationTimeout, Recovery: auditRecovery,
		Promise: []string{"staleness=" + lagOf(times).String()},
	}
}

func lagOf(times launch.Protocol) time.Duration {
	lease, _, _ := times.Times()
	return lease
}

// Access implements cluster.AuditGuide.
func (r *running) Access(node, key string, _ int64) cluster.KeyAccess {
	return r.client.Access(node, key, lagOf(r.plan.settings.Protocol))
}

// AuditKey implements cluster.AuditGuide.
func (r *running) AuditKey(node, verb, name string) string {
	return r.client.AuditKey(node, verb, name)
}

// Access implements cluster.AuditGuide.
func (a *attached) Access(node, key string, _ int64) cluster.KeyAccess {
	return a.client.Access(node, key, lagOf(launch.Protocol{}))
}

// AuditKey implements cluster.AuditGuide.
func (a *attached) AuditKey(node, verb, name string) string {
	return a.client.AuditKey(node, verb, name)
}
