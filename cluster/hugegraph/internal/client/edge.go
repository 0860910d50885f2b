package client

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

func endID(name string) string { return "end:" + name }

// edgeLabelElement makes an edge's name its sort key. So one edge can be asked for
// from either end, and a vertex's edges are stored in the order of their keys.
func edgeLabelElement() element {
	return element{
		Name: edgeLabel, SourceLabel: endLabel, TargetLabel: endLabel, Frequency: "MULTIPLE",
		SortKeys: []string{nameProperty}, Properties: namesOf(key{kind: edge}.dataProperties()),
	}
}

func endDatum(id json.RawMessage) datum {
	return datum{ID: id, Label: endLabel, Properties: properties{}}
}

// putEnds writes the vertices that edges join. Writing one again keeps its edges.
func (c *Client) putEnds(ctx context.Context, m *topology.Member, k key, edges []datum) error {
	var ends []datum
	seen := map[string]bool{}
	for _, e := range edges {
		for _, id := range [][]byte{e.Source, e.Target} {
			if !seen[string(id)] {
				seen[string(id)], ends = true, append(ends, endDatum(id))
			}
		}
	}
	for chunk := range slices.Chunk(ends, maxBatch) {
		if err := c.REST(ctx, m, http.MethodPost, k.url("/graph/vertices/batch"), chunk, nil); err != nil {
			return err
		}
	}
	return nil
}

// deleteEdge first asks for the edge's id, whose form differs between releases.
func (c *Client) deleteEdge(ctx context.Context, m *topology.Member, k key) error {
	found, err := c.list(ctx, m, k, getQuery(k, viaOut), 0)
	if err != nil {
		return noEffect(err)
	}
	if len(found) == 0 || unquote(found[0].ID) == nil {
		return noEffect(errors.New("no such edge"))
	}
	return c.REST(ctx, m, http.MethodDelete, k.dataURL()+"/"+url.PathEscape(*unquote(found[0].ID)), nil, nil)
}
