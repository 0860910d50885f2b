package clustertest

import (
	"context"
	"net/netip"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
)

const runtimeName = "memory"

// Runtime is the runtime "memory", for [System]. Its nodes run no program. They
// are only running, paused or ended, as the signals that they get decide. The
// zero Runtime is ready to use.
type Runtime struct{ open atomic.Int64 }

var _ cluster.AbilityDeclarer = (*Runtime)(nil)

// OpenSandboxes counts the sandboxes that were opened and not closed.
func (r *Runtime) OpenSandboxes() int { return int(r.open.Load()) }

// Name implements cluster.Runtime.
func (*Runtime) Name() string { return runtimeName }

// Abilities implements cluster.AbilityDeclarer.
func (*Runtime) Abilities() cluster.Abilities { return cluster.Abilities{SharedFiles: true} }

// Available implements cluster.Runtime. The runtime needs nothing from the machine.
func (*Runtime) Available(context.Context) error { return nil }

// Clean implements cluster.Runtime. A dead run leaves no node.
func (*Runtime) Clean(context.Context) ([]string, error) { return nil, nil }

// Open implements cluster.Runtime.
func (r *Runtime) Open(context.Context, *cluster.Workspace) (cluster.Sandbox, error) {
	r.open.Add(1)
	return &memorySandbox{runtime: r}, nil
}

type memorySandbox struct {
	runtime *Runtime

	mu    sync.Mutex
	nodes []*memoryNode
}

func (*memorySandbox) Gateway() netip.Addr { return netip.AddrFrom4([4]byte{127, 0, 0, 1}) }

func (s *memorySandbox) Add(_ context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	node := &memoryNode{spec: spec, addr: netip.AddrFrom4([4]byte{127, 0, 0, byte(2 + len(s.nodes))})}
	s.nodes = append(s.nodes, node)
	return node, nil
}

func (s *memorySandbox) Close(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, node := range s.nodes {
		_ = node.Signal(ctx, syscall.SIGKILL) // fails only if the node has ended
	}
	s.runtime.open.Add(-1)
	return nil
}
