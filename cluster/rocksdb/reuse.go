package rocksdb

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
)

// Inherit keeps the processes, and nothing else: each closes its database, and
// its folder is emptied.
func (p *plan) Inherit(ctx context.Context, from cluster.Cluster, env cluster.Env) (cluster.Cluster, cluster.Software, error) {
	old := from.(*running)
	ownLibrary := func(m *member) bool {
		return m.software != (software{}) || len(m.upgrades) > 0
	}
	ownStart := func(p *plan) bool { return p.UpgradeFrom != "" || p.Data != "" }
	if ownStart(p) || ownStart(old.plan) || slices.ContainsFunc(slices.Concat(p.members, old.plan.members), ownLibrary) {
		return nil, cluster.Software{}, cluster.ErrNotInherited
	}
	p.shared = old.plan.shared
	for _, m := range p.members {
		m.options.Library, m.Release = p.shared, p.shared.Release
	}
	software := p.software()
	if err := p.options.CheckBlobs(); err != nil {
		return nil, software, err
	}
	if err := p.inspect(ctx, p.options.Nodes); err != nil {
		return nil, software, err
	}
	// Reading options back takes a process, which is too slow for each case. Prepare
	// has checked the user's options, and the open below fails if this case's options
	// conflict. One conflict shows only at a write, so it is still tried here.
	if slices.Contains(p.options.Durabilities, capi.Durability{NoWAL: true}) && p.options.Primary().DB().Value("recycle_log_file_num") != "" {
		if _, err := p.options.Primary().Try(ctx); err != nil {
			return nil, software, err
		}
	}
	// The primary goes last, since the others read its folder.
	for _, in := range slices.Backward(old.Instances) {
		if err := in.Forget(ctx); err != nil {
			return nil, software, errors.Join(cluster.ErrNotInherited, err)
		}
	}
	c, err := p.start(ctx, env, slices.Concat(old.Instances, old.idle))
	if err != nil && refusedOptions.MatchString(err.Error()) && old.reconnect(ctx) == nil {
		return nil, software, cluster.Unsupported("%v", err)
	}
	return c, software, err
}

var refusedOptions = regexp.MustCompile(`^primary did not open: (Invalid argument|Not implemented)`)

// reconnect keeps the nodes of a cluster whose successor did not start.
func (r *running) reconnect(ctx context.Context) (err error) {
	for _, in := range slices.Concat(r.Instances, r.idle) {
		err = errors.Join(err, in.Connect(ctx))
	}
	return err
}
