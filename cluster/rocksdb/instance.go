package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"net/rpc"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/socket"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
)

// instance is a running node, and the connection to it.
type instance struct {
	*member
	node   cluster.Node
	socket string
	log    string
	config node.Config
	link   atomic.Pointer[link]
	// busy counts the calls that the node may still be working on.
	busy atomic.Int64
	// uncreated says that the primary's next open makes the database.
	uncreated atomic.Bool
	taping    *taping
}

// link is the connection to one life of a node.
type link struct {
	client  *rpc.Client
	process *cluster.Process
	// connected ends when the node is to be unloaded. No answer counts from then on.
	connected  context.Context
	disconnect context.CancelCauseFunc
}

func newLink(client *rpc.Client, process *cluster.Process) *link {
	l := &link{client: client, process: process}
	l.connected, l.disconnect = context.WithCancelCause(context.Background())
	return l
}

var errDown = errors.New("the node is not running")

func (p *plan) launch(ctx context.Context, env cluster.Env, m *member) (*instance, error) {
	in := &instance{member: m, socket: filepath.Join(env.Dir, m.Name+".sock"), config: p.nodeConfig(m.options, env.Dir)}
	in.log = filepath.Join(env.Logs, m.Name+".log")
	if err := os.Mkdir(in.config.Own, 0o777); err != nil {
		return nil, err
	}
	if m.Role == primary {
		if err := p.copyData(in.config.Data); err != nil {
			return nil, err
		}
	}
	cmd, err := in.command(m.options.Library)
	if err != nil {
		return nil, err
	}
	files := []string{cmd.Path}
	for _, life := range m.options.Lives() {
		files = append(files, life.Library.Path)
	}
	spec := cluster.NodeSpec{Name: m.Name, Data: in.config.Data, Mounts: files, Binaries: files, SharesFiles: true}
	if m.Role == follower {
		spec.Data = in.config.Own // it reads through its own links to the primary's files
	}
	if in.node, err = env.Sandbox.Add(ctx, spec); err != nil {
		return nil, err
	}
	if err := in.node.Start(ctx, cmd); err != nil {
		return nil, fmt.Errorf("starting %s: %w", m.Name, err)
	}
	return in, nil
}

// command is the node's program on a library.
func (in *instance) command(l library.Library) (cluster.Command, error) {
	cmd, err := node.Program.Command(l.Path, in.socket)
	cmd.Dir, cmd.Env = in.config.Own, append(cmd.Env, l.Env()...)
	return cmd, err
}

func (p *plan) nodeConfig(m *options.Node, dir string) node.Config {
	c := node.Config{Opening: m.Opening()}
	c.Data, c.Own = filepath.Join(dir, primary), filepath.Join(dir, m.Name)
	c.Mode, c.Scratch = p.primaryMode(), filepath.Join(dir, "scratch")
	c.Statistics = p.load.any && m.Role != follower
	switch m.Role {
	case secondary:
		c.Mode = capi.AsSecondary
	case follower:
		c.Mode = capi.AsFollower
	case reader:
		c.Mode = p.readerMode(m.Name)
	}
	for _, f := range p.options.Families {
		if f.Later {
			c.Later = append(c.Later, f.Name)
		}
	}
	return c
}

// connect waits until the node's current process listens.
func (in *instance) connect(ctx context.Context) error {
	process := in.node.Process()
	if l := in.link.Load(); l != nil && l.process == process && process.Running() {
		in.link.Store(newLink(l.client, process))
		return nil
	}
	for {
		conn, err := socket.Dial(in.socket)
		if err == nil {
			in.replace(newLink(rpc.NewClient(conn), process))
			return nil
		}
		select {
		case <-time.After(time.Millisecond):
		case <-process.Done:
			said, _ := os.ReadFile(in.log)
			first, _, _ := strings.Cut(string(said), "\n")
			return fmt.Errorf("it ended with %s; logs/%s.log begins: %s", process.Status, in.Name, first)
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// ownFolder is where the node writes: the database for a primary, and otherwise its logs and links.
func (in *instance) ownFolder() cluster.Folder { return cluster.FolderOf(in.node, in.config.Own) }

func (in *instance) replace(l *link) {
	if old := in.link.Swap(l); old != nil {
		old.client.Close()
	}
}

// call returns errDown only if the order was not sent. over, if not nil, is
// called once the node can no longer be working on it, which after a time-out
// is later than call returns.
func (in *instance) call(ctx context.Context, o node.Request, over func()) (node.Reply, error) {
	if over == nil {
		over = func() {}
	}
	// The call counts as busy from before this look, so that Unload cannot miss it.
	in.busy.Add(1)
	defer in.busy.Add(-1)
	l := in.link.Load()
	if l == nil || !l.process.Running() || l.connected.Err() != nil {
		over()
		return node.Reply{}, errDown
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(l.connected, func() { cancel(context.Cause(l.connected)) })()
	reply, err := in.taping.call(ctx, in.Name, o, over, func() (node.Reply, error) { return in.send(ctx, l, o, over) })
	if lost := context.Cause(l.connected); lost != nil {
		return node.Reply{}, lost
	}
	return reply, err
}

func (in *instance) send(ctx context.Context, l *link, o node.Request, over func()) (node.Reply, error) {
	in.busy.Add(1)
	reply, err := socket.Call[node.Reply](ctx, l.client, node.Method, &o, func() {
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
