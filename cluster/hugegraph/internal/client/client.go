// Package client speaks to a HugeGraph cluster as its users do, over the
// Servers' REST and PD's gRPC, and says what each reply proves. It knows nothing
// of how the nodes were launched.
package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/pdrpc"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// HugeGraph's own operations.
const (
	CreateGraph history.Kind = "create-graph"
	ClearGraph  history.Kind = "clear-graph"
	DropGraph   history.Kind = "drop-graph"
	CreateIndex history.Kind = "create-index"
	HTTP        history.Kind = "http"
	Reload      history.Kind = "reload"
	Query       history.Kind = "query"
	Transfer    history.Kind = "transfer"
	AwaitLeader history.Kind = "await-leader"
)

// Client serves one run on a cluster. It is safe for concurrent use.
type Client struct {
	*connections
	recorder *history.Recorder
	// tag goes in front of each name that the run uses.
	tag string

	mu sync.Mutex
	// lives counts how often each graph has been created.
	lives map[string]int
	// dropped has the graphs that a drop was sent for, and that have not been created since.
	dropped map[string]bool
	// written has each key that a Server was asked to write, with the life of
	// its graph in which that last began.
	written map[key]int
	// appends counts the appends to each key that is read as members.
	appends map[key]int
}

// connections is what the clients of all the runs on one cluster share.
type connections struct {
	topology *topology.Topology
	http     *http.Transport
	// site is nil unless the cluster is attached.
	site *cluster.Site
	// grpc has a connection to each PD and Store.
	grpc   map[*topology.Member]*grpc.ClientConn
	mirror mirror
	// placement is nil until Warm.
	placement atomic.Pointer[placement]
	// sourcePrefixes has, for each process of a Server, what sourcePrefix found.
	sourcePrefixes sync.Map
	// throwaways counts the names made to force a reload.
	throwaways  atomic.Int64
	makingLabel *semaphore.Weighted
}

// New returns a client, which connects when it is first used. lists are the keys
// that are known to be appended to, and so read as members from the start.
func New(t *topology.Topology, recorder *history.Recorder, lists []string) (*Client, error) {
	c := newConnections(t).ForRun(recorder, "", lists)
	for _, m := range slices.Concat(t.Role(topology.PD), t.Role(topology.Store)) {
		conn, err := pdrpc.Dial(m.At(m.Direct).String(), "proto", time.Minute)
		if err != nil {
			c.Close()
			return nil, err
		}
		c.grpc[m] = conn
	}
	return c, nil
}

func newConnections(t *topology.Topology) *connections {
	return &connections{topology: t, http: newTransport(), makingLabel: semaphore.NewWeighted(1), grpc: map[*topology.Member]*grpc.ClientConn{}}
}

// Close ends the connections, which are those of every run's client.
func (c *Client) Close() {
	c.mirror.close()
	c.http.CloseIdleConnections()
	for _, conn := range c.grpc {
		conn.Close()
	}
}

// doPlain performs a request whose names are those that the cluster has.
func (c *Client) doPlain(ctx context.Context, req cluster.Request) cluster.Reply {
	if req.Kind == HTTP {
		return c.doHTTP(ctx, req)
	}
	reply, err := c.do(ctx, c.topology.Member(req.Node), req)
	if err != nil {
		timedOut := ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded)
		return Failure(err, !timedOut && (req.Kind == history.Get || req.Kind == history.Scan))
	}
	reply.Outcome = history.OK
	return reply
}

func (c *Client) do(ctx context.Context, m *topology.Member, req cluster.Request) (reply cluster.Reply, err error) {
	if _, err := Admit(req, m.Role); err != nil {
		return reply, noEffect(err)
	}
	if m.Role == topology.Store && req.Kind != history.Get {
		return reply, c.doOnStore(ctx, m, req)
	}
	switch req.Kind {
	case CreateGraph:
		return c.createGraph(ctx, m, req)
	case ClearGraph, DropGraph:
		return c.emptyGraph(ctx, m, req)
	case CreateIndex:
		return reply, c.createIndex(ctx, m, req)
	case Reload:
		return reply, c.reload(ctx, m, key{})
	case Query:
		return reply, c.send(ctx, m, queryCall, nil)
	case Transfer:
		return reply, c.transfer(ctx, m)
	case AwaitLeader:
		_, err = c.AwaitLeader(ctx)
		return reply, err
	}
	k, err := keyOf(req)
	if err != nil {
		return reply, noEffect(err)
	}
	switch {
	case m.Role == topology.PD:
		return c.doKV(ctx, m, k, req)
	case m.Role == topology.Store:
		return c.queryStore(ctx, m, k)
	case req.Kind == history.Get || req.Kind == history.Scan:
		return c.read(ctx, m, k, req)
	}
	return reply, c.write(ctx, m, k, req)
}

