package client

import (
	"errors"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// Needs is what a cluster must have to take a request.
type Needs struct {
	Store bool
	// SecondServer is for making another reload its cache.
	SecondServer bool
	// Gremlin is a script engine in each Server.
	Gremlin bool
	// RealAPI is what no stand-in has: the Servers' list of graphs, and the REST of PD and Store.
	RealAPI bool
	// NewGraphs is the right to create and drop graphs.
	NewGraphs bool
	// NewerStore is what a Store has had since 1.7.0: a query service, and compaction on request.
	NewerStore bool
}

// With returns what either needs.
func (n Needs) With(more Needs) Needs {
	return Needs{
		Store: n.Store || more.Store, SecondServer: n.SecondServer || more.SecondServer, Gremlin: n.Gremlin || more.Gremlin,
		RealAPI: n.RealAPI || more.RealAPI, NewGraphs: n.NewGraphs || more.NewGraphs, NewerStore: n.NewerStore || more.NewerStore,
	}
}

// Admit checks a request for a node of the role, which may be unknown.
func Admit(req cluster.Request, role string) (Needs, error) {
	switch req.Kind {
	case CreateGraph, DropGraph:
		return Needs{NewGraphs: true}, checkGraph(req.Args[0])
	case ClearGraph:
		if len(req.Args) == 0 {
			return Needs{}, nil
		}
		return Needs{}, checkGraph(req.Args[0])
	case Query, Snapshot, AwaitReplicas:
		return Needs{Store: true}, nil
	case Compact:
		return Needs{Store: true, NewerStore: true}, nil
	case Transfer:
		if role == topology.PD && req.Params.Has(PartitionParam.Name) {
			return Needs{}, errors.New("only a Store has partitions")
		}
		return Needs{Store: role == topology.Store}, nil
	case CreateIndex:
		_, err := keyOf(req)
		return Needs{Store: true}, err
	case HTTP:
		call, err := cluster.ParseHTTP(req)
		return Needs{Gremlin: runsScript(call.Path), RealAPI: role != topology.Server}, err
	case Reload:
		return Needs{SecondServer: true}, nil
	}
	if !slices.Contains(schemaOps, req.Kind) && req.Kind != history.Batch {
		return Needs{}, nil
	}
	return admitKeyed(req, role)
}

// admitKeyed is Admit for a read or write of keys.
func admitKeyed(req cluster.Request, role string) (Needs, error) {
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
	case k.kind == graphName && takers == nil:
		return Needs{}, errors.New("graph: keys are written by create-graph and drop-graph")
	case k.kind == schemaID:
		return Needs{}, errors.New("id: keys are only written, by a create with id=true")
	case k.kind == unique && takers == nil:
		return Needs{}, errors.New("unique: keys take only create and scan")
	case req.Params.Has(idParam.Name) && !k.inSchema():
		return Needs{}, errors.New("id= is for property keys and labels")
	case takers == nil && req.Kind == history.Create:
		return Needs{}, fmt.Errorf("%s: keys take no create; use put, or op=put in a workload", k.kind)
	case takers == nil:
		return Needs{}, fmt.Errorf("%s: keys take no %s", k.kind, req.Kind)
	case role == topology.PD && k.kind == propertyKey:
		return Needs{}, errors.New("a PD's keys begin with kv: or watched:, as in kv:k")
	case role != "" && !slices.Contains(takers, role):
		return Needs{}, fmt.Errorf("%s %s goes to a %s, not a %s", req.Kind, k, takers[0], role)
	}
	needs := Needs{Store: k.inStore(), SecondServer: req.Fresh && k.inSchema(), RealAPI: k.kind == graphName && req.Kind == history.Scan}
	if req.Kind != history.Get && req.Kind != history.Scan {
		return needs, nil
	}
	if needs.NewerStore = role == topology.Store; needs.NewerStore && req.Params.Has(viaParam.Name) {
		return needs, errors.New("via= is for reads on a Server")
	}
	way, err := wayOf(req.Kind, k, req.Params)
	needs.Gremlin = way == viaGremlin
	return needs, err
}
