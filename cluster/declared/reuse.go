package declared

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/client"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	// maxReuses keeps new clusters frequent, for the bugs that need an empty store.
	maxReuses = 7
	// slowStart is how long a cluster must take to start for its reuse to be worth that.
	slowStart = 500 * time.Millisecond
)

var _ cluster.Reuser = (*plan)(nil)

// Inherit keeps the nodes and their data, and gives the plan's keys a prefix that no earlier plan has used.
func (p *plan) Inherit(ctx context.Context, from cluster.Cluster, env cluster.Env) (cluster.Cluster, cluster.Software, error) {
	r, started := from.(*running) // the nodes of an attached cluster were not
	if !started || r.reshaped.Load() || r.reuses == maxReuses || r.startup < slowStart || !p.canFollow(r.plan) || slices.ContainsFunc(r.members, (*member).isMarked) {
		return nil, cluster.Software{}, cluster.ErrNotInherited
	}
	r.reuses++
	r.client.Close() // a driver may remember what it has seen
	r.begin(env)
	for _, m := range r.members {
		starting, cancel := r.within(ctx, r.file.StartTimeout)
		err := r.awaitReady(starting, m, func() bool { return false })
		cancel()
		if err == nil {
			err = r.client.Connect(ctx, m.Target)
		}
		if err != nil {
			return nil, cluster.Software{}, errors.Join(cluster.ErrNotInherited, err)
		}
	}
	return r, r.software, nil
}

// canFollow reports whether a plan asks for the same nodes as the first, and for nothing that Prepare would have to see to.
// What a verb of the file's own does to the store is unknown.
func (p *plan) canFollow(first *plan) bool {
	return maps.Equal(p.counts, first.counts) && maps.Equal(p.values, first.values) && reflect.DeepEqual(p.promises, first.promises) &&
		p.late == nil && first.late == nil && p.upgrades == nil && first.upgrades == nil && !p.usesOwnVerb && !first.usesOwnVerb &&
		(first.want.Abilities().Partitions || p.checkPartitions() == nil)
}

// isMarked reports whether a fault has left the node in a state that would excuse the next case's failures.
func (m *member) isMarked() bool {
	return m.damaged.Load() || m.metErrors.Load() || m.reinstalled.Load()
}

// begin gives the cluster what belongs to one history.
func (r *running) begin(env cluster.Env) {
	r.beginning.Lock()
	defer r.beginning.Unlock()
	r.env, r.ledger = env, newLedger(r.promises)
	r.lastFault.Store(0)
	r.client = client.New(r.file, client.Watch{Recorder: env.Recorder, Logs: env.Logs, LastDisturbed: r.lastDisturbed})
}

// keyPrefix is that of the present history's keys, as the store has them.
func (r *running) keyPrefix() string {
	if r.reuses == 0 {
		return ""
	}
	return fmt.Sprintf("case%d_", r.reuses)
}

// withPrefix returns a request for the keys that begin with a prefix.
func withPrefix(prefix string, req cluster.Request) cluster.Request {
	req.Items, req.Steps = slices.Clone(req.Items), slices.Clone(req.Steps)
	if req.Kind == history.Scan {
		req.Prefix = prefix + req.Prefix
	} else if commonVerbs[req.Kind].Operands == cluster.Key || commonVerbs[req.Kind].Operands == cluster.KeyValue {
		req.Key = prefix + req.Key
	}
	for i := range req.Items {
		req.Items[i].Key = prefix + req.Items[i].Key
	}
	for i := range req.Steps {
		req.Steps[i].Key = prefix + req.Steps[i].Key
	}
	return req
}

// withoutPrefix returns the items that have a prefix, less that. A driver that ignores
// a scan's prefix must not bring other keys into the history.
func withoutPrefix(prefix string, items []history.Item) []history.Item {
	items = slices.DeleteFunc(items, func(item history.Item) bool { return !strings.HasPrefix(item.Key, prefix) })
	for i := range items {
		items[i].Key = strings.TrimPrefix(items[i].Key, prefix)
	}
	return items
}
