package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
)

// This file has what faults need of a running cluster, and what they tell it.

func (r *running) Disturb(d cluster.Disturbance) func() {
	r.Promises.FaultBegan(r.Now(), promise.Fault(d))
	return func() { r.Promises.FaultEnded(r.Now(), promise.Fault(d)) }
}

func (r *running) PowerCut(_ string, loss cluster.PowerLoss) {
	r.Promises.PowerCut(r.Now(), loss.Unsynced, loss.Partial)
}

// SameDisk lists every node: secondaries read the primary's folder, and followers link to its files.
func (r *running) SameDisk(string) (names []string) {
	for _, in := range r.Instances {
		names = append(names, in.Name)
	}
	return names
}

// FilterFiles asks the primary which tables are a family's.
func (r *running) FilterFiles(ctx context.Context, _ string, names []string, params cluster.Params) ([]string, error) {
	if !params.Has("family") {
		return names, nil
	}
	reply, err := r.Instances[0].Ask(ctx, &node.Tables{Family: params.Text("family", "")})
	if err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	if err != nil {
		return nil, fmt.Errorf("asking the primary for the family's files: %w", err)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(reply.Names, name) }), nil
}

// CanUnload implements cluster.Unloader. A load inside a node has a connection of its own, and
// a follower changes its own folder as it closes.
func (r *running) CanUnload() bool {
	return !r.plan.load.any && r.plan.UpgradeFrom == "" &&
		!slices.ContainsFunc(r.plan.members, func(m *member) bool { return len(m.upgrades) > 0 || m.Role == role.Follower })
}

func (r *running) Disconnect(name string) { r.Instance(name).CutPower() }

func (r *running) Unload(ctx context.Context, name string) error { return r.Instance(name).Unload(ctx) }

func (r *running) Reinstall(ctx context.Context, name string) error {
	in := r.Instance(name)
	in.Uncreated.Store(in.Role == role.Primary)
	return in.EmptyFolder(ctx)
}
