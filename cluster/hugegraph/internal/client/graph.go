package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// GraphConfig is a graph's configuration. pds are in the order to try them.
func GraphConfig(name string, pds []*topology.Member) map[string]string {
	return map[string]string{
		"gremlin.graph":       "org.apache.hugegraph.HugeFactory",
		"backend":             "hstore",
		"serializer":          "binary",
		"store":               name,
		"pd.peers":            topology.Join(pds, (*topology.Member).Advertised),
		"task.scheduler_type": "distributed",
		// These caches promise nothing for their first ten minutes.
		"vertex.cache_capacity": "0",
		"edge.cache_capacity":   "0",
	}
}

// createGraph sends JSON, as 1.7.0 wants, and then text if that is turned down.
func (c *Client) createGraph(ctx context.Context, m *topology.Member, name string) (err error) {
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if err == nil {
			c.lives[name]++
		}
	}()
	config, path := GraphConfig(name, c.topology.Role(topology.PD)), key{graph: name}.url("")
	err = c.REST(ctx, m, http.MethodPost, path, config, nil)
	if e, ok := errors.AsType[*restError](err); !ok || e.Status != http.StatusUnsupportedMediaType {
		return err
	}
	var text []byte
	for key, value := range config {
		text = fmt.Appendf(text, "%s=%s\n", key, value)
	}
	return c.REST(ctx, m, http.MethodPost, path, plainText(text), nil)
}

// emptyGraph clears or drops a graph, and records a delete of each key that goes
// with it: its vertices and, in a drop, its schema too. If the graph is created
// again meanwhile, the drop has taken effect, and may not touch what comes after.
func (c *Client) emptyGraph(ctx context.Context, m *topology.Member, req cluster.Request) error {
	var graph key
	if len(req.Args) > 0 {
		graph.graph = req.Args[0]
	}
	path := graph.url("/clear?confirm_message=" + url.QueryEscape("I'm sure to delete all data"))
	if req.Kind == DropGraph {
		path = graph.url("?confirm_message=" + url.QueryEscape("I'm sure to drop the graph"))
	}
	deletes := map[key]*history.Op{}
	c.mu.Lock()
	life := c.lives[graph.graph]
	c.mu.Unlock()
	begin := func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for k, in := range c.written {
			goes := req.Kind == DropGraph && in <= life || req.Kind == ClearGraph && k.kind == vertex
			if goes && k.graph == graph.graph && deletes[k] == nil {
				deletes[k] = &history.Op{Client: req.Client, Node: req.Node, Kind: history.Delete, Key: k.String(), PartOf: req.ID}
				c.recorder.Begin(deletes[k])
			}
		}
	}
	begin()
	err := c.REST(ctx, m, http.MethodDelete, path, nil, nil)
	begin() // for keys that were first written meanwhile
	outcome := history.OK
	if err != nil {
		outcome = Failure(err, false).Outcome
	}
	for _, op := range deletes {
		op.Call, op.Outcome = req.Call, outcome
		c.recorder.End(op)
	}
	return err
}
