package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// script is a request to /gremlin. Names go in as bindings, so a Server compiles each script once.
type script struct {
	Gremlin  string            `json:"gremlin"`
	Bindings map[string]string `json:"bindings"`
	Language string            `json:"language"`
	Aliases  map[string]string `json:"aliases"`
}

func scriptFor(op history.Kind, k key) script {
	s := script{Bindings: map[string]string{"kind": k.dataLabel()}}
	source, _, whole := k.parts()
	switch get := op == history.Get; {
	case k.kind == edge && get:
		s.Gremlin = "g.V(start).outE(kind).has('" + nameProperty + "', wanted)"
		s.Bindings["start"], s.Bindings["wanted"] = endID(source), k.name
	case k.kind == edge && whole:
		s.Gremlin, s.Bindings["start"] = "g.V(start).outE(kind)", endID(source)
	case k.kind == edge:
		s.Gremlin = "g.E().hasLabel(kind)"
	case get:
		s.Gremlin, s.Bindings["start"] = "g.V(start)", k.vertexID()
	default:
		s.Gremlin = "g.V().hasLabel(kind)"
	}
	return s
}

// sourcePrefix is what goes before a graph's name to name its traversal source. Since 1.7.0 that has
// the graph's space. Trying both would not do: after an error a Gremlin server may spoil the next reply.
func (c *Client) sourcePrefix(ctx context.Context, m *topology.Member) (string, error) {
	life := m.Process()
	if prefix, known := c.sourcePrefixes.Load(life); known {
		return prefix.(string), nil
	}
	prefix := "__g_DEFAULT-"
	err := c.REST(ctx, m, http.MethodGet, "/graphspaces", nil, nil)
	if e, ok := errors.AsType[*restError](err); ok && e.Status == http.StatusNotFound {
		prefix = "__g_"
	} else if err != nil && (!ok || refused(err)) {
		return "", err
	}
	c.sourcePrefixes.Store(life, prefix)
	return prefix, nil
}

// gremlinCall runs the script of a get or a scan, on the traversal source of the key's graph.
func gremlinCall(op history.Kind, k key, sourcePrefix string) call {
	s := scriptFor(op, k)
	s.Language, s.Aliases = "gremlin-groovy", map[string]string{"g": sourcePrefix + cmp.Or(k.graph, DefaultGraph)}
	return post("/gremlin", s)
}

// gremlin performs a get or a scan by script.
func (c *Client) gremlin(ctx context.Context, m *topology.Member, op history.Kind, k key) ([]datum, error) {
	prefix, err := c.sourcePrefix(ctx, m)
	if err != nil {
		return nil, err
	}
	var reply struct{ Result struct{ Data []datum } }
	if err = c.send(ctx, m, gremlinCall(op, k, prefix), &reply); !rejected(err, "Could not rebind") {
		return reply.Result.Data, err
	}
	return nil, c.noGraph(cmp.Or(k.graph, DefaultGraph), &restError{Status: http.StatusNotFound, Exception: "NotFoundException", Message: err.Error()})
}

// runsScript reports whether a path is one that needs a Server's script engine.
func runsScript(path string) bool {
	path, _, _ = strings.Cut(path, "?")
	path = strings.TrimSuffix(path, "/")
	return strings.HasSuffix(path, "/gremlin") || strings.HasSuffix(path, "/cypher")
}

// WarmGremlin has each Server run a script, since its first takes many seconds.
func (c *Client) WarmGremlin(ctx context.Context) error {
	for _, m := range c.topology.Role(topology.Server) {
		_, err := c.gremlin(ctx, m, history.Get, key{kind: vertex, name: reserved + "warm"})
		if e, ok := errors.AsType[*restError](err); ok && strings.Contains(e.Message, "class file major version") {
			return fmt.Errorf("%s cannot run Gremlin on its Java; use Java 11: %w", m.Name(), err)
		} else if err != nil {
			return fmt.Errorf("%s cannot run Gremlin: %w", m.Name(), err)
		}
	}
	return nil
}
