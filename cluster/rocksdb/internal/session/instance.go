package session

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/socket"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// closeTimeout is how long a node whose power was cut has to close its database.
	closeTimeout = 10 * time.Second
	// forgetTimeout is the same between cases. A database whose recovery is stuck never closes, and a new node costs less than a wait.
	forgetTimeout = 500 * time.Millisecond
)

var (
	errDown    = errors.New("the node is not running")
	errNoPower = errors.New("the node lost its power")
)

// Instance is a running node, and the connection to it.
type Instance struct {
	Name, Role string
	Node       cluster.Node
	Protocol   *node.Protocol
	// Socket is where the node listens, and Log has its output.
	Socket, Log string
	// Options are those on the library that the node started on. Config is how it opens, before any step changes that.
	Options *options.Node
	Config  node.Config
	// Uncreated says that the primary's next open makes the database.
	Uncreated atomic.Bool

	link atomic.Pointer[link]
	// busy counts the calls that the node may still be working on.
	busy   atomic.Int64
	taping *taping
}

// link is the connection to one life of a node.
type link struct {
	client  node.Client
	process *cluster.Process
	// powered ends when the node is to be unloaded. No answer counts from then on.
	powered  context.Context
	cutPower context.CancelCauseFunc
}

func newLink(client node.Client, process *cluster.Process) *link {
	l := &link{client: client, process: process}
	l.powered, l.cutPower = context.WithCancelCause(context.Background())
	return l
}

// Connected reports whether the instance has a connection, even if only to a process that has ended.
func (in *Instance) Connected() bool { return in.link.Load() != nil }

// Connect waits until the node's current process listens.
func (in *Instance) Connect(ctx context.Context) error {
	process := in.Node.Process()
	if l := in.link.Load(); l != nil && l.process == process && process.Running() {
		in.link.Store(newLink(l.client, process))
		return nil
	}
	for {
		client, err := in.Protocol.Dial(in.Socket, in.Config.Hurried)
		if err == nil {
			in.replace(newLink(client, process))
			return nil
		}
		select {
		case <-time.After(time.Millisecond):
		case <-process.Done:
			said, _ := os.ReadFile(in.Log)
			first, _, _ := strings.Cut(string(said), "\n")
			return fmt.Errorf("it ended with %s; logs/%s.log begins: %s", process.Status, in.Name, first)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// Disconnect closes the connection.
func (in *Instance) Disconnect() { in.replace(nil) }

func (in *Instance) replace(l *link) {
	if old := in.link.Swap(l); old != nil {
		old.client.Close()
	}
}

// OwnFolder is where the node writes: the database for a primary, and otherwise its logs and links.
func (in *Instance) OwnFolder() cluster.Folder { return cluster.FolderOf(in.Node, in.Config.Own) }

// Ask makes a call for the harness itself, of which neither the history nor the promises learn.
func (in *Instance) Ask(ctx context.Context, call node.Call) (node.Reply, error) {
	return in.call(ctx, node.Request{Call: call}, func() {})
}

// call returns errDown only if the request was not sent. over is as for Op.SendThen.
func (in *Instance) call(ctx context.Context, req node.Request, over func()) (node.Reply, error) {
	// The call counts as busy from before this look, so that Unload cannot miss it.
	in.busy.Add(1)
	defer in.busy.Add(-1)
	l := in.link.Load()
	if l == nil || !l.process.Running() || l.powered.Err() != nil {
		over()
		return node.Reply{}, errDown
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(l.powered, func() { cancel(context.Cause(l.powered)) })()
	reply, err := in.taping.call(ctx, in.Name, req, over, func() (node.Reply, error) { return in.send(ctx, l, req, over) })
	if lost := context.Cause(l.powered); lost != nil {
		return node.Reply{}, lost
	}
	return reply, err
}

func (in *Instance) send(ctx context.Context, l *link, req node.Request, over func()) (node.Reply, error) {
	in.busy.Add(1)
	reply, err := l.client.Do(ctx, req, func() {
		over()
		in.busy.Add(-1)
	})
	if err != nil {
		// A socket closes before its process is known to have ended. If this
		// was the last step, the run would be over before the crash was recorded.
		select {
		case <-l.process.Done:
		case <-ctx.Done():
		}
	}
	return reply, err
}

// CutPower makes every call fail from now on, until the next Connect.
func (in *Instance) CutPower() {
	if l := in.link.Load(); l != nil {
		l.cutPower(errNoPower)
	}
}

// Unload closes the database of a node whose power was cut.
func (in *Instance) Unload(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	// A call that nobody waits for any more could otherwise take effect after the next open.
	for in.busy.Load() > 0 {
		if err := pace.Sleep(ctx, 200*time.Microsecond); err != nil {
			return err
		}
	}
	l := in.link.Load()
	if l == nil {
		return errDown
	}
	_, err := in.send(ctx, l, node.Request{Call: &node.Close{}}, func() {})
	return err
}

// Forget leaves the node as if it had just started, for another case.
func (in *Instance) Forget(ctx context.Context) error {
	if in.busy.Load() > 0 {
		return errors.New(in.Name + " has not answered a call, which could take effect in the next case")
	}
	ctx, cancel := context.WithTimeout(ctx, forgetTimeout)
	defer cancel()
	if _, err := in.Ask(ctx, &node.Close{RemoveCopies: true}); err != nil {
		return err
	}
	return in.EmptyFolder(ctx)
}

// EmptyFolder removes all that the node has written. The folder itself stays, since the process works in it.
func (in *Instance) EmptyFolder(ctx context.Context) error {
	_, err := in.OwnFolder().Change(ctx, cluster.FileChange{Action: cluster.EmptyFolder})
	return err
}

// TakesLoad says that the node will issue load itself. A worker that was given up may still
// make its call, so no later case may have this node, unless FinishedLoad follows.
func (in *Instance) TakesLoad() { in.busy.Add(1) }

// FinishedLoad says that the node has ended a stream of load by itself.
func (in *Instance) FinishedLoad() { in.busy.Add(-1) }

// ConnectForLoad returns a connection for one stream of load, and a channel that closes when the process ends.
func (in *Instance) ConnectForLoad() (*net.UnixConn, <-chan struct{}, error) {
	l := in.link.Load()
	if l == nil || !l.process.Running() {
		return nil, nil, errDown
	}
	conn, err := socket.Dial(node.LoadSocket(in.Socket))
	return conn, l.process.Done, err
}
