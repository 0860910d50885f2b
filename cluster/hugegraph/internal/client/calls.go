package client

// This file chooses the REST calls of each step. A Client makes them, and CurlScript prints them.

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// call is one REST call to a Server. Its body is as for Client.REST.
type call struct {
	method, path string
	body         any
}

func get(path string) call            { return call{http.MethodGet, path, nil} }
func post(path string, body any) call { return call{http.MethodPost, path, body} }
func remove(path string) call         { return call{http.MethodDelete, path, nil} }

func (c *Client) send(ctx context.Context, m *topology.Member, what call, reply any) error {
	return c.REST(ctx, m, what.method, what.path, what.body, reply)
}

// queryCall is the cheapest call that needs a Store.
var queryCall = get(key{}.url("/graph/vertices?limit=1"))

// readCall returns the call of a get or a scan. sourcePrefix matters only via=gremlin.
func readCall(op history.Kind, k key, params cluster.Params, sourcePrefix string) call {
	switch way, _ := wayOf(op, k, params); {
	case way == viaGremlin:
		return gremlinCall(op, k, sourcePrefix)
	case way == viaID:
		return get(k.vertexURL())
	case way != "" && op == history.Get:
		return listCall(k, getQuery(k, way), 0)
	case way != "":
		return listCall(k, scanQuery(k, way), params.Int(pageParam.Name, params.Int(limitParam.Name, 0)))
	case k.kind == graphName && op == history.Get:
		return get(key{graph: k.name}.url(""))
	case k.kind == graphName:
		return get("/graphs")
	case op == history.Scan:
		return get(k.collection())
	case k.kind == indexes:
		return get(indexedLabel(k).elementURL())
	}
	return get(k.elementURL())
}

// listCall asks for a page's worth, or with a size of 0 for everything.
func listCall(k key, query url.Values, pageSize int) call {
	return get(k.dataURL() + "?" + query.Encode() + "&limit=" + strconv.Itoa(cmp.Or(pageSize, -1)))
}

// write is a call that changes keys, with what must happen around it. Most have at most one of the further fields.
type write struct {
	call
	// items are the vertices or edges that the call stores. Their labels, and an edge's ends, must exist.
	items []history.Item
	// needs, if not nil, is a label to make first.
	needs *definition
	// lookup, if not nil, lists the edge whose id completes the call's path. The form of an id differs between releases.
	lookup *call
	// create, if not nil, is called if the call finds no element to update.
	create *call
	// awaitRemoval says that the reply only promises a job, which is done once the call's path is not found.
	awaitRemoval bool
}

// writesOf returns the writes of a request on a key, in order. earlier counts the appends to the key so far.
func writesOf(req cluster.Request, k key, earlier int) ([]write, error) {
	switch {
	case req.Kind == history.Delete:
		return []write{deletion(k)}, nil
	case req.Kind == history.Batch && k.inStore():
		return dataWrites(k, req.Items), nil
	case k.inStore():
		return dataWrites(k, []history.Item{{Key: req.Key, Value: req.Value}}), nil
	case k.kind == indexes && earlier >= maxIndexes:
		return nil, fmt.Errorf("%s takes at most %d appends", k, maxIndexes)
	case k.kind == indexes:
		base := vertexLabelOf(indexedLabel(k), indexedProperties()...)
		return []write{{call: nthIndex(k, unpadded(*req.Value), earlier).creation(k), needs: &base}}, nil
	case k.kind == record:
		data := userData{}
		for _, item := range req.Items {
			data[strings.TrimPrefix(item.Key, k.String()+".")] = *item.Value
		}
		return []write{upsert(key{name: recordPrefix + k.name}, data)}, nil
	case req.Kind == history.Create:
		return []write{{call: creation(k, userData{valueField: *req.Value})}}, nil
	case req.Kind == history.Append:
		return []write{upsert(k, userData{memberField + unpadded(*req.Value): *req.Value})}, nil
	}
	return []write{upsert(k, userData{valueField: *req.Value})}, nil
}

func creation(k key, data userData) call { return post(k.collection(), elementOf(k, data)) }

