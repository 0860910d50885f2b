package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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

// createWithID also records a create of the id that the element got. So two
// elements with one id are a duplicate create.
func (c *Client) createWithID(ctx context.Context, m *topology.Member, k key, req cluster.Request, create call) error {
	var made struct {
		ID          int64
		PropertyKey struct{ ID int64 } `json:"property_key"`
	}
	if err := c.send(ctx, m, create, &made); err != nil {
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

func (c *Client) getElement(ctx context.Context, m *topology.Member, k key) (reply cluster.Reply, err error) {
	var e element
	if err := c.send(ctx, m, readCall(history.Get, k, nil, ""), &e); err != nil && !missing(err) {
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
		if member, ok := strings.CutPrefix(index, indexedLabel(k).name+"_"); ok {
			reply.Members = append(reply.Members, member)
		}
	}
	slices.Sort(reply.Members)
	return reply, nil
}

// scanElements lists a kind, which never reloads a cache.
func (c *Client) scanElements(ctx context.Context, m *topology.Member, k key) (items []history.Item, err error) {
	var lists struct{ PropertyKeys, VertexLabels []element }
	if err := c.send(ctx, m, readCall(history.Scan, k, nil, ""), &lists); err != nil && !missing(err) {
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

// reload brings a Server's view of a graph up to date. Asked for a name that
// exists but that it has not cached, a Server reloads everything; and one that
// follows changes in order has all the earlier ones once it serves that name.
func (c *Client) reload(ctx context.Context, m *topology.Member, in key) error {
	helpers := slices.DeleteFunc(c.topology.Role(topology.Server), func(s *topology.Member) bool { return s == m || !s.Process().Running() })
	err := errors.New("no other Server is running")
	for i, helper := range helpers {
		name := marker(in, c.throwaways.Add(1))
		share, cancel := shareOf(ctx, len(helpers)-i)
		err = c.send(share, helper, creation(name, nil), nil)
		cancel()
		if err == nil {
			return c.awaitElement(ctx, m, name)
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
		if answer = c.send(ctx, m, get(k.elementURL()), nil); missing(answer) {
			return answer
		}
		return nil
	})
	if err != nil {
		return err
	}
	return answer
}
