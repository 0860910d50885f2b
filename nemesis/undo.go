package nemesis

import (
	"context"
	"errors"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// undoKind is a step such as "resume NODE".
func (n *Nemesis) undoKind(ctx context.Context, k *kind, o Order) error {
	faults := n.take(func(f *fault) bool { return f.kind == k && f.order.Node == o.Node })
	if len(faults) > 0 {
		return n.undoAll(ctx, faults)
	}
	if k == kill {
		return n.restartUnkilled(ctx, o)
	}
	op := o.op()
	return n.record(ctx, &op, func(context.Context) (string, error) {
		return "", fmt.Errorf("no %s is in force on it", k.Name)
	})
}

// restartUnkilled restarts a node that is running, or that died unasked.
func (n *Nemesis) restartUnkilled(ctx context.Context, o Order) error {
	node := n.cluster.Node(o.Node)
	if !node.Process().Running() {
		_, over := n.disturb(kill, o)
		return n.undo(ctx, &fault{kind: kill, order: o, effect: effect{undo: restart(node)}, over: over})
	}
	f, err := n.inject(ctx, kill, Order{Verb: kill.Name, Node: o.Node})
	if err != nil {
		return err
	}
	return n.end(ctx, f)
}

// end undoes one fault, unless another step has done so.
func (n *Nemesis) end(ctx context.Context, f *fault) error {
	return n.undoAll(ctx, n.take(func(other *fault) bool { return other == f && f.undo != nil }))
}

// Heal undoes every fault that can be undone.
func (n *Nemesis) Heal(ctx context.Context) error {
	return n.undoAll(ctx, n.take(func(f *fault) bool { return f.undo != nil }))
}

// undoAll restarts nodes last, so that they find their files and links whole,
// and together, since one may not recover without another.
func (n *Nemesis) undoAll(ctx context.Context, faults []*fault) (err error) {
	for _, f := range faults {
		if f.kind != kill {
			err = errors.Join(err, n.undo(ctx, f))
		}
	}
	var restarts errgroup.Group
	for _, f := range faults {
		if f.kind == kill {
			restarts.Go(func() error { return n.undo(ctx, f) })
		}
	}
	return errors.Join(err, restarts.Wait())
}

func (n *Nemesis) undo(ctx context.Context, f *fault) error {
	op := f.order.op()
	op.Kind, op.Undoes, op.Opens = history.Kind(f.kind.undoneBy), f.line.ID, f.kind == kill
	if err := n.record(ctx, &op, f.undo); err != nil {
		return err
	}
	if f.kind == kill {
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
