// Package wire is what the reference's PDs and Servers say to each other. The
// messages are JSON over gRPC, so these types are their whole definition.
package wire

import "time"

// DefaultGraph is live from the start.
const DefaultGraph = "hugegraph"

// Root begins every key that belongs to a graph.
const Root = "HUGEGRAPH/hg/"

// Prefix begins the keys of one graph.
func Prefix(graph string) string { return Root + graph + "/" }

// State is where a graph is in its life. One that never existed has none.
type State string

// The states, in order.
const (
	Creating State = "CREATING"
	Live     State = "LIVE"
	Dropping State = "DROPPING"
	Dropped  State = "DROPPED"
)

// Record is what PD holds about a graph.
type Record struct {
	// Rev is the log index of the graph's last change, and Incarnation that of its creation.
	Rev, Incarnation uint64
	State            State
}

// Pair is a key and its value, which is nil when the key is absent.
type Pair struct {
	Key   string
	Value *string
}

// RequestID is the same in every copy of a write, so that PD applies only one.
type RequestID struct {
	Client string
	Seq    uint64
	// Settled says that the client no longer waits for any Seq below it.
	Settled uint64
}

// Txn is one DDL step: one raft entry, applied whole or not at all.
type Txn struct {
	ID    RequestID
	Graph string
	// Incarnation and State are those that the graph must still have.
	Incarnation uint64
	State       State
	// Compares are the values that the Server read.
	Compares, Writes []Pair
	// Become, if set, moves the graph on. Dropped deletes all its keys.
	Become State
}

// Write is a single put or delete, with no compare.
type Write struct {
	ID RequestID
	Pair
}

// Allocate takes Count ids. No id is given out twice, whatever becomes of a graph.
type Allocate struct {
	ID    RequestID
	Count uint64
}

// Outcome is the result of a Txn, Write or Allocate.
type Outcome struct {
	// Applied is false if a compare failed, and nothing changed.
	Applied bool
	// Record is the graph's, after a Txn.
	Record  Record
	FirstID uint64
}

// Scan asks for the keys with a prefix or, if Exact, for that one key.
type Scan struct {
	Prefix string
	Exact  bool
}

// Fetch asks for a graph's schema.
type Fetch struct {
	Graph string
	// AtLeast is the oldest revision that will do. Current asks instead for
	// one that a quorum confirms to be the latest.
	AtLeast uint64
	Current bool
	// Unless Full, the Server lacks only Keys and what changed after Since.
	Full  bool
	Keys  []string
	Since uint64
}

// Contents answers a Scan, or a Fetch with values that are all of Record.Rev.
type Contents struct {
	Record Record
	// Full says that Pairs is the whole graph, not its changes.
	Full  bool
	Pairs []Pair
}

// Term is a raft term.
type Term struct{ Term uint64 }

// Empty is a message with nothing to say.
type Empty struct{}

// Up is a message from a Server on its stream. The first is the Hello, which
// opens the graphs that the Server already has.
type Up struct {
	Open []string `json:",omitempty"`
	Echo *Echo    `json:",omitempty"`
}

// Echo asks for the lease to be renewed.
type Echo struct {
	// T0 is when it was sent, on the Server's own monotonic clock.
	T0 time.Duration
	// Invalidated is the highest revision that the Server has heard of.
	Invalidated uint64
}

// Down is a message from PD on a stream. One of its fields is set.
type Down struct {
	Snapshot *Snapshot `json:",omitempty"`
	Frame    *Frame    `json:",omitempty"`
	// Alive returns an echo, and guarantees that every change acknowledged before
	// its T0 has come down the stream.
	Alive *Echo `json:",omitempty"`
}

// Snapshot answers an Open with the records of its graphs.
type Snapshot struct{ Records map[string]Record }

// Frame says which keys of a graph changed after revision From, up to Rev.
type Frame struct {
	Graph     string
	From, Rev uint64
	Keys      []string
	// Gap says that the keys are not known, so any may have changed.
	Gap bool
}
