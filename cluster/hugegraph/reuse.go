package hugegraph

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

const (
	// maxReuses keeps the schema, which every scan lists whole, from growing for ever.
	maxReuses = 800
	// recoveryTimeout is how long a healed cluster has to serve again.
	recoveryTimeout = 30 * time.Second
)

// Inherit keeps the cluster as it is, and gives the plan's keys names that no
// earlier plan has used. Deleting the old ones would not do, since a Server that
// goes on serving them is just what is being tested.
func (p *plan) Inherit(ctx context.Context, from cluster.Cluster, env cluster.Env) (cluster.Cluster, cluster.Software, error) {
	r := from.(*running)
	if r.reuses >= maxReuses || !p.canUse(r) {
		return nil, cluster.Software{}, cluster.ErrNotInherited
	}
	r.recorder, r.client = env.Recorder, r.nextClient(p, env)
	if err := r.awaitHealthy(ctx); err != nil {
		return nil, cluster.Software{}, errors.Join(cluster.ErrNotInherited, err)
	}
	r.sentAtStart = r.sent()
	return r, r.plan.software, nil
}

// Share implements cluster.Sharer.
func (p *plan) Share(host cluster.Cluster, env cluster.Env) (cluster.Cluster, cluster.Software, error) {
	r := host.(*running)
	if !p.canUse(r) {
		return nil, cluster.Software{}, errors.New("the cases of a wave need different nodes")
	}
	return &running{plan: r.plan, topology: r.topology, client: r.nextClient(p, env), recorder: env.Recorder}, r.plan.software, nil
}

// canUse reports whether a cluster has all that the plan's steps need.
func (p *plan) canUse(r *running) bool {
	first := r.plan
	return !p.exclusive && !first.exclusive && reflect.DeepEqual(p.settings, first.settings) &&
		(!p.needs.Gremlin || first.needs.Gremlin) && (!p.needs.NewerStore || first.needs.NewerStore) &&
		(!p.partitions || first.runtime.Partitions) && (!p.needs.Store || len(r.topology.Role(topology.Store)) > 0)
}

func (r *running) nextClient(p *plan, env cluster.Env) *client.Client {
	r.reuses++
	return r.client.ForRun(env.Recorder, fmt.Sprintf("case%d_", r.reuses), p.lists)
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