func (c *Client) read(ctx context.Context, m *topology.Member, k key, req cluster.Request) (reply cluster.Reply, err error) {
	if req.Fresh && k.inSchema() {
		if err := c.reload(ctx, m, k); err != nil {
			return reply, err
		}
	}
	switch {
	case k.inStore():
		reply, err = c.readData(ctx, m, k, req)
	case k.kind == graphName:
		reply, err = c.readGraphs(ctx, m, k, req)
	case req.Kind == history.Get:
		return c.getElement(ctx, m, k)
	default:
		reply.Items, err = c.scanElements(ctx, m, k)
	}
	if req.Kind == history.Scan {
		reply.Except = c.uncovered(req.Prefix)
		reply.Items = covered(reply.Items, req.Prefix, reply.Except)
		if !req.Params.Has(pageParam.Name) {
			sortItems(reply.Items) // only pages promise an order
		}
	}
	return reply, err
}

func (c *Client) write(ctx context.Context, m *topology.Member, k key, req cluster.Request) error {
	c.mu.Lock()
	c.written[k] = c.lives[k.graph]
	for _, item := range req.Items {
		if k.inStore() {
			c.written[k.of(item)] = c.lives[k.graph]
		}
	}
	earlier := c.appends[k]
	if req.Kind == history.Append {
		c.appends[k]++
	}
	c.mu.Unlock()
	writes, err := writesOf(req, k, earlier)
	if err != nil {
		return noEffect(err)
	}
	if req.Kind == history.Create && req.Params.Bool(idParam.Name, false) {
		return c.createWithID(ctx, m, k, req, writes[0].call)
	}
	return c.writeAll(ctx, m, k, writes)
}

// unpadded is the part of a value that is unique, and short enough for a name.
func unpadded(value string) string {
	number, _, _ := strings.Cut(value, ".")
	return number
}

// uncovered returns the prefixes, inside a scan's own, of keys that it cannot
// see: those of other kinds and graphs, and those that have members.
func (c *Client) uncovered(prefix string) (except []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	scanned, _ := parseKey(prefix)
	for _, a := range abilities[1:] {
		if a.kind != scanned.kind {
			except = append(except, key{graph: scanned.graph, kind: a.kind}.String())
		}
	}
	for k := range c.written {
		if k.graph != scanned.graph && k.graph != "" {
			except = append(except, key{graph: k.graph}.String())
		}
	}
	for k := range c.appends {
		except = append(except, k.String())
	}
	slices.Sort(except)
	return slices.DeleteFunc(slices.Compact(except), func(p string) bool { return !strings.HasPrefix(p, prefix) })
}

// inside keeps the items that a scan covers, in the order of their keys.
func inside(items []history.Item, prefix string) []history.Item {
	items = covered(items, prefix, nil)
	sortItems(items)
	return items
}

func covered(items []history.Item, prefix string, except []string) []history.Item {
	coverage := history.Coverage{Prefix: prefix, Except: except}
	return slices.DeleteFunc(items, func(item history.Item) bool { return !coverage.Has(item.Key) })
}

func sortItems(items []history.Item) {
	slices.SortStableFunc(items, func(a, b history.Item) int { return strings.Compare(a.Key, b.Key) })
}

const pollInterval = 50 * time.Millisecond

// poll tries until it works or ctx ends.
func poll(ctx context.Context, try func() error) error {
	for {
		err := try()
		if err == nil {
			return nil
		}
		if pace.Sleep(ctx, pollInterval) == nil {
			continue
		}
		if errors.Is(err, ctx.Err()) {
			return err
		}
		// The error is not wrapped, since one attempt's outcome is not that of the whole wait.
		return fmt.Errorf("%w: %s", context.Cause(ctx), err.Error())
	}
}
