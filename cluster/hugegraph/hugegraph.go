// Package hugegraph runs Apache HugeGraph: PDs, which hold the schema; Stores,
// which hold the vertices; and Servers, which answer REST and cache the schema.
//
// Addresses and links (internal/topology) and the client (internal/client) are
// apart from what launches the nodes (internal/jvm), which is behind internal/launch.
package hugegraph

import (
	"context"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
	"github.com/stalemate-dev/stalemate/history"
)

const defaultRelease = "1.5.0"

// New returns the system, with the stand-ins as releases beside HugeGraph's own.
func New(standIns ...StandIn) cluster.System { return system{standIns} }

type system struct{ standIns []StandIn }

var (
	_ cluster.Publisher    = system{}
	_ cluster.ReleaseNamer = system{}
)

func (system) Name() string { return "hugegraph" }

func (system) Verbs() []cluster.Verb {
	servers, pds, both := []string{topology.Server}, []string{topology.PD}, []string{topology.Server, topology.PD}
	stores, partition := []string{topology.Store}, []cluster.Param{client.PartitionParam}
	return []cluster.Verb{
		{Name: string(history.Put), Roles: both, Usual: topology.Server, Operands: cluster.KeyValue,
			Help: "writes a fresh value to a key"},
		{Name: string(history.Get), Roles: slices.Concat(both, stores), Usual: topology.Server, Operands: cluster.Key, Params: client.GetParams,
			Help: "reads a key; fresh=true first makes a Server reload its cache"},
		{Name: string(history.Scan), Roles: both, Usual: topology.Server, Operands: cluster.Prefix, Params: client.ScanParams, Periodic: true,
			Help: "reads the keys that have a prefix"},
		{Name: string(history.Delete), Roles: both, Usual: topology.Server, Operands: cluster.Key, Help: "deletes a key"},
		{Name: string(history.Create), Roles: servers, Operands: cluster.KeyValue, Params: client.CreateParams,
			Help: "makes a schema element or a unique value, and fails if the name is taken"},
		{Name: string(history.Append), Roles: servers, Operands: cluster.KeyValue,
			Help: "adds a fresh member to a schema element"},
		{Name: string(history.Batch), Roles: servers, Operands: cluster.Items,
			Help: "writes vertices or edges in bulk; or both of PD's records of a property key, in one DDL"},
		{Name: string(client.CreateIndex), Roles: servers, Args: []string{"SET", "TYPE"}, Params: client.CreateIndexParams,
			Help: "makes a secondary, range or unique index on a set of vertices"},
		cluster.HTTPVerb(),
		{Name: string(client.Reload), Shared: true, Roles: servers, Periodic: true, Help: "makes a Server reload its schema cache"},
		{Name: string(client.Query), Roles: servers, Periodic: true, Help: "asks Store for a vertex, through a Server"},
		{Name: string(client.CreateGraph), Roles: servers, Args: []string{"GRAPH"}, Help: "creates a graph"},
		{Name: string(client.ClearGraph), Roles: servers, Args: []string{"[GRAPH]"},
			Help: "deletes a graph's vertices and edges, and keeps its schema"},
		{Name: string(client.DropGraph), Roles: servers, Args: []string{"GRAPH"}, Help: "drops a graph with all its keys"},
		{Name: string(client.Transfer), Shared: true, Roles: []string{topology.PD, topology.Store}, Params: partition,
			Help: "makes the PD the leader, or the Store the leader of its partitions"},
		{Name: string(client.Snapshot), Shared: true, Roles: stores, Params: partition, Help: "has the Store save a raft snapshot of its partitions"},
		{Name: string(client.Compact), Shared: true, Roles: stores, Params: partition, Help: "has the Store compact its partitions; since 1.7.0"},
		{Name: string(client.AwaitReplicas), Shared: true, Roles: stores, Params: partition,
			Help: "waits until the Store has applied all that its partitions' leaders have"},
		{Name: string(client.AwaitLeader), Shared: true, Roles: pds, Help: "waits until any PD says that it leads"},
	}
}

func (sys system) Configure(decode func(settings any) error) (cluster.Plan, error) {
	s := settings{PDs: 3, Stores: 1, Servers: 3, JVM: jvm.Quick}
	if err := decode(&s); err != nil {
		return nil, err
	}
	if err := s.check(); err != nil {
		return nil, err
	}
	return &plan{settings: s, nodes: s.nodes(), standIns: sys.standIns, needs: client.Needs{Gremlin: s.Gremlin, NewGraphs: s.Auth}, exclusive: s.mapsCounters()}, nil
}

func (system) Diagnose(context.Context) []cluster.Diagnosis {
	java := cluster.Diagnosis{Subject: "Java, for HugeGraph"}
	if found, err := jvm.FindJava("", ""); err != nil {
		java.Detail = err.Error()
	} else {
		java.OK, java.Detail = true, fmt.Sprintf("Java %d in %s", found.Version, found.Home)
	}
	release := cluster.Diagnosis{Subject: "HugeGraph " + defaultRelease, OK: true, Detail: "in the cache"}
	if !jvm.Cached(defaultRelease) {
		release.Detail = "mvn will fetch it on first use (about 700 MB)"
		if release.OK = fetch.HaveMaven(); !release.OK {
			release.Detail = "not in the cache; " + fetch.InstallMaven
		}
	}
	all := []cluster.Diagnosis{java}
	damaged := fetch.DiagnoseDamage("HugeGraph", "hugegraph", "")
	if !slices.ContainsFunc(damaged, func(d cluster.Diagnosis) bool { return d.Subject == release.Subject }) {
		all = append(all, release)
	}
	return append(all, damaged...)
}
