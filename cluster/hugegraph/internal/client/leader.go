package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/pdrpc"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

// leaderProbe limits one request for the leader, since a follower forwards it to the leader
// that it knows, which may be frozen.
const leaderProbe = 500 * time.Millisecond

// leaderOf returns the PD that m takes for the leader.
func (c *Client) leaderOf(ctx context.Context, m *topology.Member) (*topology.Member, error) {
	var status struct{ Leader string }
	if err := c.REST(ctx, m, http.MethodGet, "/", nil, &status); err != nil {
		return nil, err
	}
	for _, pd := range c.topology.Role(topology.PD) {
		if pd.Advertised() == status.Leader {
			return pd, nil
		}
	}
	return nil, fmt.Errorf("%s knows of no leader", m.Name())
}

// Leader returns a PD that says it leads, if one does now.
func (c *Client) Leader(ctx context.Context) (*topology.Member, error) {
	var probes sync.WaitGroup
	defer probes.Wait()
	ctx, cancel := context.WithTimeout(ctx, leaderProbe)
	defer cancel()
	pds := c.topology.Role(topology.PD)
	claims := make(chan *topology.Member, len(pds))
	for _, pd := range pds {
		probes.Go(func() {
			if leader, _ := c.leaderOf(ctx, pd); leader == pd {
				claims <- pd
			} else {
				claims <- nil
			}
		})
	}
	for range pds {
		if leader := <-claims; leader != nil {
			return leader, nil
		}
	}
	return nil, errors.New("no PD leads")
}

// Leads names the raft groups that a PD or Store says it leads.
func (c *Client) Leads(ctx context.Context, m *topology.Member) ([]string, error) {
	if m.Role == topology.Store {
		return c.partitionsLed(ctx, m)
	}
	leader, err := c.leaderOf(ctx, m)
	if leader != m {
		return nil, err
	}
	return []string{topology.PD}, nil
}

// AwaitLeader is Leader, once there is one.
func (c *Client) AwaitLeader(ctx context.Context) (leader *topology.Member, err error) {
	err = poll(ctx, func() (err error) {
		leader, err = c.Leader(ctx)
		return err
	})
	return leader, err
}

// transfer makes a PD the leader.
func (c *Client) transfer(ctx context.Context, to *topology.Member) error {
	leader, err := c.AwaitLeader(ctx)
	if err != nil || leader == to { // asked to keep its leader, PD would change its members
		return err
	}
	peers := topology.Join(c.topology.Role(topology.PD), func(pd *topology.Member) string {
		if pd == to {
			return pd.Raft.String() + "/leader"
		}
		return pd.Raft.String() + "/follower"
	})
	if _, err := c.call(ctx, leader, "/pdpb.PD/updatePdRaft", pdrpc.Message{}.With(3, peers)); err != nil {
		return err
	}
	return poll(ctx, func() error {
		leader, err := c.Leader(ctx)
		if err == nil && leader != to {
			return fmt.Errorf("%s leads", leader.Name())
		}
		return err
	})
}

// Answers reports whether a PD is neither dead nor frozen. It asks for a page
// that does not exist, which takes no other PD to answer.
func (c *Client) Answers(ctx context.Context, pd *topology.Member) bool {
	ctx, cancel := context.WithTimeout(ctx, readyProbe)
	defer cancel()
	_, answered := errors.AsType[*restError](c.REST(ctx, pd, http.MethodGet, "/stalemate", nil, nil))
	return answered
}
