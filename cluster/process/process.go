// Package process runs nodes as child processes on loopback. It needs no root
// and no engine.
package process

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"
	"sync"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
)

// New returns the runtime.
func New() cluster.Runtime { return runtime{} }

type runtime struct{}

func (runtime) Name() string { return "process" }

func (runtime) Available(context.Context) error { return nil }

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
			return &sandbox{claim: claim, gateway: gateway, last: gateway}, nil
		}
	}
	return nil, fmt.Errorf("claiming loopback addresses: %w", err)
}

type sandbox struct {
	claim   net.Listener
	gateway netip.Addr

	mu    sync.Mutex
	last  netip.Addr
	nodes []*child.Node
}

func (s *sandbox) Gateway() netip.Addr { return s.gateway }

func (s *sandbox) Add(_ context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.last.As4()[3] == 254 {
		return nil, errors.New("too many nodes")
	}
	s.last = s.last.Next()
	node := &child.Node{Spec: spec, Address: s.last, Launch: func(_ context.Context, cmd cluster.Command) (child.Handle, error) {
		p, err := child.Launch(cmd, spec.Log, nil)
		if err != nil {
			return child.Handle{}, err
		}
		signal := func(_ context.Context, sig syscall.Signal) error { return p.Signal(sig) }
		return child.Handle{PID: p.Pid, Signal: signal, Wait: p.Wait}, nil
	}}
	s.nodes = append(s.nodes, node)
	return node, nil
}

func (s *sandbox) Close(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	var err error
	for _, node := range s.nodes {
		err = errors.Join(err, node.Retire(ctx))
	}
	return errors.Join(err, s.claim.Close())
}
