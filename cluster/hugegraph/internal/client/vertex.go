package client

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	vertexLabel    = reserved + "vertex"
	vertexProperty = reserved + "value"
)

type storedVertex struct {
	ID         string             `json:"id"`
	Label      string             `json:"label"`
	Properties map[string]*string `json:"properties"`
}

func (k key) vertexURL() string { return k.url("/graph/vertices/%22" + k.name + "%22") }

func (c *Client) ensureVertexLabel(ctx context.Context, m *topology.Member, graph string) error {
	return c.ensureLabel(ctx, m, key{graph: graph, kind: label, name: vertexLabel}, vertexProperty)
}

func (c *Client) putVertex(ctx context.Context, m *topology.Member, k key, value string) error {
	v := storedVertex{ID: k.name, Label: vertexLabel, Properties: map[string]*string{vertexProperty: &value}}
	put := func() error { return c.REST(ctx, m, http.MethodPost, k.url("/graph/vertices"), v, nil) }
	err := put()
	if e, ok := errors.AsType[*restError](err); !ok || !strings.HasPrefix(e.Message, "Undefined vertex label") {
		return err
	}
	if err := c.ensureVertexLabel(ctx, m, k.graph); err != nil {
		return noEffect(err)
	}
	return put()
}

func (c *Client) getVertex(ctx context.Context, m *topology.Member, k key) (*string, error) {
	var v storedVertex
	if err := c.REST(ctx, m, http.MethodGet, k.vertexURL(), nil, &v); err != nil && !missing(err) {
		return nil, err
	}
	return v.Properties[vertexProperty], nil
}

func (c *Client) scanVertices(ctx context.Context, m *topology.Member, k key) (items []history.Item, err error) {
	var list struct{ Vertices []storedVertex }
	if err := c.REST(ctx, m, http.MethodGet, k.url("/graph/vertices?limit=-1"), nil, &list); err != nil && !missing(err) {
		return nil, err
	}
	for _, v := range list.Vertices {
		if value := v.Properties[vertexProperty]; value != nil {
			items = append(items, history.Item{Key: k.named(v.ID).String(), Value: value})
		}
	}
	return items, nil
}
