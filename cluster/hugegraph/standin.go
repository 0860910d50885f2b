package hugegraph

import (
	"cmp"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/launch"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// StandIn is a release that is not HugeGraph but answers the same client, as
// package reference's does.
type StandIn = launch.StandIn

// prepareStandIn leaves the Stores out of the plan.
func (p *plan) prepareStandIn(standIn StandIn) (software cluster.Software, err error) {
	software.Release, software.Caveat = standIn.Release(), standIn.Caveat()
	if p.needs.Store {
		return software, cluster.Unsupported("the %s has no Store", software.Release)
	} else if p.needs.Gremlin || p.needs.RealAPI {
		return software, cluster.Unsupported("the %s has no Gremlin, no list of graphs, and no REST on its PDs", software.Release)
	}
	if len(p.upgrades) > 0 {
		return software, cluster.Unsupported("a node of the %s cannot restart on other software", software.Release)
	}
	var nodes []history.Node
	for _, n := range p.nodes {
		if p.settings.options(n, jvm.Source{}).Source != (jvm.Source{}) {
			return software, cluster.Unsupported("the %s cannot share a cluster with HugeGraph's %s", software.Release, n.Name)
		}
		n.Release = software.Release
		if n.Role != topology.Store {
			nodes = append(nodes, n)
		}
	}
	if p.launcher, err = standIn.Prepare(p.settings.Protocol, p.settings.versions()); err != nil {
		return software, err
	}
	p.nodes, software.Nodes, p.onStandIn = nodes, nodes, true
	return software, nil
}

// versions has the PDs that were given one.
func (s *settings) versions() map[string]string {
	versions := map[string]string{}
	for _, n := range s.nodes() {
		if version := cmp.Or(s.Nodes[n.Name].Version, s.PD.Version); version != "" && n.Role == topology.PD {
			versions[n.Name] = version
		}
	}
	return versions
}

func (s system) NamedReleases() (names []string) {
	for _, standIn := range s.standIns {
		names = append(names, standIn.Release())
	}
	return names
}
