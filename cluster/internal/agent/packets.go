package agent

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
)

// NetworkedNode is a Node whose agent has a network namespace of its own, with
// the right to filter it. It implements cluster.PacketFilter.
type NetworkedNode struct{ *Node }

var _ cluster.PacketFilter = NetworkedNode{}

// Isolate implements cluster.PacketFilter.
func (n NetworkedNode) Isolate(ctx context.Context) error {
	return isolateCall.do(ctx, n.Node, n.spec.ClientPorts)
}

// Rejoin implements cluster.PacketFilter.
func (n NetworkedNode) Rejoin(ctx context.Context) (uint64, error) {
	return liftCall.on(ctx, n.Node, isolationTable)
}

// DropPackets implements cluster.PacketFilter.
func (n NetworkedNode) DropPackets(ctx context.Context, peers []netip.Addr) (func(context.Context) (uint64, error), error) {
	name, err := dropCall.on(ctx, n.Node, peers)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (uint64, error) { return liftCall.on(ctx, n.Node, name) }, nil
}

var (
	isolateCall = newCall("isolate", (*agent).isolate)
	dropCall    = newCall("drop-packets", (*agent).dropPackets)
	liftCall    = newCall("lift-packet-rules", (*agent).liftPacketRules)
)

// Each set of rules is an nftables table, which goes with the agent's namespace.
const isolationTable = "stalemate"

func table(name string) *nftables.Table {
	return &nftables.Table{Family: nftables.TableFamilyINet, Name: name}
}

// direction is one of a table's two chains.
type direction struct {
	name   string
	hook   *nftables.ChainHook
	device expr.MetaKey
	// ownPort and peerAddr are offsets in the TCP header and in the IPv4 header.
	ownPort, peerAddr uint32
}

var directions = []direction{
	{"input", nftables.ChainHookInput, expr.MetaKeyIIFNAME, 2, 12},
	{"output", nftables.ChainHookOutput, expr.MetaKeyOIFNAME, 0, 16},
}

type rule = []expr.Any

var accept, drop = &expr.Verdict{Kind: expr.VerdictAccept}, &expr.Verdict{Kind: expr.VerdictDrop}

func equals(data ...byte) expr.Any { return &expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: data} }

// isolate drops every packet but those on loopback and on the open ports.
func (*agent) isolate(open []uint16) (none, error) {
	if _, err := new(nftables.Conn).ListTableOfFamily(isolationTable, nftables.TableFamilyINet); err == nil {
		return none{}, errors.New("it is already partitioned")
	}
	return none{}, addTable(isolationTable, func(d direction) []rule {
		rules := []rule{{&expr.Meta{Key: d.device, Register: 1}, equals('l', 'o', 0), accept}}
		for _, port := range open {
			rules = append(rules, rule{
				&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1}, equals(unix.IPPROTO_TCP),
				&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: d.ownPort, Len: 2},
				equals(binary.BigEndian.AppendUint16(nil, port)...), accept,
			})
		}
		return append(rules, rule{&expr.Counter{}, drop})
	})
}

// dropPackets returns the name of the table that it made.
func (a *agent) dropPackets(peers []netip.Addr) (string, error) {
	for _, peer := range peers {
		if !peer.Is4() {
			return "", fmt.Errorf("%s is not an IPv4 address", peer)
		}
	}
	name := fmt.Sprintf("stalemate-%d", a.packetRules.Add(1))
	return name, addTable(name, func(d direction) (rules []rule) {
		for _, peer := range peers {
			rules = append(rules, rule{
				&expr.Meta{Key: expr.MetaKeyNFPROTO, Register: 1}, equals(unix.NFPROTO_IPV4),
				&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: d.peerAddr, Len: 4},
				equals(peer.AsSlice()...), &expr.Counter{}, drop,
			})
		}
		return rules
	})
}

func addTable(name string, rules func(direction) []rule) error {
	conn := &nftables.Conn{}
	t := conn.AddTable(table(name))
	for _, d := range directions {
		chain := conn.AddChain(&nftables.Chain{
			Name: d.name, Table: t, Type: nftables.ChainTypeFilter, Hooknum: d.hook, Priority: nftables.ChainPriorityFilter,
		})
		for _, r := range rules(d) {
			conn.AddRule(&nftables.Rule{Table: t, Chain: chain, Exprs: r})
		}
	}
	if err := conn.Flush(); err != nil {
		return fmt.Errorf("nftables: %w (the kernel needs nf_tables)", err)
	}
	return nil
}

// liftPacketRules removes a table, and returns how many packets it dropped.
func (*agent) liftPacketRules(name string) (dropped uint64, err error) {
	conn := &nftables.Conn{}
	for _, d := range directions {
		rules, err := conn.GetRules(table(name), &nftables.Chain{Name: d.name})
		if err != nil {
			return 0, fmt.Errorf("nftables: %w", err)
		}
		for _, r := range rules {
			for _, e := range r.Exprs {
				if counter, ok := e.(*expr.Counter); ok {
					dropped += counter.Packets
				}
			}
		}
	}
	conn.DelTable(table(name))
	return dropped, conn.Flush()
}
