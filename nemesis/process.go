package nemesis

import (
	"context"
	"errors"
	"fmt"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
)

var kill = &kind{
	Verb:     cluster.Verb{Name: "kill", Help: "sends SIGKILL to all the node's processes, so it flushes and closes nothing"},
	undoneBy: restart, ends: []*kind{pause}, usual: true,
	inject: func(ctx context.Context, t target) (effect, error) {
		p := t.node.Process()
		if !p.Running() && !t.mayHaveEnded {
			return effect{}, errors.New("it is not running")
		}
		if err := endProcesses(ctx, t.node); err != nil {
			return effect{}, err
		}
		return effect{proof: fmt.Sprintf("process %d ended, %s", p.PID, p.Status), recover: t.comeBack}, nil
	},
}

// endProcesses kills a node, and waits until it has ended. The signal fails if it has ended or is just ending by itself, which is as good.
func endProcesses(ctx context.Context, node cluster.Node) error {
	process := node.Process()
	err := node.Signal(ctx, syscall.SIGKILL)
	select {
	case <-process.Done:
		return nil
	case <-ctx.Done():
		return errors.Join(err, context.Cause(ctx))
	}
}

var shutdown = &kind{
	Verb: cluster.Verb{
		Name: "shutdown", Params: []cluster.Param{timeoutParam},
		Help: "sends SIGTERM, and waits until the node has ended",
	},
	undoneBy: restart, ends: []*kind{pause},
	inject: func(ctx context.Context, t target) (effect, error) {
		node, ok := t.node.(cluster.Stopper)
		if !ok {
			return effect{}, errors.New("this runtime cannot ask a node to end")
		}
		p := t.node.Process()
		// A paused node would never see the signal.
		if err := t.node.Signal(ctx, syscall.SIGCONT); err != nil {
			return effect{}, err
		}
		if err := node.Shutdown(ctx); err != nil {
			return effect{}, err
		}
		return effect{proof: fmt.Sprintf("process %d ended, %s", p.PID, p.Status), recover: t.comeBack}, nil
	},
}

var pause = &kind{
	Verb:     cluster.Verb{Name: "pause", Help: "stops all the node's processes; its sockets stay open, so peers see silence"},
	undoneBy: cluster.Verb{Name: "resume", Help: "continues a paused node"},
	usual:    true, passes: true,
	inject: func(ctx context.Context, t target) (effect, error) {
		node := cluster.PauserOf(t.node)
		resume := func(ctx context.Context) (string, error) { return "process no longer in state T", node.Resume(ctx) }
		return effect{proof: "process state T", undo: resume}, node.Pause(ctx)
	},
}
