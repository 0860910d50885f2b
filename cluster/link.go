package cluster

import (
	"context"
	"net/netip"
	"sync/atomic"
	"time"
)

// Link says that nodes of one role connect to nodes of another, through a
// proxy that can be impaired. The Cluster is then a Linker.
type Link struct{ From, To string }

// Impairment is what a link fault does. Exactly one of Stall, Delay and Cut is set.
type Impairment struct {
	// Stall stops forwarding, new connections included, and loses no byte.
	Stall bool
	// Delay holds each byte for this long.
	Delay time.Duration
	// Cut resets every connection, and each new one.
	Cut bool
	// OneWay leaves alone what the peer sends to the node. It does not apply to Cut.
	OneWay bool
	// Met, if not nil, is set once the impairment has held something.
	Met *atomic.Bool
}

// Held is the traffic that an impairment met.
type Held struct {
	Bytes int64
	// Connections were reset by a cut, or kept from opening by a stall.
	Connections int64
}

// Linker is a Cluster whose layout has links.
type Linker interface {
	// Impair affects the links between a node and its peer, whichever end opened
	// them, until lift is called. The peer is a node, a role, or empty for all.
	// It fails if there is no such link.
	Impair(node, peer string, how Impairment) (lift func() Held, err error)
}

// PeerLister is a Cluster whose clients and peers may use the same ports, so that no
// node can be isolated by port. "partition NODE" then parts the node from its Peers.
type PeerLister interface {
	Peers(node string) []string
}

// PacketFilter is a Node with a network stack of its own.
type PacketFilter interface {
	// Isolate drops all the node's packets but those of NodeSpec.ClientPorts.
	Isolate(ctx context.Context) error
	// Rejoin ends the isolation, and returns how many packets it dropped.
	Rejoin(ctx context.Context) (packets uint64, err error)
	// DropPackets drops all packets between the node and the peers until lift is
	// called, which says how many there were. Several may be in force at once.
	DropPackets(ctx context.Context, peers []netip.Addr) (lift func(context.Context) (packets uint64, err error), err error)
}
