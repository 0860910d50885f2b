// Package network stands between the nodes of any system, and impairs or parts
// them on request.
//
// A system makes a Route for each connection between two nodes, tells the first
// node to dial the route's Listen address, and passes all routes to Start. The
// Proxy can then stall, delay or cut them, and partition any two sets of nodes.
// A stall or delay only holds bytes back: once it is lifted, the same connection
// carries on with all of them, in order.
package network

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
)

// Route is the way from one node to a port of another.
type Route struct {
	From, To string
	// Listen is what From dials. Routes may share it if their Sources differ.
	Listen netip.AddrPort
	// Source, if valid, is the only address that may use the route.
	Source netip.Addr
	// Target is where To really listens.
	Target netip.AddrPort
}

// NewRoute returns the route from one node to a port of another, in any runtime.
// No two nodes that are dialled through the proxy may use the same port.
//
// The proxy tells containers apart by where they call from. Processes all call
// from one address, so each is given its own address to call.
func NewRoute(sandbox cluster.Sandbox, from, to cluster.Node, port uint16) Route {
	r := Route{From: from.Name(), To: to.Name(), Target: netip.AddrPortFrom(to.Addr(), port)}
	if from.Addr().IsLoopback() {
		r.Listen = netip.AddrPortFrom(from.Addr(), port)
	} else {
		r.Listen, r.Source = netip.AddrPortFrom(sandbox.Gateway(), port), from.Addr()
	}
	return r
}

// Proxy serves a fixed set of routes. It is safe for concurrent use.
type Proxy struct {
	routes []Route
	stop   context.CancelFunc
	tasks  sync.WaitGroup

	mu    sync.Mutex
	rules []*rule
	// changed is closed, and replaced, whenever rules changes.
	changed chan struct{}
	conns   map[*conn]struct{}
	sent    map[string]int64
}

// rule is an impairment in force.
type rule struct {
	node  string
	peers []string
	how   cluster.Impairment
	held  cluster.Held
}

// covers reports whether the rule applies to what sender sends to receiver.
func (r *rule) covers(sender, receiver string) bool {
	if r.node == sender && slices.Contains(r.peers, receiver) {
		return true
	}
	return (r.how.Cut || !r.how.OneWay) && r.node == receiver && slices.Contains(r.peers, sender)
}

func (r *rule) hold(bytes, connections int64) {
	r.held.Bytes += bytes
	r.held.Connections += connections
	if r.how.Met != nil && r.held != (cluster.Held{}) {
		r.how.Met.Store(true)
	}
}

// Start listens on every route.
func Start(routes []Route) (*Proxy, error) {
	ctx, stop := context.WithCancel(context.Background())
	p := &Proxy{routes: routes, stop: stop, changed: make(chan struct{}), conns: map[*conn]struct{}{}, sent: map[string]int64{}}
	shared := map[netip.AddrPort][]Route{}
	for _, r := range routes {
		shared[r.Listen] = append(shared[r.Listen], r)
	}
	for addr, routes := range shared {
		listener, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(addr))
		if err != nil {
			p.Close()
			return nil, fmt.Errorf("proxy for %s: %w", routes[0].To, err)
		}
		p.tasks.Go(func() { <-ctx.Done(); listener.Close() })
		p.tasks.Go(func() { p.serve(ctx, listener, routes) })
	}
	return p, nil
}

// Close resets every connection and stops listening.
func (p *Proxy) Close() {
	p.stop()
	p.tasks.Wait()
}

// Impair affects the routes between a node and its peers until lift is called.
func (p *Proxy) Impair(node string, peers []string, how cluster.Impairment) (func() cluster.Held, error) {
	r := &rule{node: node, peers: peers, how: how}
	touches := func(route Route) bool { return r.covers(route.From, route.To) || r.covers(route.To, route.From) }
	if !slices.ContainsFunc(p.routes, touches) {
		return nil, fmt.Errorf("%s has no link to %s", node, strings.Join(peers, ", "))
	}
	p.change(func() {
		p.rules = append(p.rules, r)
		for c := range p.conns {
			if how.Cut && touches(c.route) {
				r.hold(0, 1)
				c.reset()
				delete(p.conns, c)
			}
		}
	})
	return func() (held cluster.Held) {
		p.change(func() {
			p.rules = slices.DeleteFunc(p.rules, func(other *rule) bool { return other == r })
			held = r.held
		})
		return held
	}, nil
}

// Sent returns how many bytes the node has sent over all its routes.
func (p *Proxy) Sent(node string) int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.sent[node]
}

func (p *Proxy) change(edit func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	edit()
	close(p.changed)
	p.changed = make(chan struct{})
}
