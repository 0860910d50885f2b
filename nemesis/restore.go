package nemesis

import (
	"context"
	"errors"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
)

// Restore is Heal, and also restarts those of the nodes that ended by themselves or did not
// open. All come back together, and each must: they have no fault left to wait for.
func (n *Nemesis) Restore(ctx context.Context, nodes []string) error {
	n.restoring.Store(true)
	defer n.restoring.Store(false)
	if err := n.undoAll(ctx, n.takeUnspent(func(f *fault) bool { return f.undoable() && !f.kind.undoneBy.Opens }), nil); err != nil {
		return err
	}
	ended := n.takeUnspent((*fault).undoable)
	var restarts errgroup.Group
	for _, node := range nodes {
		if n.isDown(node) && !slices.ContainsFunc(ended, func(f *fault) bool { return n.restarts(f, node) }) {
			restarts.Go(func() error { return n.Revive(ctx, node) })
		}
	}
	return errors.Join(n.undoAll(ctx, ended, nil), restarts.Wait())
}

func (n *Nemesis) isDown(node string) bool {
	_, unopened := n.unopened.Load(node)
	return unopened || !n.isUp(node)
}

// restarts reports whether the undoing of a fault starts a node again.
func (n *Nemesis) restarts(f *fault, node string) bool {
	if f.order.Node == node {
		return true
	}
	// A power cut brings back every node on its disk that is not running by then.
	sharer, shared := n.cluster.(cluster.DiskSharer)
	return f.kind == powerCut && shared && slices.Contains(sharer.SameDisk(f.order.Node), node)
}

// Revive restarts a node that no fault is holding down. It leaves alone one that the run did not start.
func (n *Nemesis) Revive(ctx context.Context, node string) error {
	if _, foreign := n.cluster.Node(node).(cluster.FaultTaker); foreign {
		return nil
	}
	n.unloadAll(ctx, []string{node}, nil) // if it is not unloaded, the restart kills it
	return n.restartWithoutFault(ctx, Order{Verb: restart.Name, Node: node})
}

// Struck reports whether a fault has been aimed at a node.
func (n *Nemesis) Struck(node string) bool {
	_, struck := n.struck.Load(node)
	return struck
}

// Calm returns when the last fault ended, or 0 if there has been none.
func (n *Nemesis) Calm() int64 {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.lastEnded
}
