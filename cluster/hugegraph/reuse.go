package hugegraph

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

const (
	// maxReuses keeps the schema, which every scan lists whole, from growing for ever.
	maxReuses = 200
	// recoveryTimeout is how long a healed cluster has to serve again.
	recoveryTimeout = 30 * time.Second
)

func (r *running) tag() string {
	if r.reuses == 0 {
		return ""
	}
	return fmt.Sprintf("case%d_", r.reuses)
}

// Inherit keeps the cluster as it is, and gives the plan's keys names that no
// earlier plan has used. Deleting the old ones would not do, since a Server that
// goes on serving them is just what is being tested.
func (p *plan) Inherit(ctx context.Context, from cluster.Cluster, env cluster.Env) (cluster.Cluster, cluster.Software, error) {
	r := from.(*running)
	first := r.plan
	if p.needsOwnCluster || first.needsOwnCluster || r.reuses == maxReuses ||
		!reflect.DeepEqual(p.settings, first.settings) ||
		p.needs.Gremlin && !first.needs.Gremlin || p.needs.NewerStore && !first.needs.NewerStore ||
		p.partitions && !first.runtime.Partitions || p.needs.Store && len(r.topology.Role(topology.Store)) == 0 {
		return nil, cluster.Software{}, cluster.ErrNotInherited
	}
	r.reuses, r.recorder = r.reuses+1, env.Recorder
	r.client.Next(env.Recorder, r.tag(), p.lists)
	if err := r.awaitHealthy(ctx); err != nil {
		return nil, cluster.Software{}, errors.Join(cluster.ErrNotInherited, err)
	}
	return r, first.software, nil
}

// awaitHealthy waits until every node serves, and every Server can write.
func (r *running) awaitHealthy(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, recoveryTimeout)
	defer cancel()
	if _, err := r.client.AwaitLeader(ctx); err != nil {
		return err
	}
	for _, m := range r.topology.Members {
		if err := r.client.AwaitReady(ctx, m); err != nil {
			return err
		}
	}
	if err := r.client.ResetReplicas(ctx); err != nil {
		return err
	}
	return r.client.Warm(ctx)
}
