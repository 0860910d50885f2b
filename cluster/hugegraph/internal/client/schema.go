package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// A key's value and members are kept in its element's user data.
const (
	valueField  = "value"
	memberField = "member "
)

// userData also has a Server's own fields, which need not be text.
type userData map[string]any

func (d userData) text(field string) *string {
	if text, ok := d[field].(string); ok {
		return &text
	}
	return nil
}

// element is a property key, a vertex label or an edge label.
type element struct {
	Name     string   `json:"name"`
	UserData userData `json:"user_data,omitempty"`

	DataType    string `json:"data_type,omitempty"`
	Cardinality string `json:"cardinality,omitempty"`

	IDStrategy   string   `json:"id_strategy,omitempty"`
	Properties   []string `json:"properties,omitempty"`
	NullableKeys []string `json:"nullable_keys,omitempty"`
	IndexLabels  []string `json:"index_labels,omitempty"`

	SourceLabel string   `json:"source_label,omitempty"`
	TargetLabel string   `json:"target_label,omitempty"`
	Frequency   string   `json:"frequency,omitempty"`
	SortKeys    []string `json:"sort_keys,omitempty"`
}

// property is a property key that a label has. The defaults are TEXT and SINGLE.
type property struct{ name, dataType, cardinality string }

func (p property) element() element {
	return element{Name: p.name, DataType: cmp.Or(p.dataType, "TEXT"), Cardinality: cmp.Or(p.cardinality, "SINGLE")}
}

func namesOf(fields []property) (names []string) {
	for _, field := range fields {
		names = append(names, field.name)
	}
	return names
}

func (k key) collection() string {
	if k.kind == propertyKey {
		return k.url("/schema/propertykeys")
	}
	return k.url("/schema/vertexlabels")
}

func (k key) elementURL() string { return k.collection() + "/" + k.name }

// elementOf returns a property key or, with the given properties, a label.
func elementOf(k key, data userData, fields ...property) element {
	if k.kind != propertyKey {
		return element{Name: k.name, UserData: data, IDStrategy: "CUSTOMIZE_STRING", Properties: namesOf(fields), NullableKeys: namesOf(fields)}
	}
	e := property{name: k.name}.element()
	e.UserData = data
	return e
}

func (c *Client) createElement(ctx context.Context, m *topology.Member, k key, data userData) error {
	return c.REST(ctx, m, http.MethodPost, k.collection(), elementOf(k, data), nil)
}

// createWithID also records a create of the id that the element got. So two
// elements with one id are a duplicate create.
func (c *Client) createWithID(ctx context.Context, m *topology.Member, k key, req cluster.Request) error {
	var made struct {
		ID          int64
		PropertyKey struct{ ID int64 } `json:"property_key"`
	}
	if err := c.REST(ctx, m, http.MethodPost, k.collection(), elementOf(k, userData{valueField: *req.Value}), &made); err != nil {
		return err
	}
	number := cmp.Or(made.PropertyKey.ID, made.ID)
	if number == 0 {
		return errors.New("the reply has no id")
	}
	id := key{graph: k.graph, kind: schemaID, name: fmt.Sprintf("%s.%d", cmp.Or(k.kind, "property"), number)}
	c.mu.Lock()
	c.written[id] = c.written[k]
	c.mu.Unlock()
	c.recorder.Span(history.Op{
		Client: req.Client, Node: req.Node, Kind: history.Create, Key: id.String(), Value: new(unpadded(*req.Value)), PartOf: req.ID, Outcome: history.OK,
	}, req.Call, c.recorder.Now())
	return nil
}

// ensureLabel makes a vertex label and its properties, unless they are there.
func (c *Client) ensureLabel(ctx context.Context, m *topology.Member, k key, fields ...property) error {
	return c.ensureElement(ctx, m, k.graph, k.collection(), fields, elementOf(k, nil, fields...))
}

func (c *Client) ensureElement(ctx context.Context, m *topology.Member, graph, collection string, fields []property, e element) error {
	if err := c.REST(ctx, m, http.MethodGet, collection+"/"+e.Name, nil, nil); !missing(err) {
		return err
	}
	for _, field := range fields {
		if err := c.REST(ctx, m, http.MethodPost, key{graph: graph}.collection(), field.element(), nil); err != nil && !taken(err) {
			return err
		}
	}
	if err := c.REST(ctx, m, http.MethodPost, collection, e, nil); !taken(err) {
		return err
	}
	return nil
}

// upsert adds to an element's user data, and makes the element if need be. It
// asks for no other name, so it reloads no cache that already has this one.
func (c *Client) upsert(ctx context.Context, m *topology.Member, k key, data userData) error {
	update := func() error {
		return c.REST(ctx, m, http.MethodPut, k.elementURL()+"?action=append", element{Name: k.name, UserData: data}, nil)
	}
	if err := update(); !missing(err) {
		return err
	}
	if err := c.createElement(ctx, m, k, data); !taken(err) {
		return err
	}
	return update()
}

