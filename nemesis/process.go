package nemesis

import (
	"context"
	"fmt"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
)

// restart undoes every fault that ends a node's processes. Opens is what makes
// the nemesis wait for the node to recover, and record whether it did.
var restart = cluster.Verb{Name: "restart", Opens: true, Help: "starts the node again with its data, killing it first if it is running"}

var kill = &kind{
	Verb:     cluster.Verb{Name: "kill", Help: "sends SIGKILL to all the node's processes, so it flushes and closes nothing"},
	undoneBy: restart, ends: []*kind{pause}, usual: true,
	inject: func(ctx context.Context, t target) (effect, error) {
		p := t.node.Process()
		if err := t.node.Signal(ctx, syscall.SIGKILL); err != nil {
			return effect{}, err
		}
		select {
		case <-p.Done:
			return effect{proof: fmt.Sprintf("process %d ended, %s", p.PID, p.Status), undo: startAgain(t.node)}, nil
		case <-ctx.Done():
			return effect{}, context.Cause(ctx)
		}
	},
}

// startAgain is the undo of a fault that restart undoes.
func startAgain(node cluster.Node) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		if err := node.Restart(ctx); err != nil {
			return "", err
		}
		return fmt.Sprintf("new process %d", node.Process().PID), nil
	}
}

var pause = &kind{
	Verb:     cluster.Verb{Name: "pause", Help: "stops all the node's processes; its sockets stay open, so peers see silence"},
	undoneBy: cluster.Verb{Name: "resume", Help: "continues a paused node"},
	usual:    true,
	inject: func(ctx context.Context, t target) (effect, error) {
		node := cluster.PauserOf(t.node)
		resume := func(ctx context.Context) (string, error) { return "process no longer in state T", node.Resume(ctx) }
		return effect{proof: "process state T", undo: resume}, node.Pause(ctx)
	},
}
