package nemesis

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/process"

	"github.com/stalemate-dev/stalemate/cluster"
)

// kill sends SIGKILL, so the node flushes and closes nothing.
var kill = &kind{
	Verb: cluster.Verb{Name: "kill"}, undoneBy: "restart", ends: pause,
	inject: func(ctx context.Context, t target) (effect, error) {
		p := t.node.Process()
		if err := t.node.Signal(ctx, syscall.SIGKILL); err != nil {
			return effect{}, err
		}
		select {
		case <-p.Done:
			return effect{proof: fmt.Sprintf("process %d ended, %s", p.PID, p.Status), undo: restart(t.node)}, nil
		case <-ctx.Done():
			return effect{}, context.Cause(ctx)
		}
	},
}

func restart(node cluster.Node) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		if err := node.Restart(ctx); err != nil {
			return "", err
		}
		return fmt.Sprintf("new process %d", node.Process().PID), nil
	}
}

// pause sends SIGSTOP. The node's sockets stay open, so peers see silence, not a reset.
var pause = &kind{
	Verb: cluster.Verb{Name: "pause"}, undoneBy: "resume",
	inject: func(ctx context.Context, t target) (effect, error) {
		return effect{
			proof: "process state T",
			undo: func(ctx context.Context) (string, error) {
				return "process no longer in state T", signalAndAwait(ctx, t.node, syscall.SIGCONT)
			},
		}, signalAndAwait(ctx, t.node, syscall.SIGSTOP)
	},
}

// signalAndAwait returns once every thread has stopped, or none is stopped.
// Threads obey one by one, and one that is still running can still answer.
func signalAndAwait(ctx context.Context, node cluster.Node, sig syscall.Signal) error {
	p := node.Process()
	if err := node.Signal(ctx, sig); err != nil {
		return err
	}
	for !threadsAre(ctx, p.PID, sig == syscall.SIGSTOP) {
		select {
		case <-time.After(200 * time.Microsecond):
		case <-p.Done:
			return errors.New("it ended with " + p.Status)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func threadsAre(ctx context.Context, pid int, stopped bool) bool {
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", pid))
	if err != nil {
		return false
	}
	for _, thread := range threads {
		id, _ := strconv.ParseInt(thread.Name(), 10, 32)
		state, err := (&process.Process{Pid: int32(id)}).StatusWithContext(ctx)
		if err != nil || (state[0] == process.Stop) != stopped {
			return false
		}
	}
	return true
}
