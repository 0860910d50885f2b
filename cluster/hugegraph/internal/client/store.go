package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jraft"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// The operations on a Store's partitions, beside Transfer.
const (
	Snapshot      history.Kind = "snapshot"
	Compact       history.Kind = "compact"
	AwaitReplicas history.Kind = "await-replicas"
)

// PartitionParam narrows such an operation to one partition.
var PartitionParam = cluster.Param{Name: "partition", Help: "only this partition, from 0", Type: cluster.Count, Max: 1000}

const (
	// replicaProbe limits one question to a Store, which may be frozen.
	replicaProbe = 2 * time.Second
	// handoverTime is how long a transfer gets before it is asked for again. Raft gives
	// one up after an election time-out, which is 3 s in a Store.
	handoverTime = 4 * time.Second
)

// replica is what a Store says of its copy of a partition.
type replica struct {
	store *topology.Member
	Role  string `json:"role"`
	// Leader is the raft address of the one that it follows, or its own. No two Stores share a port.
	Leader  struct{ Port uint16 } `json:"leader"`
	Applied int64                 `json:"logIndex"`
}

func (r replica) leads() bool   { return r.Role == "STATE_LEADER" }
func (r replica) follows() bool { return r.Role == "STATE_FOLLOWER" && r.Leader.Port != 0 }

func raftGroup(partition int) string { return fmt.Sprint("hg_", partition) }

// shard is a replica as PD has planned it.
type shard struct {
	store *topology.Member
	leads bool
}

// listShards asks PD for those of each partition.
func (c *Client) listShards(ctx context.Context) (map[int][]shard, error) {
	leader, err := c.AwaitLeader(ctx)
	if err != nil {
		return nil, err
	}
	var list struct {
		Data struct {
			Partitions []struct {
				ID     int
				Shards []struct{ Address, Role string }
			}
		}
	}
	if err := c.REST(ctx, leader, http.MethodGet, "/v1/partitions", nil, &list); err != nil {
		return nil, fmt.Errorf("%s does not list the partitions: %w", leader.Name(), err)
	}
	stores, all := c.topology.Role(topology.Store), map[int][]shard{}
	for _, p := range list.Data.Partitions {
		all[p.ID] = nil // each comes once for each graph
		for _, listed := range p.Shards {
			if i := slices.IndexFunc(stores, func(m *topology.Member) bool { return m.Advertised() == listed.Address }); i >= 0 {
				all[p.ID] = append(all[p.ID], shard{stores[i], listed.Role == "Leader"})
			}
		}
	}
	return all, nil
}

// learnPartitions asks PD where the replicas are. It is asked once, since it may be down later,
// and a Store that has lost its disk knows of none.
func (c *Client) learnPartitions(ctx context.Context) error {
	if len(c.topology.Role(topology.Store)) == 0 || c.placement.Load() != nil {
		return nil
	}
	shards, err := c.listShards(ctx)
	if err != nil {
		return err
	}
	found := placement{}
	for _, partition := range slices.Sorted(maps.Keys(shards)) {
		for _, s := range shards[partition] {
			found[s.store] = append(found[s.store], partition)
		}
	}
	c.placement.Store(&found)
	return nil
}

// placement has the partitions of which each Store has a replica.
type placement map[*topology.Member][]int

func (c *Client) partitionsOf(store *topology.Member) []int {
	if p := c.placement.Load(); p != nil {
		return (*p)[store]
	}
	return nil
}

// replicaOn asks for one partition, since a Store's list of them fails unless it leads them all.
func (c *Client) replicaOn(ctx context.Context, store *topology.Member, partition int) (replica, error) {
	r := replica{store: store}
	err := c.REST(ctx, store, http.MethodGet, fmt.Sprint("/v1/partition/", partition), nil, &r)
	return r, err
}

// replicas are one partition's, on the Stores that answer, in the Stores' order.
type replicas []replica

func (c *Client) replicas(ctx context.Context, partition int) replicas {
	ctx, cancel := context.WithTimeout(ctx, replicaProbe)
	defer cancel()
	stores := c.topology.Role(topology.Store)
	all := make(replicas, len(stores))
	var probes sync.WaitGroup
	for i, store := range stores {
		if slices.Contains(c.partitionsOf(store), partition) && store.Process().Running() {
			probes.Go(func() {
				if r, err := c.replicaOn(ctx, store, partition); err == nil {
					all[i] = r
				}
			})
		}
	}
	probes.Wait()
	return slices.DeleteFunc(all, func(r replica) bool { return r.store == nil })
}

// leader returns the one that says it leads, and that most of those who answered agree on.
// A deposed leader may not know it yet.
func (all replicas) leader(partition int) (*topology.Member, error) {
	for _, r := range all {
		agreed := slices.DeleteFunc(slices.Clone(all), func(other replica) bool { return other.Leader.Port != r.store.Raft.Port() })
		if r.leads() && 2*len(agreed) > len(all) {
			return r.store, nil
		}
	}
	return nil, fmt.Errorf("no Store leads partition %d", partition)
}

// AwaitReplica returns the Store that leads a partition or, with follower, the first that
// answers as its follower. Either way it waits for an election.
func (c *Client) AwaitReplica(ctx context.Context, partition int, follower bool) (store *topology.Member, err error) {
	err = poll(ctx, func() error {
		all := c.replicas(ctx, partition)
		if store, err = all.leader(partition); err != nil || !follower {
			return err
		}
		i := slices.IndexFunc(all, replica.follows)
		if i < 0 {
			return fmt.Errorf("no follower of partition %d answers", partition)
		}
		store = all[i].store
		return nil
	})
	return store, err
}

