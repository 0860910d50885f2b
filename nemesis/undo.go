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
	faults := n.take(func(f *fault) bool { return f.kind.undoneBy.Name == o.Verb && f.order.Node == o.Node })
	if len(faults) > 0 {
		return n.undoAll(ctx, faults)
	}
	if k.undoneBy.Opens {
		return n.restartWithoutFault(ctx, k, o)
	}
	op := o.op()
	return n.record(ctx, &op, func(context.Context) (string, error) {
		return "", fmt.Errorf("no %s is in force on it", k.Name)
	})
}

// restartWithoutFault restarts a node that crashed by itself, or first ends a running one with k.
func (n *Nemesis) restartWithoutFault(ctx context.Context, k *kind, o Order) error {
	node := n.cluster.Node(o.Node)
	if !node.Process().Running() {
		_, over := n.disturb(k, o)
		return n.undo(ctx, &fault{kind: k, order: o, effect: effect{undo: startAgain(node)}, over: over})
	}
	f, err := n.inject(ctx, k, Order{Verb: k.Name, Node: o.Node})
	if err != nil {
		return err
	}
	return n.end(ctx, f)
}

// end undoes one fault, unless another step has done so.
func (n *Nemesis) end(ctx context.Context, f *fault) error {
	return n.undoAll(ctx, n.take(func(other *fault) bool { return other == f && f.undoable() }))
}

// Heal undoes every fault that can be undone.
func (n *Nemesis) Heal(ctx context.Context) error {
	return n.undoAll(ctx, n.takeUnspent((*fault).undoable))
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
// and together, since one may not recover without another.
func (n *Nemesis) undoAll(ctx context.Context, faults []*fault) (err error) {
	for _, f := range faults {
		if !f.kind.undoneBy.Opens {
			err = errors.Join(err, n.undo(ctx, f))
		}
	}
	var restarts errgroup.Group
	for _, f := range faults {
		if f.kind.undoneBy.Opens {
			restarts.Go(func() error { return n.undo(ctx, f) })
		}
	}
	return errors.Join(err, restarts.Wait())
}

func (n *Nemesis) undo(ctx context.Context, f *fault) error {
	if f.disarm != nil {
		if err := f.disarm(ctx); err != nil {
			f.prove = func() (string, error) { return "", err }
			f.over()
			return n.conclude(f)
		}
	}
	if f.recover != nil {
		defer f.over()
		return errors.Join(n.conclude(f), f.recover(ctx, f.line.ID))
	}
	op := f.order.op()
	op.Kind, op.Undoes, op.Opens = history.Kind(cmp.Or(f.kind.undoneBy.Name, "heal")), f.line.ID, f.kind.undoneBy.Opens
	if err := n.record(ctx, &op, f.undo); err != nil {
		return err
	}
	if f.kind.undoneBy.Opens {
		n.recoverNode(ctx, f.order.Node)
	}
	f.over()
	return n.conclude(f)
}

// recoverNode records whether a restarted node came back. With no other fault
// in force it must: failing to survive kill -9 is a finding.
func (n *Nemesis) recoverNode(ctx context.Context, node string) {
	op := history.Op{Node: node, Kind: "open", Opens: true, Expect: history.OK}
	n.mu.Lock()
	endedBefore := n.ended
	n.mu.Unlock()
	n.recorder.Begin(&op)
	reply := n.cluster.Recover(ctx, cluster.Request{Op: op})
	n.mu.Lock()
	others := n.begun > endedBefore+1
	n.mu.Unlock()
	if others || reply.Excused || ctx.Err() != nil {
		op.Expect = history.Any
	}
	op.Outcome, op.Error, op.Revokes, op.Inside = reply.Outcome, reply.Error, reply.Revokes, reply.Inside
	n.recorder.End(&op)
}
