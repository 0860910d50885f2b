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

func (system) Name() string { return "hugegraph" }

func (system) Verbs() []cluster.Verb {
	servers, pds, both := []string{topology.Server}, []string{topology.PD}, []string{topology.Server, topology.PD}
	fresh := []cluster.Param{{Name: "fresh", Type: cluster.Bool}}
	return []cluster.Verb{
		{Name: string(history.Put), Roles: both, Usual: topology.Server, Operands: cluster.KeyValue},
		{Name: string(history.Get), Roles: both, Usual: topology.Server, Operands: cluster.Key, Params: fresh},
		{Name: string(history.Scan), Roles: both, Usual: topology.Server, Operands: cluster.Prefix, Params: fresh, Periodic: true},
		{Name: string(history.Delete), Roles: both, Usual: topology.Server, Operands: cluster.Key},
		{Name: string(history.Create), Roles: servers, Operands: cluster.KeyValue},
		{Name: string(history.Append), Roles: servers, Operands: cluster.KeyValue},
		{Name: string(history.Batch), Roles: servers, Operands: cluster.Items},
		{Name: string(client.Reload), Roles: servers, Periodic: true},
		{Name: string(client.Query), Roles: servers, Periodic: true},
		{Name: string(client.CreateGraph), Roles: servers, Args: []string{"GRAPH"}},
		{Name: string(client.ClearGraph), Roles: servers, Args: []string{"[GRAPH]"}},
		{Name: string(client.DropGraph), Roles: servers, Args: []string{"GRAPH"}},
		{Name: string(client.Transfer), Roles: pds},
		{Name: string(client.AwaitLeader), Roles: pds},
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
	return &plan{settings: s, nodes: s.nodes(), standIns: sys.standIns}, nil
}

func (system) Diagnose(context.Context) []cluster.Diagnosis {
	java := cluster.Diagnosis{Subject: "Java, for HugeGraph"}
	if found, err := jvm.FindJava(""); err != nil {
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
