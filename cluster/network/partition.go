package network

import (
	"context"
	"errors"
	"net/netip"

	"github.com/stalemate-dev/stalemate/cluster"
)

// Blocked is the traffic that a partition met, which is its proof.
type Blocked struct {
	// Held was on routes through the proxy.
	cluster.Held
	// Packets were dropped between nodes that talk directly.
	Packets uint64
}

// Partition parts a node from its peers, and from no others, until heal is called. It
// stalls the links between them, and has the node drop the peers' packets if it is a
// cluster.PacketFilter. links is nil for a cluster that has no proxy.
//
// Nodes that share a network are parted only on their links. If two such nodes
// have none, Partition fails with *cluster.UnsupportedError and changes nothing.
func Partition(ctx context.Context, links cluster.Linker, node cluster.Node, peers []cluster.Node) (heal func(context.Context) (Blocked, error), err error) {
	var stalls []func() cluster.Held
	liftDrop := func(context.Context) (uint64, error) { return 0, nil }
	heal = func(ctx context.Context) (total Blocked, err error) {
		for _, lift := range stalls {
			held := lift()
			total.Bytes, total.Connections = total.Bytes+held.Bytes, total.Connections+held.Connections
		}
		total.Packets, err = liftDrop(ctx)
		return total, err
	}
	giveUp := func(why error) error {
		_, failed := heal(ctx)
		return errors.Join(why, failed)
	}
	filter, filters := node.(cluster.PacketFilter)
	var addrs []netip.Addr
	for _, peer := range peers {
		addrs = append(addrs, peer.Addr())
		if links != nil {
			// Impair fails only if the two have no link.
			if lift, err := links.Impair(node.Name(), peer.Name(), cluster.Impairment{Stall: true}); err == nil {
				stalls = append(stalls, lift)
				continue
			}
		}
		if !filters {
			return nil, giveUp(cluster.Unsupported(
				"parting %s from %s needs containers: they share one network, and no proxy stands between them", node.Name(), peer.Name()))
		}
	}
	if filters {
		lift, err := filter.DropPackets(ctx, addrs)
		if err != nil {
			return nil, giveUp(err)
		}
		liftDrop = lift
	}
	return heal, nil
}
