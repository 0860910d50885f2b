package client

import (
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

// element is a property key or a vertex label.
type element struct {
	Name     string   `json:"name"`
	UserData userData `json:"user_data,omitempty"`

	DataType    string `json:"data_type,omitempty"`
	Cardinality string `json:"cardinality,omitempty"`

	IDStrategy   string   `json:"id_strategy,omitempty"`
	Properties   []string `json:"properties,omitempty"`
	NullableKeys []string `json:"nullable_keys,omitempty"`
	IndexLabels  []string `json:"index_labels,omitempty"`
}

func (k key) collection() string {
	if k.kind == propertyKey {
		return k.url("/schema/propertykeys")
	}
	return k.url("/schema/vertexlabels")
}

func (k key) elementURL() string { return k.collection() + "/" + k.name }

// createElement makes a property key or, with the given properties, a label.
func (c *Client) createElement(ctx context.Context, m *topology.Member, k key, data userData, properties ...string) error {
	e := element{Name: k.name, UserData: data, DataType: "TEXT", Cardinality: "SINGLE"}
	if k.kind != propertyKey {
		e = element{Name: k.name, UserData: data, IDStrategy: "CUSTOMIZE_STRING", Properties: properties, NullableKeys: properties}
	}
	return c.REST(ctx, m, http.MethodPost, k.collection(), e, nil)
}

// ensureLabel makes a label and its properties, unless they are there.
func (c *Client) ensureLabel(ctx context.Context, m *topology.Member, k key, properties ...string) error {
	if err := c.REST(ctx, m, http.MethodGet, k.elementURL(), nil, nil); !missing(err) {
		return err
	}
	for _, name := range properties {
		if err := c.createElement(ctx, m, key{graph: k.graph, name: name}, nil); err != nil && !taken(err) {
			return err
		}
	}
	if err := c.createElement(ctx, m, k, nil, properties...); !taken(err) {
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
	slices.SortStableFunc(items, func(a, b history.Item) int { return strings.Compare(a.Key, b.Key) })
	return slices.CompactFunc(items, func(a, b history.Item) bool { return a.Key == b.Key }), nil
}

// maxIndexes is how many properties an indexed label has, one for each index.
const maxIndexes = 8

func indexedLabel(k key) key {
	return key{graph: k.graph, kind: label, name: reserved + "indexed_" + k.name}
}

// addIndex makes the label's nth index, and names it after the member.
func (c *Client) addIndex(ctx context.Context, m *topology.Member, k key, member string, n int) error {
	if n >= maxIndexes {
		return noEffect(fmt.Errorf("%s takes at most %d appends", k, maxIndexes))
	}
	base := indexedLabel(k)
	var fields []string
	for i := range maxIndexes {
		fields = append(fields, fmt.Sprintf("%sfield_%d", reserved, i))
	}
	if err := c.ensureLabel(ctx, m, base, fields...); err != nil {
		return noEffect(err)
	}
	index := struct {
		Name      string   `json:"name"`
		BaseType  string   `json:"base_type"`
		BaseValue string   `json:"base_value"`
		IndexType string   `json:"index_type"`
		Fields    []string `json:"fields"`
		Rebuild   bool     `json:"rebuild"`
	}{base.name + "_" + member, "VERTEX_LABEL", base.name, "SECONDARY", fields[n : n+1], false}
	return c.REST(ctx, m, http.MethodPost, k.url("/schema/indexlabels"), index, nil)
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
