package pd

import (
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/wire"
)

const (
	peerTimeout = 2 * time.Second
	// Low enough that ordinary runs take snapshots, and recover from them.
	snapshotEntries  = 128
	snapshotInterval = 5 * time.Second
	// keptEntries of the log stay behind a snapshot, for a follower that lags.
	keptEntries = 1024
)

// group is this member's part in the raft group.
type group struct {
	*raft.Raft
	transport *raft.NetworkTransport
	store     *raftboltdb.BoltStore
	self      raft.Server
	others    []raft.Server
}

// joinGroup keeps the log and the snapshots in the member's data folder.
func joinGroup(config node.Config, fsm raft.FSM) (_ *group, err error) {
	g := new(group)
	var members raft.Configuration
	for _, pd := range config.PDs {
		member := raft.Server{ID: raft.ServerID(pd.Name), Address: raft.ServerAddress(pd.Raft)}
		members.Servers = append(members.Servers, member)
		if pd.Name == config.Name {
			g.self = member
		} else {
			g.others = append(g.others, member)
		}
	}
	c := raft.DefaultConfig()
	c.LocalID, c.NoLegacyTelemetry = g.self.ID, true
	c.Logger = hclog.New(&hclog.LoggerOptions{Name: "raft", Level: hclog.Info, Output: os.Stderr})
	c.HeartbeatTimeout, c.ElectionTimeout, c.LeaderLeaseTimeout, c.CommitTimeout = config.Election, config.Election, config.Election, config.Election/2
	c.SnapshotThreshold, c.TrailingLogs, c.SnapshotInterval = snapshotEntries, keptEntries, snapshotInterval

	snapshots, err := raft.NewFileSnapshotStoreWithLogger(config.Data, 2, c.Logger)
	if err != nil {
		return nil, err
	}
	if g.store, err = raftboltdb.NewBoltStore(filepath.Join(config.Data, "raft.db")); err != nil {
		return nil, err
	}
	log, err := raft.NewLogCache(keptEntries, g.store)
	if err != nil {
		return nil, err
	}
	if g.transport, err = raft.NewTCPTransportWithLogger(string(g.self.Address), nil, 3, peerTimeout, c.Logger); err != nil {
		return nil, err
	}
	if err := raft.BootstrapCluster(c, log, g.store, snapshots, g.transport, members); err != nil && !errors.Is(err, raft.ErrCantBootstrap) {
		return nil, err
	}
	transport := &persistent{NetworkTransport: g.transport}
	if g.Raft, err = raft.NewRaft(c, fsm, log, g.store, snapshots, transport); err != nil {
		return nil, err
	}
	transport.group.Store(g)
	return g, nil
}

func (g *group) close() error {
	return errors.Join(g.Shutdown().Error(), g.store.Close())
}

// leads reports whether this member believes that it leads in the term.
func (g *group) leads(term uint64) bool { return g.State() == raft.Leader && g.CurrentTerm() == term }

// heartbeat reports whether a peer, when it got this call, had seen no later term.
func (g *group) heartbeat(peer raft.Server, term uint64) bool {
	request := raft.AppendEntriesRequest{Term: term, RPCHeader: raft.RPCHeader{
		ProtocolVersion: raft.ProtocolVersionMax, ID: []byte(g.self.ID), Addr: g.transport.EncodePeer(g.self.ID, g.self.Address),
	}}
	var reply raft.AppendEntriesResponse
	return g.transport.AppendEntries(peer.ID, peer.Address, &request, &reply) == nil && reply.Success && reply.Term == term
}

// persistent keeps trying a follower that is down. The library would back off
// for up to 10 s, and leave it that long out of the quorum after its return.
type persistent struct {
	*raft.NetworkTransport
	group atomic.Pointer[group]
}

func (p *persistent) AppendEntries(id raft.ServerID, to raft.ServerAddress, request *raft.AppendEntriesRequest, reply *raft.AppendEntriesResponse) error {
	for {
		err := p.NetworkTransport.AppendEntries(id, to, request, reply)
		if g := p.group.Load(); err == nil || g == nil || !g.leads(request.Term) {
			return err
		}
		time.Sleep(wire.Redial)
	}
}
