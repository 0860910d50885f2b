package nemesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// undoStep is a step such as "resume NODE". k is the first fault that its verb undoes.
func (n *Nemesis) undoStep(ctx context.Context, k *kind, o Order) error {
	if faults := n.undoneBy(o); len(faults) > 0 {
		return n.undoAll(ctx, faults, o.Params)
	}
	if k.undoneBy.Opens {
		return n.restartWithoutFault(ctx, o)
	}
	op := o.op()
	return n.record(ctx, &op, func(context.Context) (string, error) {
		return "", fmt.Errorf("no %s is in force on it", k.Name)
	})
}

// undoneBy takes the faults in force that a step ends. A power cut that was armed while its node was
// down is for the node's start, so the restart leaves it in force.
func (n *Nemesis) undoneBy(o Order) []*fault {
	down := false
	return n.take(func(f *fault) bool { // from the oldest on
		if f.kind.undoneBy.Name != o.Verb || f.order.Node != o.Node || down && f.kind == powerCut && f.disarm != nil {
			return false
		}
		down = down || f.kind != powerCut
		return true
	})
}

// end undoes one fault, unless another step has done so.
func (n *Nemesis) end(ctx context.Context, f *fault) error {
	return n.undoAll(ctx, n.take(func(other *fault) bool { return other == f && f.undoable() }), nil)
}

// Heal undoes every fault that can be undone.
func (n *Nemesis) Heal(ctx context.Context) error {
	return n.undoAll(ctx, n.takeUnspent((*fault).undoable), nil)
}

// endWhenSpent ends a fault after its last firing, unless a step ends it first.
func (n *Nemesis) endWhenSpent(f *fault) {
	if f.spent() {
		n.ending.Lock()
		defer n.ending.Unlock()
		_ = n.end(context.Background(), f) // a failure is in the fault's line
	}
}

// takeUnspent is take, once any fault that is ending by itself has ended.
func (n *Nemesis) takeUnspent(match func(*fault) bool) []*fault {
	n.ending.Lock()
	defer n.ending.Unlock()
	return n.take(match)
}

// undoAll restarts nodes last, so that they find their files and links whole,
// and together, since one may not recover without another. how has the step's parameters.
func (n *Nemesis) undoAll(ctx context.Context, faults []*fault, how cluster.Params) (err error) {
	for _, f := range faults {
		if !f.kind.undoneBy.Opens {
			err = errors.Join(err, n.undo(ctx, f, how))
		}
	}
	var restarts errgroup.Group
	for _, f := range faults {
		if f.kind.undoneBy.Opens {
			restarts.Go(func() error { return n.undo(ctx, f, how) })
		}
	}
	return errors.Join(err, restarts.Wait())
}

func (n *Nemesis) undo(ctx context.Context, f *fault, how cluster.Params) error {
	if f.disarm != nil {
		if err := f.disarm(ctx); err != nil {
			f.prove = func() (string, error) { return "", err }
			f.over()
			return n.conclude(f)
		}
	}
	if f.recover != nil {
		defer f.over()
		return errors.Join(n.conclude(f), f.recover(ctx, f.line.ID, how))
	}
	op := f.order.op()
	op.Kind, op.Undoes = history.Kind(cmp.Or(f.kind.undoneBy.Name, f.kind.completedBy, "heal")), f.line.ID
	if err := n.record(ctx, &op, f.undo); err != nil {
		return err
	}
	f.over()
	return n.conclude(f)
}
