package child

import (
	"context"
	"errors"
	"net/netip"
	"sync"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
)

// Handle controls a process that a runtime started, here or in a container.
type Handle struct {
	PID    int
	Signal func(context.Context, syscall.Signal) error
	// Wait blocks until the process ends, and says how it did.
	Wait func() string
}

// Node is the part of cluster.Node that is the same in every runtime: one
// process at a time, and knowing whether its end was asked for.
type Node struct {
	Spec    cluster.NodeSpec
	Address netip.Addr
	Launch  func(context.Context, cluster.Command) (Handle, error)

	mu      sync.Mutex
	last    cluster.Command
	handle  Handle
	process *cluster.Process
	killed  bool
	retired bool
}

// Name implements cluster.Node.
func (n *Node) Name() string { return n.Spec.Name }

// Addr implements cluster.Node.
func (n *Node) Addr() netip.Addr { return n.Address }

// Data implements cluster.Node.
func (n *Node) Data() string { return n.Spec.Data }

// Process implements cluster.Node.
func (n *Node) Process() *cluster.Process {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.process
}

// Start implements cluster.Node.
func (n *Node) Start(ctx context.Context, cmd cluster.Command) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.start(ctx, cmd)
}

// Restart implements cluster.Node.
func (n *Node) Restart(ctx context.Context) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.process == nil {
		return errors.New("it was never started")
	}
	return n.start(ctx, n.last)
}

func (n *Node) start(ctx context.Context, cmd cluster.Command) error {
	if n.retired {
		return errors.New("the run is over")
	}
	if n.process.Running() {
		return errors.New("it is already running")
	}
	handle, err := n.Launch(ctx, cmd)
	if err != nil {
		return err
	}
	process := &cluster.Process{PID: handle.PID, Done: make(chan struct{})}
	n.last, n.handle, n.process, n.killed = cmd, handle, process, false
	go func() {
		defer close(process.Done)
		process.Status = handle.Wait()
		n.mu.Lock()
		// A process that died some other way just as it was killed still crashed.
		asked := n.retired || n.killed && process.Status == "signal: killed"
		n.mu.Unlock()
		if !asked && n.Spec.OnCrash != nil {
			n.Spec.OnCrash(process.Status)
		}
	}()
	return nil
}

// Signal implements cluster.Node.
func (n *Node) Signal(ctx context.Context, sig syscall.Signal) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.process.Running() {
		return errors.New("it is not running")
	}
	n.killed = n.killed || sig == syscall.SIGKILL
	return n.handle.Signal(ctx, sig)
}

// Retire kills the process for good, and waits until it has gone.
func (n *Node) Retire(ctx context.Context) error {
	n.mu.Lock()
	n.retired = true
	process := n.process
	n.mu.Unlock()
	if !process.Running() {
		return nil
	}
	_ = n.Signal(ctx, syscall.SIGKILL) // fails only if it has just ended
	select {
	case <-process.Done:
		return nil
	case <-ctx.Done():
		return errors.New(n.Name() + " outlived SIGKILL")
	}
}
