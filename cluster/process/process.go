// Package process runs nodes as child processes on loopback. It needs no root
// and no engine.
//
// A node that has ports is a server, which may fork and may bind any address. Its agent is a
// process of its own, which adopts its orphans and keeps its sockets to loopback. Any other node's
// agent lives inside the harness, which is quicker. That one finds workers by their parent or their
// process group, at each signal and sample and once a second, so it can miss a daemon.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept"
)

// New returns the runtime.
func New() cluster.Runtime { return runtime{} }

type runtime struct{}

var (
	_ cluster.AbilityDeclarer = runtime{}
	_ cluster.CallProber      = runtime{}
)

func (runtime) Name() string { return "process" }

func (runtime) Abilities() cluster.Abilities {
	return cluster.Abilities{SharedFiles: true, LocalProcesses: true}
}

func (runtime) Available(context.Context) error { return nil }

func (runtime) ProbeCalls(context.Context) error { return intercept.Probe() }

// Clean has nothing to do: the kernel ends the nodes with their harness.
func (runtime) Clean(context.Context) ([]string, error) { return nil, nil }

// Open claims a /24 of loopback addresses, by holding an abstract socket that
// is named after it.
func (runtime) Open(context.Context, *cluster.Workspace) (cluster.Sandbox, error) {
	var err error
	for range 100 {
		gateway := netip.AddrFrom4([4]byte{127, byte(16 + rand.IntN(224)), byte(rand.IntN(256)), 1})
		var claim net.Listener
		if claim, err = net.Listen("unix", "@stalemate/"+gateway.String()); err == nil {
			return &sandbox{claim: claim, gateway: gateway}, nil
		}
	}
	return nil, fmt.Errorf("claiming loopback addresses: %w", err)
}

type sandbox struct {
	claim   net.Listener
	gateway netip.Addr
	added   atomic.Int32
	nodes   agent.Nodes
}

func (s *sandbox) Gateway() netip.Addr { return s.gateway }

func (s *sandbox) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	host := 1 + s.added.Add(1)
	if host > 254 {
		return nil, errors.New("too many nodes")
	}
	addr := s.gateway.As4()
	addr[3] = byte(host)
	at := agent.Placement{Addr: netip.AddrFrom4(addr), KeepToLoopback: len(spec.Ports) > 0 && intercept.Probe() == nil}
	if spec.BindsEverywhere && !at.KeepToLoopback {
		return nil, errors.Join(fmt.Errorf("%s would listen on every interface of this machine, so use --runtime docker; its calls cannot be intercepted here", spec.Name), intercept.Probe())
	}
	conn, err := startAgent(spec)
	if err != nil {
		return nil, err
	}
	node, err := s.nodes.Connect(ctx, conn, spec, at)
	if err != nil {
		return nil, err
	}
	return node, nil
}

func startAgent(spec cluster.NodeSpec) (io.ReadWriteCloser, error) {
	if len(spec.Ports) > 0 {
		return agent.Spawn()
	}
	return agent.InProcess(), nil
}

func (s *sandbox) Close(ctx context.Context) error {
	return errors.Join(s.nodes.Close(ctx), s.claim.Close())
}
