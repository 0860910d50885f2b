// Package cluster says what a runtime, a node and a system are. Runtimes and
// systems live in the folders below, and know each other only through it.
//
// A Runtime opens a Sandbox, which holds the Nodes of one run. A System turns a
// scenario's settings into a Plan, which starts programs on those nodes and
// returns a Cluster that performs operations. Further abilities are optional
// interfaces, such as Pauser for a node and Selector for a cluster.
package cluster

import (
	"context"
	"net/netip"
	"syscall"
)

// Runtime is a way to run nodes.
type Runtime interface {
	Name() string
	// Available returns nil if this machine can use the runtime, and
	// otherwise says what to install or start.
	Available(ctx context.Context) error
	// Open makes a place for one run's nodes.
	Open(ctx context.Context, space *Workspace) (Sandbox, error)
	// Clean removes what dead runs left, and describes each thing removed.
	Clean(ctx context.Context) ([]string, error)
}

// Sandbox holds the nodes of one run. They end when the harness does, however
// it ends. It is safe for concurrent use.
type Sandbox interface {
	// Add makes a node that has an address but runs nothing yet, so that
	// nodes can be told of each other before they start.
	Add(ctx context.Context, spec NodeSpec) (Node, error)
	// Gateway is an address of the harness that nodes can reach.
	Gateway() netip.Addr
	// Close ends every node and removes all that the sandbox made.
	Close(ctx context.Context) error
}

// NodeSpec is what a node needs around it. The run's workspace is writable on
// every node, at the same path as in the harness. Whether they all see the same
// files there is Abilities.SharedFiles.
type NodeSpec struct {
	Name string
	// Data is the folder, inside the workspace, that file faults may touch.
	Data string
	// Log is the file that the program's output is appended to.
	Log string
	// Mounts are the files and folders outside the workspace that the node reads.
	Mounts []string
	// Binaries are the programs and libraries whose shared libraries it needs.
	Binaries []string
	// Image, if not empty, replaces the runtime's own, in a runtime that has Abilities.Images.
	Image string
	// Ports are the TCP ports on which others reach the node at its address. If a node that has any
	// shares this machine's network, all its sockets are kept to loopback, whatever it binds.
	Ports []uint16
	// BindsEverywhere says that the program cannot be told where to listen. Such a node is refused
	// where nothing can keep it from other machines.
	BindsEverywhere bool
	// ClientPorts are the TCP ports that only the harness's clients connect
	// to. They stay open through a partition.
	ClientPorts []uint16
	// StopSignal, if not 0, is what Stopper.Shutdown sends in place of SIGTERM.
	StopSignal syscall.Signal
	// SharesFiles says that the node needs the harness's own workspace, and not a copy.
	SharesFiles bool
	// MayPartition says that a fault may drop the node's packets. A system leaves it false.
	MayPartition bool
	// Writable are the folders outside the workspace that the node writes in. A system leaves it empty.
	Writable []string
	// Intercept says which file calls the faults of the run need to see. A system leaves it empty.
	Intercept Interception
	// OnCrash is called when the program ends other than by Signal(SIGKILL),
	// Stopper.Shutdown or Close.
	OnCrash func(status string)
	// MayExit, if not nil, is asked first, and can say that this end is no crash.
	MayExit func(status string) bool
}

// Command is a program for a node to run.
type Command struct {
	// Path is looked up in the node's PATH if it has no slash.
	Path string
	Args []string
	// Env is added to the runtime's own environment.
	Env []string
	Dir string
}

// Node runs one program at a time, at one address. The processes that the
// program starts belong to the node too, and end with the first one.
type Node interface {
	Name() string
	Addr() netip.Addr
	// Data is NodeSpec.Data.
	Data() string
	// Start runs the command. It fails if a process is already running.
	Start(ctx context.Context, cmd Command) error
	// Restart runs the last command again, once its process has ended.
	Restart(ctx context.Context) error
	// Signal sends a signal to the running program. SIGKILL, SIGSTOP and SIGCONT
	// reach all its processes, and any other signal only the first.
	Signal(ctx context.Context, sig syscall.Signal) error
	// Process returns the latest process, or nil before the first Start.
	Process() *Process
}

// Process is one life of a node.
type Process struct {
	// PID is the first process's id: as the harness sees it, if the node is on
	// this machine. Reach the process through its Node, not through this id.
	PID int
	// Done is closed when the process has ended.
	Done chan struct{}
	// Status says how it ended, such as "signal: killed". Read it after Done.
	Status string
}

// Running reports whether the process exists, stopped or not.
func (p *Process) Running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.Done:
		return false
	default:
		return true
	}
}
