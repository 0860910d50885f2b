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
	record      kind = "record"
	kv          kind = "kv"
	watched     kind = "watched"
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
	abilities = []ability{
		{propertyKey, topology.Server, schemaOps},
		{label, topology.Server, schemaOps},
		{indexes, topology.Server, []history.Kind{history.Append, history.Get}},
		{vertex, topology.Server, storeOps},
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
	case k.graph != "" && (k.kind == kv || k.kind == watched || k.kind == record):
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

// keyOf returns a request's key. A batch's key is the record that it writes.
func keyOf(req cluster.Request) (key, error) {
	switch req.Kind {
	case history.Scan:
		return parseKey(req.Prefix)
	case history.Batch:
		return recordOf(req.Items)
	}
	k, err := parseKey(req.Key)
	if err == nil && k.name == "" {
		err = fmt.Errorf("key %q has no name", req.Key)
	}
	return k, err
}

// Needs is what a cluster must have to take a request.
type Needs struct {
	Store bool
	// SecondServer is for making another reload its cache.
	SecondServer bool
}

// Admit checks a request for a node of the role, which may be unknown.
func Admit(req cluster.Request, role string) (Needs, error) {
	switch req.Kind {
	case CreateGraph, DropGraph:
		return Needs{}, checkGraph(req.Args[0])
	case ClearGraph:
		if len(req.Args) == 0 {
			return Needs{}, nil
		}
		return Needs{}, checkGraph(req.Args[0])
	case Query, Snapshot, AwaitReplicas:
		return Needs{Store: true}, nil
	case Transfer:
		if role == topology.PD && req.Params.Has(PartitionParam.Name) {
			return Needs{}, errors.New("only a Store has partitions")
		}
		return Needs{Store: role == topology.Store}, nil
	case Reload:
		return Needs{SecondServer: true}, nil
	}
	if !slices.Contains(schemaOps, req.Kind) && req.Kind != history.Batch {
		return Needs{}, nil
	}
	k, err := keyOf(req)
	if err != nil {
		return Needs{}, err
	}
	var takers []string
	for _, a := range abilities {
		if a.kind == k.kind && slices.Contains(a.ops, req.Kind) {
			takers = append(takers, a.role)
		}
	}
	switch {
	case takers == nil && req.Kind == history.Create:
		return Needs{}, fmt.Errorf("%s: keys take no create; use put, or op=put in a workload", k.kind)
	case takers == nil:
		return Needs{}, fmt.Errorf("%s: keys take no %s", k.kind, req.Kind)
	case role == topology.PD && k.kind == propertyKey:
		return Needs{}, errors.New("a PD's keys begin with kv: or watched:, as in kv:k")
	case role != "" && !slices.Contains(takers, role):
		return Needs{}, fmt.Errorf("%s %s goes to a %s, not a %s", req.Kind, k, takers[0], role)
	}
	return Needs{Store: k.kind == vertex, SecondServer: req.Fresh && k.inSchema()}, nil
}

func (k key) inSchema() bool { return k.kind == propertyKey || k.kind == label || k.kind == indexes }