func (c *Client) deleteElement(ctx context.Context, m *topology.Member, k key) error {
	if err := c.REST(ctx, m, http.MethodDelete, k.elementURL(), nil, nil); err != nil || k.kind == propertyKey {
		return err
	}
	// The reply to a label's delete only says that a job will do it.
	return poll(ctx, func() error {
		if err := c.REST(ctx, m, http.MethodGet, k.elementURL(), nil, nil); !missing(err) {
			return errors.Join(errors.New("the label is still there"), err)
		}
		return nil
	})
}

func (c *Client) getElement(ctx context.Context, m *topology.Member, k key) (reply cluster.Reply, err error) {
	var e element
	stored := k
	if k.kind == indexes {
		stored = indexedLabel(k)
	}
	if err := c.REST(ctx, m, http.MethodGet, stored.elementURL(), nil, &e); err != nil && !missing(err) {
		return reply, err
	}
	c.mu.Lock()
	_, list := c.appends[k]
	c.mu.Unlock()
	if !list && k.kind != indexes {
		return cluster.Reply{Value: e.UserData.text(valueField)}, nil
	}
	reply.Members = []string{}
	for field := range e.UserData {
		if member := e.UserData.text(field); member != nil && strings.HasPrefix(field, memberField) {
			reply.Members = append(reply.Members, *member)
		}
	}
	for _, index := range e.IndexLabels {
		if member, ok := strings.CutPrefix(index, stored.name+"_"); ok {
			reply.Members = append(reply.Members, member)
		}
	}
	slices.Sort(reply.Members)
	return reply, nil
}

// scanElements lists a kind, which never reloads a cache.
func (c *Client) scanElements(ctx context.Context, m *topology.Member, k key) (items []history.Item, err error) {
	var lists struct{ PropertyKeys, VertexLabels []element }
	if err := c.REST(ctx, m, http.MethodGet, k.collection(), nil, &lists); err != nil && !missing(err) {
		return nil, err
	}
	for _, e := range append(lists.PropertyKeys, lists.VertexLabels...) {
		if value := e.UserData.text(valueField); value != nil {
			items = append(items, history.Item{Key: k.named(e.Name).String(), Value: value})
		}
	}
	// Two elements can have one name, after a race to create it.
	sortItems(items)
	return slices.CompactFunc(items, func(a, b history.Item) bool { return a.Key == b.Key }), nil
}

// maxIndexes is how many properties an indexed label has, one for each index.
const maxIndexes = 8

func indexedLabel(k key) key {
	return key{graph: k.graph, kind: label, name: reserved + "indexed_" + k.name}
}

func indexedProperties() (fields []property) {
	for i := range maxIndexes {
		fields = append(fields, property{name: fmt.Sprintf("%sfield_%d", reserved, i)})
	}
	return fields
}

// nthIndex is named after the member that it stands for.
func nthIndex(k key, member string, n int) indexLabel {
	base := indexedLabel(k).name
	return indexLabel{Name: base + "_" + member, BaseType: "VERTEX_LABEL", BaseValue: base, IndexType: "SECONDARY", Fields: []string{indexedProperties()[n].name}}
}

func (c *Client) addIndex(ctx context.Context, m *topology.Member, k key, member string, n int) error {
	if n >= maxIndexes {
		return noEffect(fmt.Errorf("%s takes at most %d appends", k, maxIndexes))
	}
	if err := c.ensureLabel(ctx, m, indexedLabel(k), indexedProperties()...); err != nil {
		return noEffect(err)
	}
	return c.REST(ctx, m, http.MethodPost, k.url("/schema/indexlabels"), nthIndex(k, member, n), nil)
}

// reload brings a Server's view of a graph up to date. Asked for a name that
// exists but that it has not cached, a Server reloads everything; and one that
// follows changes in order has all the earlier ones once it serves that name.
func (c *Client) reload(ctx context.Context, m *topology.Member, in key) error {
	helpers := slices.DeleteFunc(c.topology.Role(topology.Server), func(s *topology.Member) bool { return s == m || !s.Process().Running() })
	err := errors.New("no other Server is running")
	for i, helper := range helpers {
		marker := key{graph: in.graph, name: fmt.Sprintf("%smarker_%d", reserved, c.throwaways.Add(1))}
		share, cancel := shareOf(ctx, len(helpers)-i)
		err = c.createElement(share, helper, marker, nil)
		cancel()
		if err == nil {
			return c.awaitElement(ctx, m, marker)
		}
	}
	// The error is not wrapped, or the other Server's refusal would count as this Server's.
	return noEffect(errors.New("making a name to force a reload: " + err.Error()))
}

// shareOf gives one of n tries its part of the time that is left.
func shareOf(ctx context.Context, n int) (context.Context, context.CancelFunc) {
	if deadline, ok := ctx.Deadline(); ok {
		return context.WithTimeout(ctx, time.Until(deadline)/time.Duration(n))
	}
	return context.WithCancel(ctx)
}

// awaitElement waits while the Server says that the element does not exist.
func (c *Client) awaitElement(ctx context.Context, m *topology.Member, k key) (answer error) {
	err := poll(ctx, func() error {
		if answer = c.REST(ctx, m, http.MethodGet, k.elementURL(), nil, nil); missing(answer) {
			return answer
		}
		return nil
	})
	if err != nil {
		return err
	}
	return answer
}
