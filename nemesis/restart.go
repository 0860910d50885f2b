package nemesis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

var (
	timeoutParam = cluster.Param{
		Name: "timeout", Help: "how long to wait for the node", Type: cluster.Duration, Min: float64(time.Millisecond), Max: float64(time.Hour),
	}
	softwareParams = []cluster.Param{{Name: "release", Help: "the release to come back on"}, {Name: "build", Help: "or the path of a build"}}
)

// restart undoes every fault that ends a node's processes. Opens is what makes
// the nemesis undo those faults last.
var restart = cluster.Verb{
	Name: "restart", Opens: true, Params: []cluster.Param{timeoutParam},
	Help: "starts the node again with its data, killing it first if it is running",
}

// restartWithoutFault restarts a node that crashed by itself, or first kills a running one.
func (n *Nemesis) restartWithoutFault(ctx context.Context, o Order) error {
	if n.isUp(o.Node) {
		if _, err := n.inject(ctx, kill, Order{Verb: kill.Name, Node: o.Node, mayHaveEnded: true}); err != nil {
			return err
		}
		return n.undoAll(ctx, n.undoneBy(o), o.Params)
	}
	_, over := n.disturb(kill, o)
	defer over()
	return n.startAgain(ctx, o.Node, 0, o.Params)
}

// comeBack is effect.recover for a fault that ends one node.
func (t target) comeBack(ctx context.Context, cause int64, how cluster.Params) error {
	return t.nemesis.startAgain(ctx, t.Node, cause, how)
}

// startAgain starts a node that has ended, and waits until it serves.
func (n *Nemesis) startAgain(ctx context.Context, name string, cause int64, how cluster.Params) error {
	node := n.cluster.Node(name)
	op := Order{Verb: restart.Name, Node: name, Params: how}.op()
	op.Undoes, op.Opens = cause, true
	err := n.record(ctx, &op, func(ctx context.Context) (_ string, err error) {
		if own, ok := node.(cluster.FaultTaker); ok {
			return own.Undo(ctx, "kill")
		}
		if unloaded, _ := n.unloaded.LoadAndDelete(name); unloaded == node.Process() && node.Process().Running() {
			return fmt.Sprintf("process %d was kept", node.Process().PID), nil
		}
		if release, build := how.Text("release", ""), how.Text("build", ""); release+build != "" {
			err = n.cluster.(cluster.Upgrader).StartOn(ctx, name, release, build)
		} else if own, ok := n.cluster.(cluster.Restarter); ok {
			err = own.Restart(ctx, name)
		} else {
			err = node.Restart(ctx)
		}
		if err != nil {
			return "", err
		}
		return fmt.Sprintf("new process %d", node.Process().PID), nil
	})
	if err == nil {
		n.awaitRecovery(ctx, name, how)
	}
	return err
}

// awaitRecovery records whether a restarted node came back. With no other fault
// in force it must: failing to survive kill -9 is a finding.
func (n *Nemesis) awaitRecovery(ctx context.Context, node string, how cluster.Params) {
	op := history.Op{Node: node, Kind: "open", Opens: true, Expect: history.OK}
	n.mu.Lock()
	endedBefore := n.ended
	n.mu.Unlock()
	waiting := ctx
	if limit := how.Duration(timeoutParam.Name, 0); limit > 0 {
		var cancel context.CancelFunc
		waiting, cancel = n.recorder.WithTimeout(ctx, limit, errors.New("not serving after "+limit.String()))
		defer cancel()
	}
	n.recorder.Begin(&op)
	reply := n.cluster.Recover(waiting, cluster.Request{Op: op, Params: how})
	n.mu.Lock()
	others := n.begun > endedBefore+1 && !n.restoring.Load()
	n.mu.Unlock()
	if others || reply.Excused || ctx.Err() != nil {
		op.Expect = history.Any
	}
	op.Outcome, op.Error, op.Revokes, op.Inside = reply.Outcome, reply.Error, reply.Revokes, reply.Inside
	op.Excuse = reply.Excuse()
	n.unopened.Delete(node)
	if op.Outcome != history.OK {
		n.unopened.Store(node, true)
	}
	n.recorder.End(&op)
}
