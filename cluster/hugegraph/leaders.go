package hugegraph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

const electionTimeout = time.Minute

// selector stands for the leader or a follower of PD, or of one partition.
type selector struct {
	cluster.Selection
	follower  bool
	partition int
}

// elects reports whether the nodes of a role have more than one that could lead.
func (s *settings) elects(role string) bool {
	return role == topology.PD && s.PDs > 1 || role == topology.Store && jvm.Replicas(s.Stores) > 1
}

func (s *settings) selectors() (all []selector) {
	add := func(role, suffix string, partition int) {
		all = append(all, selector{cluster.Selection{Name: role + "-leader" + suffix, Role: role}, false, partition})
		if s.elects(role) {
			all = append(all, selector{cluster.Selection{Name: role + "-follower" + suffix, Role: role}, true, partition})
		}
	}
	add(topology.PD, "", 0)
	if !s.elects(topology.Store) {
		return all
	}
	add(topology.Store, "", 0)
	for partition := range jvm.Partitions(s.Stores) {
		add(topology.Store, fmt.Sprint("-", partition), partition)
	}
	return all
}

// Select takes for a follower the first that answers.
func (r *running) Select(ctx context.Context, name string) (string, error) {
	ctx, cancel := r.recorder.WithTimeout(ctx, electionTimeout, errors.New("gave up after "+electionTimeout.String()))
	defer cancel()
	all := r.plan.settings.selectors()
	m, err := r.pick(ctx, all[slices.IndexFunc(all, func(s selector) bool { return s.Name == name })])
	if err != nil {
		return "", err
	}
	return m.Name(), nil
}

func (r *running) pick(ctx context.Context, s selector) (*topology.Member, error) {
	if s.Role == topology.Store {
		return r.client.AwaitReplica(ctx, s.partition, s.follower)
	}
	leader, err := r.client.AwaitLeader(ctx)
	if err != nil || !s.follower {
		return leader, err
	}
	for _, pd := range r.topology.Role(topology.PD) {
		if pd != leader && r.client.Answers(ctx, pd) {
			return pd, nil
		}
	}
	return nil, errors.New("no follower answers")
}

// Leads implements cluster.LeaderReporter.
func (r *running) Leads(ctx context.Context, node string) ([]string, error) {
	if m := r.topology.Member(node); m != nil && r.plan.settings.elects(m.Role) {
		return r.client.Leads(ctx, m)
	}
	return nil, nil
}
