// Package pdclient finds PD's leader and calls it, again and again if need be.
// Servers use it, and so does a PD to pass on what clients ask of it.
package pdclient

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// Leader is the PD that has announced the highest term.
type Leader struct {
	Name string
	Conn *grpc.ClientConn
	Term uint64
	// Current ends when another PD announces a higher term.
	Current context.Context
	end     context.CancelCauseFunc
}

// Client is safe for concurrent use.
type Client struct {
	// OnResend, if set before the first call, is told of each attempt after a call's first.
	OnResend func()

	name string
	// firstTimeout is how long a call's first attempt may take.
	firstTimeout time.Duration
	conns        []*grpc.ClientConn
	tasks        sync.WaitGroup
	stop         context.CancelFunc
	elected      node.Signal

	mu     sync.Mutex
	leader Leader
	seq    uint64
	// waiting has the Seq of each write in flight, in order.
	waiting []uint64
}

// New starts to look for the leader. Each PD is asked to say when it leads, so
// nothing is polled, and a frozen leader is left as soon as it has a successor.
func New(config node.Config) (*Client, error) {
	ctx, stop := context.WithCancel(context.Background())
	c := &Client{name: config.Name + "/" + rand.Text(), firstTimeout: 2 * config.Echo, stop: stop, OnResend: func() {}}
	for _, pd := range config.PDs {
		conn, err := wire.Dial(pd.Dial)
		if err != nil {
			c.Close()
			return nil, err
		}
		c.conns = append(c.conns, conn)
		c.tasks.Go(func() { c.follow(ctx, pd.Name, conn) })
	}
	return c, nil
}

// Close ends the connections.
func (c *Client) Close() {
	c.stop()
	c.tasks.Wait()
	for _, conn := range c.conns {
		conn.Close()
	}
}

// Members returns a connection to each PD.
func (c *Client) Members() []*grpc.ClientConn { return c.conns }

func (c *Client) follow(ctx context.Context, name string, conn *grpc.ClientConn) {
	for ctx.Err() == nil {
		won, err := wire.AwaitLead.Call(ctx, conn, wire.Term{Term: c.current().Term})
		if err != nil {
			_ = pace.Sleep(ctx, wire.Redial)
			continue
		}
		c.mu.Lock()
		if won.Term > c.leader.Term {
			if c.leader.end != nil {
				c.leader.end(errors.New(name + " leads now"))
			}
			c.leader = Leader{Name: name, Conn: conn, Term: won.Term}
			c.leader.Current, c.leader.end = context.WithCancelCause(ctx)
		}
		c.mu.Unlock()
		c.elected.Notify()
	}
}

func (c *Client) current() Leader {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.leader
}

// Leader waits for the first leader. It may since have died or been deposed.
func (c *Client) Leader(ctx context.Context) (leader Leader, err error) {
	err = c.elected.Await(ctx, func() bool {
		leader = c.current()
		return leader.Conn != nil
	})
	return leader, err
}

// NewID names a write. Call settle once its outcome is known, or given up on.
func (c *Client) NewID() (id wire.RequestID, settle func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.seq++
	c.waiting = append(c.waiting, c.seq)
	id = wire.RequestID{Client: c.name, Seq: c.seq, Settled: c.waiting[0]}
	return id, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.waiting = slices.DeleteFunc(c.waiting, func(seq uint64) bool { return seq == id.Seq })
	}
}

// Call sends the same request until a leader answers it or ctx ends. Each
// time-out doubles the next, so a slow link gets its answer in the end.
func Call[Request, Reply any](ctx context.Context, c *Client, method wire.Method[Request, Reply], request Request) (reply Reply, err error) {
	for firstTimeout := c.firstTimeout; ; c.OnResend() {
		leader, err := c.Leader(ctx)
		if err != nil {
			return reply, err
		}
		tenure, leave := node.Both(ctx, leader.Current)
		attempt, cancel := context.WithTimeout(tenure, firstTimeout)
		reply, err = method.Call(attempt, leader.Conn, request)
		cancel()
		switch status.Code(err) {
		case codes.OK, codes.Unimplemented:
			leave()
			return reply, err
		case codes.DeadlineExceeded:
			firstTimeout *= 2
		default:
			_ = pace.Sleep(tenure, wire.Redial)
		}
		leave()
		if ctx.Err() != nil {
			return reply, fmt.Errorf("%w: %s: %s", context.Cause(ctx), leader.Name, status.Convert(err).Message())
		}
	}
}

// Write puts or deletes one key, and reports whether PD took it.
func (c *Client) Write(ctx context.Context, pair wire.Pair) (bool, error) {
	id, settle := c.NewID()
	defer settle()
	outcome, err := Call(ctx, c, wire.WriteKey, wire.Write{ID: id, Pair: pair})
	return outcome.Applied, err
}
