package network

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"sync"
	"time"
)

// A direction of a connection holds at most queueLength reads. Past that the
// sender's own socket fills, as on a real link.
const (
	queueLength = 1024
	readSize    = 16 << 10
)

type conn struct {
	route Route
	// reset ends both sides at once, with RST.
	reset context.CancelFunc
}

// chunk is the result of one read. The end of a stream queues like its bytes.
type chunk struct {
	data    []byte
	err     error
	arrived time.Time
}

func (p *Proxy) serve(ctx context.Context, listener *net.TCPListener, routes []Route) {
	for ctx.Err() == nil {
		client, err := listener.AcceptTCP()
		if err != nil {
			time.Sleep(time.Millisecond) // closed, or out of descriptors for now
			continue
		}
		source := client.RemoteAddr().(*net.TCPAddr).AddrPort().Addr().Unmap()
		i := slices.IndexFunc(routes, func(r Route) bool { return !r.Source.IsValid() || r.Source == source })
		if i < 0 {
			abort(client)
			continue
		}
		p.tasks.Go(func() { p.carry(ctx, client, routes[i]) })
	}
}

func abort(c *net.TCPConn) {
	_ = c.SetLinger(0)
	c.Close()
}

func (p *Proxy) carry(ctx context.Context, client *net.TCPConn, route Route) {
	var readers sync.WaitGroup
	defer readers.Wait()
	ctx, reset := context.WithCancel(ctx)
	defer reset()
	c := &conn{route: route, reset: reset}
	if !p.admit(c) {
		abort(client)
		return
	}
	defer p.forget(c)
	// Each socket is closed gently if both streams ended, and reset otherwise.
	finish := func(socket *net.TCPConn) {
		if ctx.Err() != nil {
			abort(socket)
		}
		socket.Close()
	}
	defer finish(client)

	requests, replies := make(chan chunk, queueLength), make(chan chunk, queueLength)
	readers.Go(func() { p.read(ctx, client, route.From, route.To, requests) })
	if !p.await(ctx, route.From, route.To, time.Time{}) {
		return
	}
	dialed, err := new(net.Dialer).DialContext(ctx, "tcp", route.Target.String())
	if err != nil {
		p.await(ctx, route.To, route.From, time.Now())
		reset()
		return
	}
	server := dialed.(*net.TCPConn)
	defer finish(server)
	readers.Go(func() { p.read(ctx, server, route.To, route.From, replies) })

	var writers sync.WaitGroup
	writers.Go(func() { p.write(ctx, c, server, route.From, route.To, requests) })
	writers.Go(func() { p.write(ctx, c, client, route.To, route.From, replies) })
	writers.Wait()
}

// admit registers a new connection, unless its link is cut.
func (p *Proxy) admit(c *conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	open := true
	for _, r := range p.rules {
		if r.covers(c.route.From, c.route.To) && (r.how.Cut || r.how.Stall) {
			r.hold(0, 1)
			open = open && !r.how.Cut
		}
	}
	if open {
		p.conns[c] = struct{}{}
	}
	return open
}

func (p *Proxy) forget(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.conns, c)
}

func (p *Proxy) read(ctx context.Context, from *net.TCPConn, sender, receiver string, queue chan<- chunk) {
	buffer := make([]byte, readSize)
	for {
		n, err := from.Read(buffer)
		p.count(sender, receiver, int64(n))
		select {
		case queue <- chunk{bytes.Clone(buffer[:n]), err, time.Now()}:
		case <-ctx.Done():
			return
		}
		if err != nil {
			return
		}
	}
}

func (p *Proxy) count(sender, receiver string, n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.sent[sender] += n
	for _, r := range p.rules {
		if !r.how.Cut && r.covers(sender, receiver) {
			r.hold(n, 0)
		}
	}
}

func (p *Proxy) write(ctx context.Context, c *conn, to *net.TCPConn, sender, receiver string, queue <-chan chunk) {
	defer context.AfterFunc(ctx, func() { _ = to.SetWriteDeadline(time.Now()) })()
	for {
		var next chunk
		select {
		case next = <-queue:
		case <-ctx.Done():
			return
		}
		if !p.await(ctx, sender, receiver, next.arrived) {
			return
		}
		// If the receiver has gone, its own stream says so in its turn, after
		// what it had sent and no sooner than that direction's faults allow.
		_, _ = to.Write(next.data)
		if errors.Is(next.err, io.EOF) {
			_ = to.CloseWrite()
			return
		} else if next.err != nil {
			c.reset()
			return
		}
	}
}

// await blocks until what arrived at the given time may go on. It returns false
// if the connection ends first.
func (p *Proxy) await(ctx context.Context, sender, receiver string, arrived time.Time) bool {
	for ctx.Err() == nil {
		stalled, due := false, arrived
		p.mu.Lock()
		for _, r := range p.rules {
			if r.covers(sender, receiver) {
				stalled, due = stalled || r.how.Stall, due.Add(r.how.Delay)
			}
		}
		changed := p.changed
		p.mu.Unlock()
		var ripe <-chan time.Time
		if !stalled {
			wait := time.Until(due)
			if wait <= 0 {
				return true
			}
			ripe = time.After(wait)
		}
		select {
		case <-ripe:
		case <-changed:
		case <-ctx.Done():
		}
	}
	return false
}
