package client

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jraft"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const electionPoll = 200 * time.Millisecond

// HurryElections has the Store that PD chose to lead each new partition stand for election as soon as all its
// replicas are there, until ctx ends. Left alone, a group waits over 3 s for its first election. If another
// Store wins that, the one that was sent the first write waits 30 s more, and a Server's start waits with it.
func (c *Client) HurryElections(ctx context.Context) {
	hurried := map[int]bool{}
	for pace.Sleep(ctx, electionPoll) == nil {
		shards, _ := c.listShards(ctx) // PD may not be up yet
		for partition, all := range shards {
			if !hurried[partition] {
				hurried[partition] = c.hurry(ctx, partition, all) == nil
			}
		}
	}
}

func (c *Client) hurry(ctx context.Context, partition int, shards []shard) error {
	chosen := slices.IndexFunc(shards, func(s shard) bool { return s.leads })
	if chosen < 0 {
		return errors.New("PD has chosen no leader")
	}
	ctx, cancel := context.WithTimeout(ctx, replicaProbe)
	defer cancel()
	for _, s := range shards {
		if _, err := c.replicaOn(ctx, s.store, partition); err != nil {
			return err
		}
	}
	return jraft.StandInFirstTerm(ctx, raftGroup(partition), shards[chosen].store.Raft)
}
