package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/network"
)

var partition = &kind{
	Verb: cluster.Verb{
		Name: "partition", Args: []string{"[PEERS]"},
		Help: "drops every packet between the node and its peers, or all the others; clients still reach it",
	},
	undoneBy:  cluster.Verb{Name: "rejoin", Help: "ends the node's partitions"},
	networked: true,
	inject: func(ctx context.Context, t target) (effect, error) {
		heal, err := part(ctx, t)
		var blocked network.Blocked
		return effect{
			undo: func(ctx context.Context) (_ string, err error) {
				blocked, err = heal(ctx)
				return "its traffic passes again", err
			},
			prove: func() (string, error) {
				switch {
				case blocked == network.Blocked{}:
					return "", errors.New("no packet was dropped while it lasted")
				case blocked.Held == cluster.Held{}:
					return fmt.Sprintf("dropped %d packets", blocked.Packets), nil
				}
				return fmt.Sprintf("dropped %d packets, and %s", blocked.Packets, describeStall(blocked.Held)), nil
			},
		}, err
	},
}

func part(ctx context.Context, t target) (heal func(context.Context) (network.Blocked, error), err error) {
	if lister, ok := t.cluster.(cluster.PeerLister); ok && t.Peer == "" {
		t.Peer = strings.Join(lister.Peers(t.Node), ",")
	}
	if t.Peer == "" {
		node, ok := t.node.(cluster.PacketFilter)
		if !ok {
			return nil, errors.New("only a node in a container can be parted from all the others")
		}
		return func(ctx context.Context) (blocked network.Blocked, err error) {
			blocked.Packets, err = node.Rejoin(ctx)
			return blocked, err
		}, node.Isolate(ctx)
	}
	names := strings.Split(t.Peer, ",")
	if slices.Contains(names, t.Node) {
		return nil, errors.New("it is on both sides")
	}
	var peers []cluster.Node
	for _, name := range names {
		peers = append(peers, t.cluster.Node(name))
	}
	links, _ := t.cluster.(cluster.Linker)
	return network.Partition(ctx, links, t.node, peers)
}
