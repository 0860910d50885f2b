package docker

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster/internal/socket"
)

// Isolate implements cluster.Isolator.
func (n *node) Isolate(ctx context.Context) error {
	_, err := socket.Call[bool](ctx, n.supervisor, "Supervisor.Isolate", n.Spec.ClientPorts, nil)
	return err
}

// Rejoin implements cluster.Isolator.
func (n *node) Rejoin(ctx context.Context) (uint64, error) {
	return socket.Call[uint64](ctx, n.supervisor, "Supervisor.Rejoin", true, nil)
}

// The supervisor's rules live in its container's network namespace, and go with it.
var (
	isolation = &nftables.Table{Family: nftables.TableFamilyINet, Name: "stalemate"}
	hooks     = []struct {
		name   string
		hook   *nftables.ChainHook
		device expr.MetaKey
		// port is where the node's own port is in a TCP header.
		port uint32
	}{
		{"input", nftables.ChainHookInput, expr.MetaKeyIIFNAME, 2},
		{"output", nftables.ChainHookOutput, expr.MetaKeyOIFNAME, 0},
	}
)

func (*supervisor) Isolate(spared []uint16, _ *bool) error {
	conn := &nftables.Conn{}
	if _, err := conn.ListTableOfFamily(isolation.Name, isolation.Family); err == nil {
		return errors.New("it is already partitioned")
	}
	conn.AddTable(isolation)
	accept := &expr.Verdict{Kind: expr.VerdictAccept}
	equals := func(data ...byte) expr.Any { return &expr.Cmp{Op: expr.CmpOpEq, Register: 1, Data: data} }
	for _, h := range hooks {
		chain := conn.AddChain(&nftables.Chain{Name: h.name, Table: isolation, Type: nftables.ChainTypeFilter, Hooknum: h.hook, Priority: nftables.ChainPriorityFilter})
		rule := func(exprs ...expr.Any) { conn.AddRule(&nftables.Rule{Table: isolation, Chain: chain, Exprs: exprs}) }
		rule(&expr.Meta{Key: h.device, Register: 1}, equals('l', 'o', 0), accept)
		for _, port := range spared {
			rule(&expr.Meta{Key: expr.MetaKeyL4PROTO, Register: 1}, equals(unix.IPPROTO_TCP),
				&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: h.port, Len: 2},
				equals(binary.BigEndian.AppendUint16(nil, port)...), accept)
		}
		rule(&expr.Counter{}, &expr.Verdict{Kind: expr.VerdictDrop})
	}
	if err := conn.Flush(); err != nil {
		return fmt.Errorf("nftables: %w (the kernel needs nf_tables)", err)
	}
	return nil
}

func (*supervisor) Rejoin(_ bool, dropped *uint64) error {
	conn := &nftables.Conn{}
	for _, h := range hooks {
		rules, err := conn.GetRules(isolation, &nftables.Chain{Name: h.name})
		if err != nil {
			return fmt.Errorf("nftables: %w", err)
		}
		for _, rule := range rules {
			for _, e := range rule.Exprs {
				if counter, ok := e.(*expr.Counter); ok {
					*dropped += counter.Packets
				}
			}
		}
	}
	conn.DelTable(isolation)
	return conn.Flush()
}
