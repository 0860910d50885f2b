package client

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// DefaultGraph is the graph that every Server starts with.
const DefaultGraph = "hugegraph"

// reserved begins the names of what the client makes for its own use.
const reserved = "stalemate_"

// kind is what a key stands for, and is written before a colon.
type kind string

const (
	propertyKey kind = ""
	label       kind = "label"
	indexes     kind = "indexes"
	vertex      kind = "vertex"
	typed       kind = "typed"
	unique      kind = "unique"
	edge        kind = "edge"
	graphName   kind = "graph"
	// schemaID is the id of a schema element. Only a create with id=true writes one.
	schemaID kind = "id"
	record   kind = "record"
	kv       kind = "kv"
	watched  kind = "watched"
)

// ability is the operations that one role takes on one kind.
type ability struct {
	kind kind
	role string
	ops  []history.Kind
}

var (
	schemaOps = []history.Kind{history.Put, history.Create, history.Append, history.Delete, history.Get, history.Scan}
	storeOps  = []history.Kind{history.Put, history.Delete, history.Get, history.Scan}
	dataOps   = append([]history.Kind{history.Batch}, storeOps...)
	abilities = []ability{
		{propertyKey, topology.Server, schemaOps},
		{label, topology.Server, schemaOps},
		{indexes, topology.Server, []history.Kind{history.Append, history.Get}},
		{vertex, topology.Server, dataOps},
		{vertex, topology.Store, []history.Kind{history.Get}},
		{typed, topology.Server, dataOps},
		{unique, topology.Server, []history.Kind{history.Create, history.Scan}},
		{edge, topology.Server, dataOps},
		{graphName, topology.Server, []history.Kind{history.Get, history.Scan}},
		{schemaID, topology.Server, nil},
		{record, topology.Server, []history.Kind{history.Batch}},
		{record, topology.PD, []history.Kind{history.Scan}},
		{kv, topology.PD, storeOps},
		{watched, topology.PD, storeOps},
	}

	nameForm  = regexp.MustCompile(`^[\w-][\w.-]{0,199}$`)
	graphForm = regexp.MustCompile(`^[A-Za-z]\w{0,47}$`)
)

// key is [GRAPH/][KIND:]NAME, or a prefix of keys that is cut short in its name.
type key struct {
	graph string
	kind  kind
	name  string
}

func parseKey(text string) (k key, err error) {
	k.name = text
	if graph, rest, ok := strings.Cut(text, "/"); ok {
		if err := checkGraph(graph); err != nil {
			return k, err
		}
		k.graph, k.name = graph, rest
	}
	if written, name, ok := strings.Cut(k.name, ":"); ok {
		var kinds []string
		for _, a := range abilities[1:] {
			kinds = append(kinds, string(a.kind))
		}
		kinds = slices.Compact(kinds)
		i, err := spell.Match("kind of key", written, kinds)
		if err != nil {
			return k, err
		} else if kinds[i] != written { // or one key would have two names in the history
			return k, fmt.Errorf("write %s:, in lower case", kinds[i])
		}
		k.kind, k.name = kind(written), name
	}
	switch {
	case k.name != "" && !nameForm.MatchString(k.name):
		return k, fmt.Errorf("%q cannot be a name: use at most 200 letters, digits and _ . -", k.name)
	case strings.HasPrefix(k.name, reserved):
		return k, fmt.Errorf("names that begin with %s are reserved", reserved)
	case k.graph != "" && (k.kind == kv || k.kind == watched || k.kind == record || k.kind == graphName):
		return k, fmt.Errorf("%s: keys take no graph", k.kind)
	}
	return k, nil
}

func checkGraph(name string) error {
	if name == DefaultGraph {
		return fmt.Errorf("%s is the default graph; leave its name out", name)
	} else if !graphForm.MatchString(name) {
		return fmt.Errorf("%q cannot be a graph's name: use a letter, then at most 47 letters, digits and _", name)
	}
	return nil
}

func (k key) String() string {
	text := k.name
	if k.kind != propertyKey {
		text = string(k.kind) + ":" + text
	}
	if k.graph != "" {
		text = k.graph + "/" + text
	}
	return text
}

func (k key) named(name string) key {
	k.name = name
	return k
}

// url is the path of something in the key's graph.
func (k key) url(path string) string { return "/graphs/" + cmp.Or(k.graph, DefaultGraph) + path }

// keyOf returns a request's key. A batch's key is the record that it writes, or its first.
func keyOf(req cluster.Request) (key, error) {
	switch req.Kind {
	case history.Scan:
		k, err := parseKey(req.Prefix)
		if set, _, whole := k.parts(); err == nil && (k.kind == typed || k.kind == unique) && (set == "" || !whole) {
			err = fmt.Errorf("a scan of %s: keys covers one set; write its name and a dot, as in %[1]s:person.NAME without the NAME", k.kind)
		}
		return k, err
	case history.Batch:
		return batchKey(req.Items)
	case CreateIndex:
		set, _, err := indexOf(req)
		return set, err
	}
	return parseWholeKey(req.Key)
}

func parseWholeKey(text string) (key, error) {
	k, err := parseKey(text)
	switch first, second, _ := k.parts(); {
	case err != nil:
		return k, err
	case k.name == "":
		return k, fmt.Errorf("key %q has no name", text)
	case k.kind == graphName:
		return k, checkGraph(k.name)
	case k.kind == edge && (first == "" || second == ""):
		return k, fmt.Errorf("%q needs both its ends: write edge:SOURCE.TARGET", text)
	case k.twoPart() && (first == "" || second == ""):
		return k, fmt.Errorf("%q needs a set and a name: write %s:SET.NAME", text, k.kind)
	}
	return k, nil
}

func batchKey(items []history.Item) (first key, err error) {
	for i, item := range items {
		k, err := parseWholeKey(item.Key)
		if i == 0 {
			first = k
		}
		switch {
		case err != nil:
			return k, err
		case !first.inStore():
			return recordOf(items)
		case item.Value == nil:
			return k, errors.New("a batch of vertices or edges cannot delete")
		case k.graph != first.graph || k.kind != first.kind || k.dataLabel() != first.dataLabel():
			return k, fmt.Errorf("%s and %s cannot share a batch: its keys must have one graph, kind and set", first, k)
		}
	}
	return first, nil
}

func (k key) inSchema() bool { return k.kind == propertyKey || k.kind == label || k.kind == indexes }

// Home says whether a key, or a prefix, is kept by the Stores or by PD.
func Home(text string) string {
	if k, _ := parseKey(text); k.inStore() {
		return topology.Store
	}
	return topology.PD
}
