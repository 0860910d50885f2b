// Package launch is the seam between a cluster and the programs on its nodes,
// which are HugeGraph's JVMs or a stand-in for them.
package launch

import (
	"cmp"
	"context"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// Launcher starts the programs that a cluster's nodes run.
type Launcher interface {
	// Needs returns the Mounts and Binaries of a node.
	Needs(node string) cluster.NodeSpec
	// Launch starts every member, and waits until they serve.
	Launch(ctx context.Context, env cluster.Env, t *topology.Topology, c *client.Client) error
	// Settle is called once the nodes have served their first requests.
	Settle(ctx context.Context, progress cluster.Progress)
}

// Counting is a Launcher whose nodes keep counters.
type Counting interface {
	// Counters returns what a member has counted since Settle, or nothing if it does not answer.
	Counters(ctx context.Context, m *topology.Member) []history.Counter
}

// StandIn is a release that has PDs and Servers of its own making, and no Store.
type StandIn interface {
	Release() string
	// Caveat says what it is, so that no result is taken for HugeGraph's.
	Caveat() string
	// Prepare fails with *cluster.InputError if the settings are wrong.
	Prepare(settings Protocol, versions map[string]string) (Launcher, error)
}

// Protocol is the settings of the schema lease protocol, for a StandIn or a build
// that has it. Those that were left out are nil.
type Protocol struct {
	Lease  *time.Duration `yaml:"lease"`
	Echo   *time.Duration `yaml:"echo"`
	Window *time.Duration `yaml:"window"`
	Flaw   *string        `yaml:"flaw"`
	// ClockRate is how fast the clock that times a Server's lease runs, where 1 is true.
	ClockRate *float64 `yaml:"clock-rate"`
}

// Times keeps the proposal's proportions in whatever is left out: 12 s, 1 s, 200 ms.
func (p Protocol) Times() (lease, echo, window time.Duration) {
	lease = *cmp.Or(p.Lease, new(12*time.Second))
	return lease, *cmp.Or(p.Echo, new(lease/12)), *cmp.Or(p.Window, new(lease/60))
}
