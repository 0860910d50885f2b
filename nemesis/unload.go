package nemesis

import (
	"context"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
)

// unloadAll has nodes let go of their data, and keeps their processes for their next restart. It
// reports false if the caller must end those processes after all. detach, if not nil, is called once no
// client can get an answer from the nodes.
func (n *Nemesis) unloadAll(ctx context.Context, nodes []string, detach func() error) bool {
	unloader, can := n.cluster.(cluster.Unloader)
	if !can || !n.KeepProcesses || !unloader.CanUnload() || n.anyInForce(blocksUnloading) {
		return false
	}
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(name string) bool { return !n.cluster.Node(name).Process().Running() })
	for _, name := range nodes {
		unloader.Disconnect(name)
	}
	if len(nodes) == 0 || detach != nil && detach() != nil {
		return false
	}
	// A disk's writer comes first in the list, and the others read its files.
	for _, name := range slices.Backward(nodes) {
		if unloader.Unload(ctx, name) != nil {
			return false
		}
		n.unloaded.Store(name, n.cluster.Node(name).Process())
	}
	return true
}

// blocksUnloading reports whether a fault could hold a node up, or fire as it closes its files.
func blocksUnloading(f *fault) bool { return f.rule != nil || f.kind == pause }

func (n *Nemesis) anyInForce(match func(*fault) bool) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.ContainsFunc(n.inForce, match)
}

// isUp reports whether a node's process runs, and has not been unloaded.
func (n *Nemesis) isUp(name string) bool {
	process := n.cluster.Node(name).Process()
	unloaded, _ := n.unloaded.Load(name)
	return process.Running() && unloaded != process
}
