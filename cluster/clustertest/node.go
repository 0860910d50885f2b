package clustertest

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
)

// errReset is what a client sees when a node ends before it has answered.
var errReset = errors.New("connection reset")

// memoryNode is a node of [Runtime]. Its processes have the id 0.
type memoryNode struct {
	spec cluster.NodeSpec
	addr netip.Addr

	mu      sync.Mutex
	process *cluster.Process
	// resumed is nil unless the node is paused. It is closed when the pause ends.
	resumed chan struct{}
}

var (
	_ cluster.Pauser  = (*memoryNode)(nil)
	_ cluster.Stopper = (*memoryNode)(nil)
)

func (n *memoryNode) Name() string { return n.spec.Name }

func (n *memoryNode) Addr() netip.Addr { return n.addr }

func (n *memoryNode) Data() string { return n.spec.Data }

func (n *memoryNode) Process() *cluster.Process {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.process
}

func (n *memoryNode) Start(ctx context.Context, _ cluster.Command) error { return n.Restart(ctx) }

func (n *memoryNode) Restart(context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process.Running() {
		return errors.New("it is already running")
	}
	n.process, n.resumed = &cluster.Process{Done: make(chan struct{})}, nil
	return nil
}

// Signal pauses or resumes the node. Any other signal ends it.
func (n *memoryNode) Signal(_ context.Context, sig syscall.Signal) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	switch {
	case !n.process.Running():
		return errors.New("it is not running")
	case sig == syscall.SIGSTOP && n.resumed == nil:
		n.resumed = make(chan struct{})
	case sig == syscall.SIGCONT && n.resumed != nil:
		close(n.resumed)
		n.resumed = nil
	case sig != syscall.SIGSTOP && sig != syscall.SIGCONT:
		n.process.Status = "signal: " + sig.String()
		if sig != syscall.SIGKILL && n.spec.OnCrash != nil {
			n.spec.OnCrash(n.process.Status)
		}
		close(n.process.Done)
	}
	return nil
}

// Shutdown implements cluster.Stopper. The store has nothing to save first.
func (n *memoryNode) Shutdown(ctx context.Context) error { return n.Signal(ctx, syscall.SIGKILL) }

// Pause implements cluster.Pauser. The signal takes effect at once, so it is its own proof.
func (n *memoryNode) Pause(ctx context.Context) error { return n.Signal(ctx, syscall.SIGSTOP) }

func (n *memoryNode) Resume(ctx context.Context) error { return n.Signal(ctx, syscall.SIGCONT) }

// waitWhilePaused holds a request as the socket of a paused process would.
func waitWhilePaused(ctx context.Context, node cluster.Node) error {
	n := node.(*memoryNode)
	n.mu.Lock()
	process, resumed := n.process, n.resumed
	n.mu.Unlock()
	if resumed == nil {
		return nil
	}
	select {
	case <-resumed:
		return nil
	case <-process.Done:
		return errReset
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
