// Package agent does all that is done beside a node: it starts the node's
// program, signals and samples all its processes, reads and damages its files,
// drops its packets, moves its clock, and hands back its output.
//
// A runtime places one agent for each node and connects to it. Nodes.Connect turns
// that connection into a Node, whose methods are calls to the agent. The agent is either
// a process of its own (Program) or lives in the harness (InProcess), and speaks
// the same protocol both ways. When the connection closes, the agent kills the node.
//
// To add a call, write a method of agent, pass it to newCall, and use the result
// in a method of Node. To change how programs start, add to launchWrappers.
package agent

import (
	"context"
	"errors"
	"io"
	"net"
	"net/rpc"
	"os"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/proctree"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
	"github.com/stalemate-dev/stalemate/cluster/internal/socket"
)

// Program is the agent as a process. It connects to the Unix socket that its
// argument names or, with no argument, serves on its standard input and output.
const Program reexec.Program = "__agent"

func init() { Program.Serve(run) }

// agent is the side of the connection that is beside the node.
type agent struct {
	// connected ends when the harness has gone.
	connected context.Context
	// ownProcess says that this process runs nothing but the agent and its node.
	ownProcess bool
	// settings are set once, by the first call.
	settings settings
	// supervisor is nil unless the settings ask for calls to be intercepted.
	supervisor *intercept.Supervisor
	program    atomic.Pointer[program]
	// segments is the shared memory that earlier programs left. It stays until the node's end, as it would after a real crash.
	segments []proctree.Segment
	// packetRules counts the sets of packet rules made so far.
	packetRules atomic.Int64
}

// settings are what stays the same through all of a node's lives.
type settings struct {
	Data, Log string
	// User, if not nil, runs the program and owns the files that the agent makes.
	User *syscall.Credential
	// OwnFiles says that the harness does not see the agent's files.
	OwnFiles  bool
	Intercept cluster.Interception
	// Loopback, if not nil, keeps the node's sockets from other machines.
	Loopback *intercept.Loopback
}

var configureCall = newCall("configure", (*agent).configure)

func (a *agent) configure(s settings) (none, error) {
	if s.Data == "" { // there is no file to intercept a call on
		s.Intercept = cluster.Interception{Clock: s.Intercept.Clock}
	}
	a.settings = s
	if s.Intercept != (cluster.Interception{}) {
		a.supervisor = intercept.New(s.Data, s.Intercept)
		if s.Loopback != nil {
			a.supervisor.KeepTo(*s.Loopback)
		}
	}
	if !s.OwnFiles || s.Data == "" {
		return none{}, nil
	}
	return asUser(s.User, func() (none, error) { return none{}, os.MkdirAll(s.Data, 0o777) })
}

// InProcess starts an agent inside this process, and returns the connection to it.
func InProcess() io.ReadWriteCloser {
	ours, theirs := net.Pipe()
	go serve(theirs, false)
	return ours
}

// Pipes is a connection made of two one-way streams.
type Pipes struct {
	io.Reader
	io.WriteCloser
}

func run(args []string) (err error) {
	var conn io.ReadWriteCloser = Pipes{os.Stdin, os.Stdout}
	switch {
	case len(args) > 1:
		return errors.New("an agent takes at most a socket's path")
	case len(args) == 1:
		if conn, err = socket.Dial(args[0]); err != nil {
			return err
		}
	}
	// A process that loses its parent becomes ours, and so stays in the node's tree.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	serve(conn, true)
	return nil
}

// serve returns once the connection has closed and the node has ended.
func serve(conn io.ReadWriteCloser, ownProcess bool) {
	connected, disconnect := context.WithCancel(context.Background())
	defer disconnect()
	a, server := &agent{connected: connected, ownProcess: ownProcess}, rpc.NewServer()
	for _, register := range calls {
		register(server, a)
	}
	server.ServeConn(Pipes{notifyingReader{conn, disconnect}, conn})
	disconnect()
	_, _ = a.wait(none{}) // fails only if nothing was ever started
	for _, segment := range a.segments {
		segment.Remove()
	}
	if a.supervisor != nil {
		_ = a.supervisor.Close() // what it cannot remove goes with the workspace
	}
}

// notifyingReader reports the end of its stream at once. net/rpc would first
// wait for the pending calls, one of which waits for the node to end.
type notifyingReader struct {
	io.Reader
	ended func()
}

func (r notifyingReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if err != nil {
		r.ended()
	}
	return n, err
}
