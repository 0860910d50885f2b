package server

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

// kind is a sort of schema element, as PD's keys spell it.
type kind string

const (
	propertyKey kind = "PROPERTY_KEY"
	vertexLabel kind = "VERTEX_LABEL"
	indexLabel  kind = "INDEX_LABEL"
)

// definition is the part of an element that is the same in REST and in PD.
type definition struct {
	ID   uint64 `json:"id"`
	Name string `json:"name"`

	DataType    string `json:"data_type,omitempty"`
	Cardinality string `json:"cardinality,omitempty"`

	IDStrategy   string   `json:"id_strategy,omitempty"`
	Properties   []string `json:"properties,omitempty"`
	NullableKeys []string `json:"nullable_keys,omitempty"`
	IndexLabels  []string `json:"index_labels,omitempty"`

	BaseType  string   `json:"base_type,omitempty"`
	BaseValue string   `json:"base_value,omitempty"`
	IndexType string   `json:"index_type,omitempty"`
	Fields    []string `json:"fields,omitempty"`
}

type userData = map[string]json.RawMessage

// element is a property key or a label, as REST has it.
type element struct {
	definition
	UserData userData `json:"user_data"`
}

// stored is an element as PD has it.
type stored struct {
	definition
	UserData userData `json:"userdata"`
}

// snapshot is a graph at one revision. Nothing in it is ever changed, so a
// request keeps the schema that it began with.
type snapshot struct {
	wire.Record
	graph   string
	entries map[string]*entry
}

type entry struct {
	// text is the value in PD, which a transaction compares.
	text string
	element
}

func (s *snapshot) covers(rev uint64) bool { return s != nil && s.Rev >= rev }

// with returns the snapshot that follows from s, which may be nil for a full load.
func (s *snapshot) with(graph string, contents wire.Contents) (*snapshot, error) {
	next := &snapshot{Record: contents.Record, graph: graph, entries: map[string]*entry{}}
	if !contents.Full {
		next.entries = maps.Clone(s.entries)
	}
	for _, pair := range contents.Pairs {
		if pair.Value == nil {
			delete(next.entries, pair.Key)
			continue
		}
		var e stored
		if err := json.Unmarshal([]byte(*pair.Value), &e); err != nil {
			return nil, fmt.Errorf("%s in PD: %w", pair.Key, err)
		}
		next.entries[pair.Key] = &entry{*pair.Value, element(e)}
	}
	return next, nil
}

// As in HugeGraph, PD holds each element twice: under its name and under its id.

func (s *snapshot) nameKey(k kind, name string) string {
	return wire.Prefix(s.graph) + "SCHEMA/" + string(k) + "/NAME/" + name
}

func (s *snapshot) idKey(k kind, id uint64) string {
	return wire.Prefix(s.graph) + "SCHEMA/" + string(k) + "/ID/" + strconv.FormatUint(id, 10)
}

func (s *snapshot) find(k kind, name string) (element, bool) {
	if e := s.entries[s.nameKey(k, name)]; e != nil {
		return e.element, true
	}
	return element{}, false
}

func (s *snapshot) list(k kind) []*element {
	elements, prefix := []*element{}, s.nameKey(k, "")
	for key, e := range s.entries {
		if strings.HasPrefix(key, prefix) {
			elements = append(elements, &e.element)
		}
	}
	slices.SortFunc(elements, func(a, b *element) int { return cmp.Compare(a.ID, b.ID) })
	return elements
}
