package rocksdb

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

var (
	_ cluster.Unloader    = (*running)(nil)
	_ cluster.Reinstaller = (*running)(nil)
)

var errDisconnected = errors.New("the node lost its power")

// CanUnload implements cluster.Unloader. A load inside a node has a connection of its own, and
// a follower changes its own folder as it closes.
func (r *running) CanUnload() bool {
	return !r.plan.load.any && r.plan.UpgradeFrom == "" &&
		!slices.ContainsFunc(r.plan.members, func(m *member) bool { return len(m.upgrades) > 0 || m.Role == follower })
}

// Disconnect implements cluster.Unloader.
func (r *running) Disconnect(name string) {
	if l := r.instance(name).link.Load(); l != nil {
		l.disconnect(errDisconnected)
	}
}

// Unload implements cluster.Unloader.
func (r *running) Unload(ctx context.Context, name string) error {
	in := r.instance(name)
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	// A call that nobody waits for any more could otherwise take effect after the next open.
	for in.busy.Load() > 0 {
		if err := pace.Sleep(ctx, 200*time.Microsecond); err != nil {
			return err
		}
	}
	l := in.link.Load()
	if l == nil {
		return errDown
	}
	_, err := in.send(ctx, l, node.Request{Action: node.Close}, func() {})
	return err
}

// Reinstall implements cluster.Reinstaller.
func (r *running) Reinstall(ctx context.Context, name string) error {
	in := r.instance(name)
	in.uncreated.Store(in.Role == primary)
	_, err := in.ownFolder().Change(ctx, cluster.FileChange{Action: cluster.EmptyFolder})
	return err
}

// creating returns the configuration for the one open that makes the database.
func creating(config node.Config) *node.Config {
	config.Create, config.Options = true, append(slices.Clip(config.Options), options.Creating)
	return &config
}
