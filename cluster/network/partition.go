package network

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
)

// Blocked is the traffic that a partition met, which is its proof.
type Blocked struct {
	// Held was on routes through the proxy.
	cluster.Held
	// Packets were dropped between nodes that talk directly.
	Packets uint64
}

// Partition parts each node in a from each node in b, and no others, until heal
// is called. It stalls the routes between them, and has the nodes in a drop the
// packets of those in b if they are cluster.PacketFilters.
//
// Nodes that share a network are parted only on their routes. If two such nodes
// have none, Partition fails with *cluster.UnsupportedError and changes nothing.
func (p *Proxy) Partition(ctx context.Context, a, b []cluster.Node) (heal func(context.Context) (Blocked, error), err error) {
	if err := p.checkPartition(a, b); err != nil {
		return nil, err
	}
	var names []string
	var addrs []netip.Addr
	for _, peer := range b {
		names, addrs = append(names, peer.Name()), append(addrs, peer.Addr())
	}
	var stalls []func() cluster.Held
	var drops []func(context.Context) (uint64, error)
	heal = func(ctx context.Context) (total Blocked, err error) {
		for _, lift := range stalls {
			held := lift()
			total.Bytes, total.Connections = total.Bytes+held.Bytes, total.Connections+held.Connections
		}
		for _, lift := range drops {
			packets, failed := lift(ctx)
			total.Packets, err = total.Packets+packets, errors.Join(err, failed)
		}
		return total, err
	}
	for _, node := range a {
		// Impair fails only if the node has no route to any of the peers.
		if lift, err := p.Impair(node.Name(), names, cluster.Impairment{Stall: true}); err == nil {
			stalls = append(stalls, lift)
		}
		if filter, ok := node.(cluster.PacketFilter); ok {
			lift, err := filter.DropPackets(ctx, addrs)
			if err != nil {
				_, failed := heal(ctx)
				return nil, errors.Join(fmt.Errorf("%s: %w", node.Name(), err), failed)
			}
			drops = append(drops, lift)
		}
	}
	return heal, nil
}

func (p *Proxy) checkPartition(a, b []cluster.Node) error {
	if len(a) == 0 || len(b) == 0 {
		return errors.New("a partition needs a node on each side")
	}
	for _, node := range a {
		_, filters := node.(cluster.PacketFilter)
		for _, peer := range b {
			x, y := node.Name(), peer.Name()
			joins := func(r Route) bool { return r.From == x && r.To == y || r.From == y && r.To == x }
			if x == y {
				return fmt.Errorf("%s is on both sides of the partition", x)
			} else if !filters && !slices.ContainsFunc(p.routes, joins) {
				return cluster.Unsupported("parting %s from %s needs containers: they share one network, and no proxy stands between them", x, y)
			}
		}
	}
	return nil
}