// doOnStore performs an operation on each of a Store's partitions, or on the one named.
func (c *Client) doOnStore(ctx context.Context, store *topology.Member, req cluster.Request) (err error) {
	partitions := c.partitionsOf(store)
	if len(partitions) == 0 {
		return noEffect(errors.New("PD gave it no partition"))
	}
	if req.Params.Has(PartitionParam.Name) {
		named := req.Params.Int(PartitionParam.Name, 0)
		if !slices.Contains(partitions, named) {
			return noEffect(fmt.Errorf("it has no replica of partition %d, only of %v", named, partitions))
		}
		partitions = []int{named}
	}
	for _, partition := range partitions {
		switch req.Kind {
		case Transfer:
			err = c.transferPartition(ctx, store, partition)
		case Snapshot:
			err = jraft.Snapshot(ctx, raftGroup(partition), store.Raft)
		case Compact:
			err = c.compact(ctx, store, partition)
		default:
			err = c.awaitCaughtUp(ctx, store, partition)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) compact(ctx context.Context, store *topology.Member, partition int) error {
	var reply struct{ Code, Msg string }
	if err := c.REST(ctx, store, http.MethodPost, fmt.Sprint("/v1/compat?id=", partition), nil, &reply); err != nil || reply.Code == "OK" {
		return err
	}
	return noEffect(errors.New(reply.Msg))
}

// awaitCaughtUp waits until a Store has applied all that any replica had once there was a leader.
func (c *Client) awaitCaughtUp(ctx context.Context, store *topology.Member, partition int) error {
	goal := int64(-1)
	return poll(ctx, func() error {
		all := c.replicas(ctx, partition)
		if _, err := all.leader(partition); err != nil {
			return err
		}
		if goal < 0 {
			goal = slices.MaxFunc(all, func(a, b replica) int { return cmp.Compare(a.Applied, b.Applied) }).Applied
		}
		i := slices.IndexFunc(all, func(r replica) bool { return r.store == store })
		switch {
		case i < 0:
			return fmt.Errorf("it shows no replica of partition %d", partition)
		case !all[i].leads() && !all[i].follows():
			return fmt.Errorf("its replica of partition %d follows no leader", partition)
		case all[i].Applied < goal:
			return fmt.Errorf("it has applied %d of partition %d's %d entries", all[i].Applied, partition, goal)
		}
		return nil
	})
}

// routeProbes is how many vertices it takes to write to every partition, with little doubt.
const routeProbes = 64

// ResetReplicas lets every replica catch up, gives each partition to its first Store, and has each
// Server learn of that by writing. A run on a reused cluster then does not depend on the one before.
func (c *Client) ResetReplicas(ctx context.Context) error {
	stores, moved := c.topology.Role(topology.Store), map[int]bool{}
	if len(stores) < 2 {
		return nil
	}
	for _, store := range stores {
		for _, partition := range c.partitionsOf(store) {
			err := c.awaitCaughtUp(ctx, store, partition)
			if err == nil && !moved[partition] {
				moved[partition], err = true, c.transferPartition(ctx, store, partition)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", store.Name(), err)
			}
		}
	}
	return c.writeToEveryPartition(ctx)
}

// writeToEveryPartition has each Server write vertices that stand for no key. A partition's raft group is made by its first write.
func (c *Client) writeToEveryPartition(ctx context.Context) error {
	var names []string
	for i := range routeProbes {
		names = append(names, fmt.Sprint(reserved, "route_", i))
	}
	var writes errgroup.Group
	for _, server := range c.topology.Role(topology.Server) {
		if err := c.ensure(ctx, server, vertexLabelOf(key{kind: label, name: endLabel})); err != nil {
			return errors.Join(err, writes.Wait())
		}
		writes.Go(func() error { return c.send(ctx, server, endsCall(key{}, names), nil) })
	}
	return writes.Wait()
}

// transferPartition makes a Store the leader. PD can only even out the leaders, so raft is asked.
func (c *Client) transferPartition(ctx context.Context, to *topology.Member, partition int) error {
	var asked time.Time
	var refusal error
	return poll(ctx, func() error {
		leader, err := c.replicas(ctx, partition).leader(partition)
		if err != nil || leader == to {
			return err
		}
		if refusal != nil || time.Since(asked) > handoverTime {
			asked, refusal = time.Now(), jraft.TransferLeader(ctx, raftGroup(partition), leader.Raft, to.Raft)
		}
		return cmp.Or(refusal, fmt.Errorf("%s leads partition %d", leader.Name(), partition))
	})
}

// partitionsLed names the partitions that a Store says it leads.
func (c *Client) partitionsLed(ctx context.Context, store *topology.Member) (groups []string, err error) {
	// The count is far cheaper than a partition's page, which also measures its database.
	var own struct{ LeaderCount int }
	if err := c.REST(ctx, store, http.MethodGet, "/", nil, &own); err != nil || own.LeaderCount == 0 {
		return nil, err
	}
	partitions := c.partitionsOf(store)
	for _, partition := range partitions {
		leads := own.LeaderCount == len(partitions)
		if !leads {
			r, err := c.replicaOn(ctx, store, partition)
			if err != nil && ctx.Err() != nil {
				return nil, err
			}
			leads = r.leads() // the page of a replica that has not started is an error
		}
		if leads {
			groups = append(groups, fmt.Sprint("partition-", partition))
		}
	}
	return groups, nil
}
