package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// via is a way to reach vertices or edges. All ways must give the same answer.
type via string

const (
	viaID        via = "id"
	viaLabel     via = "label"
	viaAll       via = "all"
	viaSecondary via = "secondary"
	viaRange     via = "range"
	viaOut       via = "out"
	viaIn        via = "in"
	viaGremlin   via = "gremlin"
)

// ways lists how a get or a scan can reach the key, the default first.
func ways(op history.Kind, k key) []via {
	_, _, whole := k.parts()
	switch get := op == history.Get; {
	case !k.inStore():
		return nil
	case get && k.kind == edge:
		return []via{viaOut, viaIn, viaGremlin}
	case get && k.kind == typed:
		return []via{viaID, viaSecondary, viaGremlin}
	case get:
		return []via{viaID, viaGremlin}
	case k.kind == edge && whole:
		return []via{viaOut, viaLabel, viaAll, viaGremlin}
	case k.kind == typed:
		return []via{viaLabel, viaAll, viaSecondary, viaRange, viaGremlin}
	}
	return []via{viaLabel, viaAll, viaGremlin}
}

// wayOf returns how a read goes, which is nothing for a key that is not in Store.
func wayOf(op history.Kind, k key, params cluster.Params) (via, error) {
	possible, way := ways(op, k), via(params.Text(viaParam.Name, ""))
	_, rest, whole := k.parts()
	// A limit counts what the Server lists, so that must be just what the scan covers.
	exact := k.twoPart() && whole && rest == "" && way != viaAll && way != viaGremlin && (k.kind != edge || way != viaLabel)
	switch {
	case params.Has(limitParam.Name) && (!exact || params.Has(pageParam.Name)):
		return "", errors.New("limit= is for a whole set, as in typed:person., or the edges out of a vertex, as in edge:a.; it takes no page=, via=all or via=gremlin")
	case possible == nil && (way != "" || params.Has(pageParam.Name)):
		return "", errors.New("via= and page= are for vertex:, typed:, unique: and edge: keys")
	case possible == nil:
		return "", nil
	case way == "":
		return possible[0], nil
	case !slices.Contains(possible, way):
		return "", fmt.Errorf("%s %s cannot go via=%s; it takes %s", op, k, way, strings.Trim(fmt.Sprint(possible), "[]"))
	case way == viaGremlin && params.Has(pageParam.Name):
		return "", errors.New("via=gremlin takes no page=")
	}
	return way, nil
}

// Annotate records how a read goes, so that a witness shows it. A scan in pages promises each
// key once and, for the edges out of one vertex, the order of their sort keys.
func Annotate(op *history.Op, params cluster.Params) {
	if params.Has(viaParam.Name) {
		op.Args = append(op.Args, viaParam.Name+"="+params.Text(viaParam.Name, ""))
	}
	if params.Has(limitParam.Name) {
		op.Limit, op.Order = params.Int(limitParam.Name, 0), history.AnyOrder
	}
	if !params.Has(pageParam.Name) {
		return
	}
	op.Args, op.Order = append(op.Args, fmt.Sprint(pageParam.Name, "=", params.Int(pageParam.Name, 0))), history.AnyOrder
	k, _ := parseKey(op.Prefix)
	if way, _ := wayOf(op.Kind, k, params); way == viaOut {
		op.Order = history.Ascending
	}
}

func scanQuery(k key, way via) url.Values {
	query := url.Values{"label": {k.dataLabel()}}
	switch first, second, _ := k.parts(); way {
	case viaAll:
		query.Del("label")
	case viaSecondary:
		query.Set("properties", filter(properties{setProperty: quote(first)}))
	case viaRange:
		query.Set("properties", filter(properties{longProperty: quote("P.gte(0)")}))
	case viaOut:
		query.Set("vertex_id", string(quote(endID(first))))
		query.Set("direction", "OUT")
	case viaIn:
		query.Set("vertex_id", string(quote(endID(second))))
		query.Set("direction", "IN")
	}
	return query
}

func getQuery(k key, way via) url.Values {
	query, wanted := scanQuery(k, way), properties{nameProperty: quote(k.name)}
	set, _, _ := k.parts()
	if way == viaSecondary {
		wanted[setProperty] = quote(set)
	}
	query.Set("properties", filter(wanted))
	return query
}

func filter(wanted properties) string {
	text, _ := json.Marshal(wanted)
	return string(text)
}

// readData performs a get or a scan of vertices or edges.
func (c *Client) readData(ctx context.Context, m *topology.Member, k key, req cluster.Request) (reply cluster.Reply, err error) {
	var found []datum
	switch way, _ := wayOf(req.Kind, k, req.Params); way {
	case viaGremlin:
		found, err = c.gremlin(ctx, m, req.Kind, k)
	case viaID:
		found = make([]datum, 1)
		err = c.send(ctx, m, readCall(req.Kind, k, req.Params, ""), &found[0])
	default:
		found, err = c.list(ctx, m, readCall(req.Kind, k, req.Params, ""), req.Params.Has(pageParam.Name))
	}
	if err != nil && !missing(err) && !undefinedLabel(err) {
		return reply, err
	}
	for _, d := range found {
		if item, ours := d.item(k); ours && req.Kind == history.Scan {
			reply.Items = append(reply.Items, item)
		} else if ours && item.Key == k.String() {
			reply.Value = item.Value
		}
	}
	return reply, nil
}

// list returns all that a listCall finds, in the Server's order.
func (c *Client) list(ctx context.Context, m *topology.Member, first call, paged bool) (found []datum, err error) {
	path := first.path
	if paged {
		path += "&page="
	}
	for {
		var page struct {
			Vertices, Edges []datum
			Next            string `json:"page"`
		}
		if err := c.send(ctx, m, get(path), &page); err != nil {
			return nil, err
		}
		found = append(append(found, page.Vertices...), page.Edges...)
		if page.Next == "" {
			return found, nil
		}
		path = first.path + "&page=" + url.QueryEscape(page.Next)
	}
}
