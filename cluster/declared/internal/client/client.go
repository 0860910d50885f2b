// Package client talks to the nodes of a declared system, and knows nothing of how
// they were started. A Client performs a file's verbs on Targets, by HTTP, by Redis's
// protocol or through the user's driver, and asks its probes.
//
// A write's outcome is unknown unless nothing was sent, or the file or the driver says otherwise.
package client

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
)

// Target is one node, as a client sees it.
type Target struct {
	Name string
	Role *spec.Role
	// Values has the node's placeholders, among them "host" and each "port.NAME".
	Values spec.Values
}

// Address is the host:port of one of the node's ports, or of its first.
func (t Target) Address(port spec.Name) string {
	return t.Values["host"] + ":" + t.Values["port."+string(cmp.Or(port, t.Role.Ports[0]))]
}

// thisMachine is the site of nodes that the run has started. It has no prefix and no secret.
var thisMachine = &cluster.Site{Dial: new(net.Dialer).DialContext, Redact: func(text string) string { return text }}

// Client is safe for concurrent use.
type Client struct {
	file *spec.File
	// Transport reaches only the address that a request names: it has no proxy, and follows no redirect.
	Transport *http.Transport
	// site is thisMachine until Attach.
	site    *cluster.Site
	redis   redisConnections
	drivers drivers
	// sessions has a *session for each node's name.
	sessions sync.Map
}

// Watch tells a client about the run, so that it can tell a driver that hangs from a node that does.
type Watch struct {
	Recorder *history.Recorder
	// Logs is the folder for the drivers' output.
	Logs string
	// LastDisturbed returns the latest time, as of Recorder.Running, at which a fault was in force.
	LastDisturbed func() int64
}

// New returns a client that has connected to nothing.
func New(file *spec.File, watch Watch) *Client {
	c := &Client{file: file, Transport: &http.Transport{MaxIdleConnsPerHost: 1024, DisableCompression: true}}
	c.Attach(thisMachine)
	c.drivers.watch = watch
	c.drivers.trusted, c.drivers.distrust = context.WithCancelCause(context.Background())
	return c
}

// Attach has a client that is not yet in use reach its nodes as the site says.
func (c *Client) Attach(site *cluster.Site) {
	c.site, c.redis.site, c.drivers.site, c.Transport.DialContext = site, site, site, site.Dial
}

// Do performs one operation, and returns soon after ctx ends.
func (c *Client) Do(ctx context.Context, t Target, req cluster.Request) cluster.Reply {
	reply := c.do(ctx, t, req)
	reply.Error, reply.Violation = quote(c.site, reply.Error), quote(c.site, reply.Violation)
	return reply
}

func (c *Client) do(ctx context.Context, t Target, req cluster.Request) cluster.Reply {
	verb := c.file.Client.Verbs.Find(string(req.Kind))
	if req.Kind == history.CAS && req.From == nil && !verb.Driven() {
		req.Kind, verb = history.Create, c.file.Client.Verbs.Find(string(history.Create))
	}
	if verb.Driven() {
		return c.drivers.of(t).do(ctx, t.Address(verb.Port), req)
	}
	with := operands{node: t.Values, op: req.Op, args: spec.Values{}}
	for i, arg := range verb.Args {
		with.args[arg.Name] = req.Args[i]
	}
	got, err := c.send(ctx, t, verb.Request, with)
	if _, unsent := errors.AsType[unsentError](err); unsent {
		return cluster.Reply{Outcome: history.Fail, Error: cmp.Or(context.Cause(ctx), err).Error(), Rejected: errors.Is(err, errRejected)}
	} else if err != nil {
		return cluster.Reply{Outcome: history.Unknown, Error: cmp.Or(context.Cause(ctx), err).Error()}
	}
	return got.meaning(verb.Replies, req.Kind)
}

// unsentError is a failure before any of a request was sent.
type unsentError struct{ error }

func (e unsentError) Unwrap() error { return e.error }

func (c *Client) send(ctx context.Context, t Target, r spec.Request, with operands) (response, error) {
	if r.Redis != nil {
		return c.redis.send(ctx, t.Address(r.Port), r.Redis.Fill(with.get))
	}
	return c.sendSignedIn(ctx, t, r, with)
}

// Close ends the connections and the drivers.
func (c *Client) Close() {
	c.Transport.CloseIdleConnections()
	c.redis.close()
	var ending sync.WaitGroup
	for _, d := range c.drivers.all() {
		ending.Go(d.close)
	}
	ending.Wait()
}
