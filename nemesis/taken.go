package nemesis

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
)

// strike injects a fault, or has a node that is a cluster.FaultTaker do that in its own way.
func (k *kind) strike(ctx context.Context, t target) (e effect, err error) {
	node, own := t.node.(cluster.FaultTaker)
	if !own {
		return k.inject(ctx, t)
	}
	e.proof, err = node.Inject(ctx, k.Name)
	if k == kill {
		e.recover = t.comeBack
	} else {
		e.undo = func(ctx context.Context) (string, error) { return node.Undo(ctx, k.Name) }
	}
	return e, err
}
