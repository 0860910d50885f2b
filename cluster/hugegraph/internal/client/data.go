package client

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/history"
)

// The properties and labels of graph data. Each set of typed: or unique: keys has a
// label of its own, so that an index on one set affects no other.
const (
	valueProperty = reserved + "value"
	nameProperty  = reserved + "name"
	setProperty   = reserved + "set"

	vertexLabel = reserved + "vertex"
	edgeLabel   = reserved + "edge"
	// endLabel is that of the vertices which edges join. They stand for no key.
	endLabel = reserved + "end"
)

// maxBatch is the most elements that a Server takes in one call by default.
const maxBatch = 500

// datum is a vertex or an edge. Other clients' data may have ids and properties of any type.
type datum struct {
	ID         json.RawMessage `json:"id,omitempty"`
	Label      string          `json:"label"`
	Source     json.RawMessage `json:"outV,omitempty"`
	Target     json.RawMessage `json:"inV,omitempty"`
	Properties properties      `json:"properties"`
	// A batch of edges must name the labels of their ends.
	SourceLabel string `json:"outVLabel,omitempty"`
	TargetLabel string `json:"inVLabel,omitempty"`
}

type properties map[string]json.RawMessage

// quote returns text as JSON.
func quote(text string) json.RawMessage {
	quoted, _ := json.Marshal(text)
	return quoted
}

// unquote returns nil unless raw is text.
func unquote(raw json.RawMessage) (text *string) {
	if json.Unmarshal(raw, &text) != nil {
		return nil
	}
	return text
}

// inStore reports whether the key is a vertex or an edge.
func (k key) inStore() bool { return k.kind == vertex || k.twoPart() }

// twoPart reports whether the key's name is SET.NAME or SOURCE.TARGET.
func (k key) twoPart() bool { return k.kind == typed || k.kind == unique || k.kind == edge }

// parts splits a name at its first dot. whole says that the first part is complete.
func (k key) parts() (first, second string, whole bool) { return strings.Cut(k.name, ".") }

func (k key) dataLabel() string {
	switch k.kind {
	case typed, unique:
		set, _, _ := k.parts()
		return reserved + string(k.kind) + "_" + set
	case edge:
		return edgeLabel
	}
	return vertexLabel
}

// dataProperties returns those of the key's label.
func (k key) dataProperties() []property {
	fields := []property{{name: valueProperty}}
	if k.twoPart() {
		fields = append(fields, property{name: nameProperty})
	}
	if k.kind == typed {
		fields = slices.Concat(fields, []property{{name: setProperty}}, typedProperties())
	}
	return fields
}

func (k key) dataURL() string {
	if k.kind == edge {
		return k.url("/graph/edges")
	}
	return k.url("/graph/vertices")
}

// vertexID keeps the kinds apart with a colon, which no name has.
func (k key) vertexID() string {
	if k.kind == vertex {
		return k.name
	}
	return string(k.kind) + ":" + k.name
}

// datumOf returns what a write of the key stores.
func datumOf(k key, value string) datum {
	d := datum{ID: quote(k.vertexID()), Label: k.dataLabel(), Properties: properties{valueProperty: quote(value)}}
	if k.twoPart() {
		d.Properties[nameProperty] = quote(k.name)
	}
	switch first, second, _ := k.parts(); k.kind {
	case typed:
		d.Properties[setProperty] = quote(first)
		addTyped(d.Properties, value)
	case unique: // each create is a new vertex, so only the index can turn it down
		d.ID = quote(k.vertexID() + ":" + unpadded(value))
	case edge:
		d.ID, d.Source, d.Target = nil, quote(endID(first)), quote(endID(second))
		d.SourceLabel, d.TargetLabel = endLabel, endLabel
	}
	return d
}

// item returns the key and value that d stands for, if it has the label of like.
func (d datum) item(like key) (_ history.Item, ours bool) {
	name, value := unquote(d.Properties[nameProperty]), unquote(d.Properties[valueProperty])
	if like.kind == vertex {
		name = unquote(d.ID)
	}
	if d.Label != like.dataLabel() || name == nil || value == nil {
		return history.Item{}, false
	}
	if like.kind == typed {
		value = new(*value + typedDamage(d.Properties, *value))
	}
	return history.Item{Key: like.named(*name).String(), Value: value}, true
}

func (k key) vertexURL() string { return k.dataURL() + "/%22" + k.vertexID() + "%22" }

func endID(name string) string { return "end:" + name }

// edgeLabelElement makes an edge's name its sort key. So one edge can be asked for
// from either end, and a vertex's edges are stored in the order of their keys.
func edgeLabelElement() element {
	return element{
		Name: edgeLabel, SourceLabel: endLabel, TargetLabel: endLabel, Frequency: "MULTIPLE",
		SortKeys: []string{nameProperty}, Properties: namesOf(key{kind: edge}.dataProperties()),
	}
}

func endDatum(name string) datum {
	return datum{ID: quote(endID(name)), Label: endLabel, Properties: properties{}}
}
