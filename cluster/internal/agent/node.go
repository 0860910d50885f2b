package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"net/rpc"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept"
	"github.com/stalemate-dev/stalemate/history"
)

// Placement is what a runtime knows about the place where it put an agent.
type Placement struct {
	Addr netip.Addr
	// KeepToLoopback says that the node shares this machine's network, and must not listen beyond it.
	KeepToLoopback bool
	// User, if not nil, runs the node in place of the agent's own user.
	User *syscall.Credential
	// OwnFiles says that the harness does not see the agent's files. The agent
	// then makes the data folder, and the node's output is copied to its log.
	OwnFiles bool
	// BeforeStart, if not nil, is called before each new command, but not before a restart.
	BeforeStart func(context.Context) error
	// HostPID, if not nil, returns the harness's id for the program that has
	// just started. Otherwise the agent's id for it is used.
	HostPID func() int
}

// Node is the harness's side of the connection to an agent. It implements
// cluster.Node, Pauser, Stopper, Inspector, Interceptor and Skewer.
type Node struct {
	spec      cluster.NodeSpec
	placement Placement
	client    *rpc.Client
	// logCopied is how much output followLog has copied, in all lives.
	logCopied int64
	// detached says that Detach has been called since the last DropUnsynced.
	detached atomic.Bool

	mu      sync.Mutex
	last    cluster.Command
	process *cluster.Process
	// askedFor lists the statuses with which the process may end without having crashed.
	askedFor []string
	closed   bool
}

var (
	_ cluster.Pauser      = (*Node)(nil)
	_ cluster.Stopper     = (*Node)(nil)
	_ cluster.Inspector   = (*Node)(nil)
	_ cluster.Interceptor = (*Node)(nil)
	_ cluster.Skewer      = (*Node)(nil)
)

// Nodes is the nodes of one sandbox. The zero value is empty, and safe for concurrent use.
type Nodes struct {
	mu  sync.Mutex
	all []*Node
}

// Connect adds the node behind a connection to an agent. The node owns the connection.
func (s *Nodes) Connect(ctx context.Context, conn io.ReadWriteCloser, spec cluster.NodeSpec, at Placement) (*Node, error) {
	n := &Node{spec: spec, placement: at, client: rpc.NewClient(conn)}
	own := settings{Data: spec.Data, Log: spec.Log, User: at.User, OwnFiles: at.OwnFiles, Intercept: spec.Intercept}
	if at.KeepToLoopback {
		own.Loopback = &intercept.Loopback{Addr: at.Addr, Ports: spec.Ports}
	}
	if err := configureCall.do(ctx, n, own); err != nil {
		n.client.Close()
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.all = append(s.all, n)
	return n, nil
}

// Close kills every node for good, waits until it has gone, and ends its agent.
func (s *Nodes) Close(ctx context.Context) (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, n := range s.all {
		err = errors.Join(err, n.close(ctx))
	}
	return err
}

// Name implements cluster.Node.
func (n *Node) Name() string { return n.spec.Name }

// Addr implements cluster.Node.
func (n *Node) Addr() netip.Addr { return n.placement.Addr }

// Data implements cluster.Node.
func (n *Node) Data() string { return n.spec.Data }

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
	if prepare := n.placement.BeforeStart; prepare != nil && !n.closed {
		if err := prepare(ctx); err != nil {
			return err
		}
	}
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
	if n.closed {
		return errors.New("the run is over")
	}
	if n.process.Running() {
		return errors.New("it is already running")
	}
	finishLog, err := n.followLog()
	if err != nil {
		return err
	}
	pid, err := startCall.on(ctx, n, cmd)
	if err != nil {
		finishLog()
		return err
	}
	if n.placement.HostPID != nil {
		pid = n.placement.HostPID()
	}
	n.last, n.process, n.askedFor = cmd, &cluster.Process{PID: pid, Done: make(chan struct{})}, nil
	go n.awaitEnd(n.process, finishLog)
	return nil
}

// awaitEnd closes Done only once the log is whole and a crash has been reported.
func (n *Node) awaitEnd(process *cluster.Process, finishLog func()) {
	defer close(process.Done)
	var err error
	if process.Status, err = waitCall.on(context.Background(), n, none{}); err != nil {
		process.Status = "its agent ended"
	}
	finishLog()
	n.mu.Lock()
	// A process that died some other way just as it was killed still crashed.
	asked := n.closed || slices.Contains(n.askedFor, process.Status)
	n.mu.Unlock()
	asked = asked || n.spec.MayExit != nil && n.spec.MayExit(process.Status)
	if !asked && n.spec.OnCrash != nil {
		n.spec.OnCrash(process.Status)
	}
}

// Signal implements cluster.Node.
func (n *Node) Signal(ctx context.Context, sig syscall.Signal) error {
	if sig == syscall.SIGKILL {
		return n.signal(ctx, sig, "signal: killed")
	}
	return n.signal(ctx, sig)
}

// signal sends a signal that asks for an end with one of the given statuses.
func (n *Node) signal(ctx context.Context, sig syscall.Signal, statuses ...string) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if !n.process.Running() {
		return errNotRunning
	}
	n.askedFor = append(n.askedFor, statuses...)
	return signalCall.do(ctx, n, sig)
}

// Shutdown implements cluster.Stopper. A JVM or a shell reports SIGTERM as status 143.
func (n *Node) Shutdown(ctx context.Context) error {
	process, sig := n.Process(), cmp.Or(n.spec.StopSignal, syscall.SIGTERM)
	if err := n.signal(ctx, sig, "exit status 0", fmt.Sprint("exit status ", 128+int(sig)), "signal: "+sig.String()); err != nil {
		return err
	}
	select {
	case <-process.Done:
		return nil
	case <-ctx.Done():
		return fmt.Errorf("%w: it still runs after the signal", context.Cause(ctx))
	}
}

// Pause implements cluster.Pauser.
func (n *Node) Pause(ctx context.Context) error { return n.setStopped(ctx, true) }

// Resume implements cluster.Pauser.
func (n *Node) Resume(ctx context.Context) error { return n.setStopped(ctx, false) }

func (n *Node) setStopped(ctx context.Context, stop bool) error {
	process := n.Process()
	if !process.Running() {
		return errNotRunning
	}
	for {
		obeyed, err := setStoppedCall.on(ctx, n, stop)
		switch {
		case obeyed || err != nil:
			return err
		case !process.Running():
			return errors.New("it ended with " + process.Status)
		case ctx.Err() != nil:
			return context.Cause(ctx)
		}
	}
}

// Sample implements cluster.Inspector.
func (n *Node) Sample(ctx context.Context) (history.Sample, error) {
	process := n.Process()
	if !process.Running() {
		return history.Sample{}, errNotRunning
	}
	s, err := sampleCall.on(ctx, n, none{})
	if err != nil || !process.Running() { // the sample could be of a later life
		return history.Sample{}, errors.Join(err, errNotRunning)
	}
	s.PID = process.PID
	return s, nil
}

func (n *Node) close(ctx context.Context) error {
	defer n.client.Close()
	n.mu.Lock()
	n.closed = true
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