// upsert adds to an element's user data, and makes the element if need be. It
// asks for no other name, so it reloads no cache that already has this one.
func upsert(k key, data userData) write {
	return write{call: call{http.MethodPut, k.elementURL() + "?action=append", element{Name: k.name, UserData: data}}, create: new(creation(k, data))}
}

func deletion(k key) write {
	switch {
	case k.kind == edge:
		return write{call: remove(k.dataURL() + "/"), lookup: new(listCall(k, getQuery(k, viaOut), 0))}
	case k.inStore():
		return write{call: remove(k.vertexURL())}
	}
	return write{call: remove(k.elementURL()), awaitRemoval: k.kind != propertyKey}
}

// dataWrites stores items that have the graph and label of like, in as few calls as a Server allows.
func dataWrites(like key, items []history.Item) (writes []write) {
	for chunk := range slices.Chunk(items, maxBatch) {
		var data []datum
		for _, item := range chunk {
			data = append(data, datumOf(like.of(item), *item.Value))
		}
		w := write{call: post(like.dataURL()+"/batch", data), items: chunk}
		if len(data) == 1 {
			w.call = post(like.dataURL(), data[0])
		}
		writes = append(writes, w)
	}
	return writes
}

// of returns the key of an item that has the same graph and kind.
func (k key) of(item history.Item) key {
	return k.named(item.Key[strings.IndexByte(item.Key, ':')+1:])
}

// endsOf names, once each, the vertices that a write's edges join.
func endsOf(like key, items []history.Item) (names []string) {
	if like.kind != edge {
		return nil
	}
	seen := map[string]bool{}
	for _, item := range items {
		source, target, _ := like.of(item).parts()
		for _, name := range []string{source, target} {
			if !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	return names
}

// endsCall stores at most maxBatch of those vertices. Writing one again keeps its edges.
func endsCall(in key, names []string) call {
	var data []datum
	for _, name := range names {
		data = append(data, endDatum(name))
	}
	return post(in.url("/graph/vertices/batch"), data)
}

// definition is a label that the client makes for its own use.
type definition struct {
	// path is where a Server shows the label once it exists.
	path string
	// calls create its properties, and then the label. A Server may have any of them already.
	calls []call
}

func define(in key, collection string, e element, fields []property) definition {
	d := definition{path: collection + "/" + e.Name}
	for _, field := range fields {
		d.calls = append(d.calls, post(key{graph: in.graph}.collection(), field.element()))
	}
	d.calls = append(d.calls, post(collection, e))
	return d
}

func vertexLabelOf(k key, fields ...property) definition {
	return define(k, k.collection(), elementOf(k, nil, fields...), fields)
}

// dataLabels returns the labels that a vertex or an edge needs.
func dataLabels(k key) []definition {
	own := key{graph: k.graph, kind: label, name: k.dataLabel()}
	if k.kind != edge {
		return []definition{vertexLabelOf(own, k.dataProperties()...)}
	}
	return []definition{vertexLabelOf(own.named(endLabel)), define(k, k.url("/schema/edgelabels"), edgeLabelElement(), k.dataProperties())}
}

func (index indexLabel) creation(in key) call { return post(in.url("/schema/indexlabels"), index) }

// marker is the nth throwaway name, by which a Server is made to reload a graph's schema.
func marker(in key, n int64) key {
	return key{graph: in.graph, name: fmt.Sprintf("%smarker_%d", reserved, n)}
}

// graphCreation returns the call that 1.7.0 wants, and the one for a release that answers it with 415.
func graphCreation(config map[string]string) (asJSON, asText call) {
	path := key{graph: config["store"]}.url("")
	return post(path, withNickname(config)), post(path, propertiesText(config))
}

// emptying returns the call of a clear or a drop, and the graph that it empties.
func emptying(req cluster.Request) (_ call, graph key) {
	if len(req.Args) > 0 {
		graph.graph = req.Args[0]
	}
	if req.Kind == DropGraph {
		return remove(graph.url("?confirm_message=" + url.QueryEscape("I'm sure to drop the graph"))), graph
	}
	return remove(graph.url("/clear?confirm_message=" + url.QueryEscape("I'm sure to delete all data"))), graph
}
