// Package node is what the reference's two programs have in common: their
// configuration, their counters, and a way to wait for a change.
package node

import (
	"time"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/flaw"
)

// Timing is the protocol's intervals.
type Timing struct {
	// Lease is how long a Server may serve after sending an echo that was answered.
	Lease time.Duration
	Echo  time.Duration
	// Window is the least time between a stream's frames for one graph.
	Window time.Duration
	// Election is how long a PD waits for its leader before it stands itself.
	Election time.Duration
	// ClockRate is how fast the clock that times a Server's lease runs, where 1 is true.
	ClockRate float64
}

// Version is which PD a member runs.
type Version string

// The versions. An old member knows nothing of transactions or leases.
const (
	New             Version = "new"
	Old             Version = "old"
	OldUntilRestart Version = "old-until-restart"
)

// Peer is a PD as one node sees it.
type Peer struct {
	Name string
	// Dial is the way to its gRPC services, and Advertised the name it gives for them.
	Dial, Advertised string
	Raft             string
}

// Config is all that a node is told. Its program takes it as JSON, in its one argument.
type Config struct {
	Name string
	Timing
	Flaw flaw.Flaw
	PDs  []Peer
	// REST is the address to listen on.
	REST string

	// The rest is for a PD.
	GRPC    []string
	Data    string
	Version Version
}
