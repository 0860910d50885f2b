package client

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"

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

// exists is the value of a graph: key.
const exists = "exists"

var graphMissing = regexp.MustCompile(`^Graph '(?:DEFAULT-)?(\w+)' does not exist`)

// noGraph qualifies a Server's word that it has no such graph. That shows the
// graph's keys to be absent only if it was dropped.
func (c *Client) noGraph(name string, e *restError) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	e.unloaded = !c.dropped[name]
	return e
}

// readGraphs performs a get or a scan of graph: keys.
func (c *Client) readGraphs(ctx context.Context, m *topology.Member, k key, req cluster.Request) (reply cluster.Reply, err error) {
	read := readCall(req.Kind, k, nil, "")
	if req.Kind == history.Get {
		err := c.send(ctx, m, read, nil)
		if e, ok := errors.AsType[*restError](err); ok && graphMissing.MatchString(e.Message) {
			return reply, nil
		}
		return cluster.Reply{Value: new(exists)}, err
	}
	var list struct{ Graphs []string }
	err = c.send(ctx, m, read, &list)
	for _, name := range list.Graphs {
		if name != DefaultGraph {
			reply.Items = append(reply.Items, history.Item{Key: k.named(name).String(), Value: new(exists)})
		}
	}
	return reply, err
}

// beginPart logs a write that is a further effect of req.
func (c *Client) beginPart(req cluster.Request, kind history.Kind, k key, value *string) *history.Op {
	op := &history.Op{Client: req.Client, Node: req.Node, Kind: kind, Key: k.String(), Value: value, PartOf: req.ID}
	c.recorder.Begin(op)
	return op
}

// endPart gives a part the times and the outcome of its request.
func (c *Client) endPart(op *history.Op, req cluster.Request, err error) {
	op.Call, op.Outcome = req.Call, history.OK
	if err != nil {
		op.Outcome = Failure(err, false).Outcome
	}
	c.recorder.End(op)
}

// createGraph also records a put of the graph: key.
func (c *Client) createGraph(ctx context.Context, m *topology.Member, req cluster.Request) (cluster.Reply, error) {
	name := req.Args[0]
	put := c.beginPart(req, history.Put, key{kind: graphName, name: name}, new(exists))
	err := c.postGraph(ctx, m, name)
	c.endPart(put, req, err)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil {
		c.lives[name]++
		delete(c.dropped, name)
	}
	return cluster.Reply{Items: []history.Item{{Key: put.Key, Value: put.Value}}}, err
}

// postGraph sends JSON, as 1.7.0 wants, and then text if that is turned down.
func (c *Client) postGraph(ctx context.Context, m *topology.Member, name string) error {
	asJSON, asText := graphCreation(GraphConfig(name, c.topology.Role(topology.PD)))
	err := c.send(ctx, m, asJSON, nil)
	if e, ok := errors.AsType[*restError](err); !ok || e.Status != http.StatusUnsupportedMediaType {
		return err
	}
	return c.send(ctx, m, asText, nil)
}

// withNickname is for 1.7.0, where a graph that has none makes every later create fail.
func withNickname(config map[string]string) map[string]string {
	config = maps.Clone(config)
	config["nickname"] = config["store"]
	return config
}

func propertiesText(config map[string]string) (text plainText) {
	for _, name := range slices.Sorted(maps.Keys(config)) {
		text += plainText(name + "=" + config[name] + "\n")
	}
	return text
}

// emptyGraph clears or drops a graph, and records a delete of each key that goes
// with it: its data and, in a drop, its schema and its graph: key. If the graph is
// created again meanwhile, the drop has taken effect, and may not touch what comes after.
func (c *Client) emptyGraph(ctx context.Context, m *topology.Member, req cluster.Request) (reply cluster.Reply, err error) {
	empty, graph := emptying(req)
	deletes := map[key]*history.Op{}
	c.mu.Lock()
	life := c.lives[graph.graph]
	if req.Kind == DropGraph {
		itself := key{kind: graphName, name: graph.graph}
		c.dropped[graph.graph] = true
		deletes[itself], reply.Items = c.beginPart(req, history.Delete, itself, nil), []history.Item{{Key: itself.String()}}
	}
	c.mu.Unlock()
	begin := func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		for k, in := range c.written {
			goes := req.Kind == DropGraph && in <= life || req.Kind == ClearGraph && k.inStore()
			if goes && k.graph == graph.graph && deletes[k] == nil {
				deletes[k] = c.beginPart(req, history.Delete, k, nil)
			}
		}
	}
	begin()
	if err = c.send(ctx, m, empty, nil); rejected(err, "The graph '"+graph.graph+"' doesn't exist") {
		err = noEffect(err)
	}
	begin() // for keys that were first written meanwhile
	for _, op := range deletes {
		c.endPart(op, req, err)
	}
	return reply, err
}
