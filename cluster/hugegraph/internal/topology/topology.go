// Package topology gives a cluster's nodes their addresses and joins them with
// proxied links. It knows nothing of what program a node runs.
package topology

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/ports"
	"github.com/stalemate-dev/stalemate/cluster/network"
	"github.com/stalemate-dev/stalemate/history"
)

// The roles.
const (
	PD     = "pd"
	Store  = "store"
	Server = "server"
)

// Links are the connections that go through the proxy. Those between PDs, and
// between Stores, do not.
var Links = []cluster.Link{{From: Server, To: PD}, {From: Server, To: Store}, {From: Store, To: PD}}

// Member is a node with its ports, none of which another run has.
type Member struct {
	cluster.Node
	Role string
	// Dir is its working folder, which holds its data folder.
	Dir string
	// REST and Direct serve the harness's clients, Direct with the same gRPC
	// services as GRPC, which serves the other nodes.
	REST, Direct, GRPC, Gremlin uint16
	// Coverage serves what the node has run, if that is measured.
	Coverage uint16
	// Attached is the HOST:PORT of REST on a node that somebody else started, which has none of the other ports.
	Attached string
	// Raft is the address by which its raft group knows it.
	Raft netip.AddrPort
}

// At returns the address of one of the member's ports.
func (m *Member) At(port uint16) netip.AddrPort { return netip.AddrPortFrom(m.Addr(), port) }

// Listening returns nil if one of the member's ports takes connections.
func (m *Member) Listening(ctx context.Context, port uint16) error {
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", m.At(port).String())
	if err != nil {
		return err
	}
	return conn.Close()
}

// Host is the name that the member advertises. Each node resolves it to its
// own end of the link: see Topology.Route.
func (m *Member) Host() string { return m.Name() + ".test" }

// Advertised is the gRPC address that the member gives out.
func (m *Member) Advertised() string { return fmt.Sprintf("%s:%d", m.Host(), m.GRPC) }

// Join lists an address of each member, with commas between them.
func Join(members []*Member, address func(*Member) string) string {
	var all []string
	for _, m := range members {
		all = append(all, address(m))
	}
	return strings.Join(all, ",")
}

// Topology is a cluster's nodes, which may not be running yet, and their links.
type Topology struct {
	*network.Proxy
	Members []*Member
	sandbox cluster.Sandbox
	ports   ports.Claims
}

// New adds the nodes to the sandbox. needs gives each one's Mounts and Binaries.
func New(ctx context.Context, env cluster.Env, nodes []history.Node, needs func(node string) cluster.NodeSpec) (_ *Topology, err error) {
	t := &Topology{sandbox: env.Sandbox}
	defer func() {
		if err != nil {
			t.ports.Release()
		}
	}()
	for _, n := range nodes {
		m := &Member{Role: n.Role, Dir: filepath.Join(env.Dir, n.Name)}
		var raft uint16
		if err := t.ports.Claim(&m.REST, &m.Direct, &m.GRPC, &m.Gremlin, &m.Coverage, &raft); err != nil {
			return nil, err
		}
		// Loopback connections all come from this address, and since 1.7.0 PD
		// drops those whose source is not a peer's.
		m.Raft = netip.AddrPortFrom(netip.AddrFrom4([4]byte{127, 0, 0, 1}), raft)
		t.Members = append(t.Members, m)
	}
	var group errgroup.Group
	for i, m := range t.Members {
		group.Go(func() error { return m.add(ctx, env.Sandbox, nodes[i].Name, needs(nodes[i].Name)) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	t.Proxy, err = network.Start(t.routes())
	return t, err
}

func (m *Member) add(ctx context.Context, sandbox cluster.Sandbox, name string, spec cluster.NodeSpec) (err error) {
	spec.Name, spec.Data, spec.ClientPorts = name, filepath.Join(m.Dir, "data"), []uint16{m.REST, m.Direct, m.Coverage}
	spec.Ports = []uint16{m.REST, m.Direct, m.GRPC, m.Gremlin, m.Coverage}
	if err := os.MkdirAll(spec.Data, 0o777); err != nil {
		return err
	}
	if m.Node, err = sandbox.Add(ctx, spec); err == nil && !m.Addr().IsLoopback() {
		m.Raft = m.At(m.Raft.Port())
	}
	return err
}

func (t *Topology) routes() (routes []network.Route) {
	for _, link := range Links {
		for _, from := range t.Role(link.From) {
			for _, to := range t.Role(link.To) {
				routes = append(routes, network.NewRoute(t.sandbox, from, to, to.GRPC))
			}
		}
	}
	return routes
}

// Route returns what one member dials to reach another's GRPC port.
func (t *Topology) Route(from, to *Member) netip.AddrPort {
	if !slices.Contains(Links, cluster.Link{From: from.Role, To: to.Role}) {
		return to.At(to.GRPC)
	}
	return network.NewRoute(t.sandbox, from, to, to.GRPC).Listen
}

// Impair implements cluster.Linker.
func (t *Topology) Impair(node, peer string, how cluster.Impairment) (lift func() cluster.Held, err error) {
	var peers []string
	for _, m := range t.Members {
		if peer == "" || peer == m.Role || peer == m.Name() {
			peers = append(peers, m.Name())
		}
	}
	return t.Proxy.Impair(node, peers, how)
}

// Member returns the member with the name, or nil.
func (t *Topology) Member(name string) *Member {
	for _, m := range t.Members {
		if m.Name() == name {
			return m
		}
	}
	return nil
}

// Role returns the members that have the role, in order.
func (t *Topology) Role(role string) []*Member {
	return slices.DeleteFunc(slices.Clone(t.Members), func(m *Member) bool { return m.Role != role })
}

// Close ends the links and gives up the ports.
func (t *Topology) Close() {
	t.Proxy.Close()
	t.ports.Release()
}
