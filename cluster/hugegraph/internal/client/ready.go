package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
)

const readyProbe = 5 * time.Second

// Ready returns nil if the member serves, and otherwise what it lacks.
func (c *Client) Ready(ctx context.Context, m *topology.Member) error {
	ctx, cancel := context.WithTimeout(ctx, readyProbe)
	defer cancel()
	if c.site != nil {
		return c.attachedReady(ctx, m)
	}
	if m.Role == topology.Server { // its other pages answer even if its graph did not load
		return c.REST(ctx, m, http.MethodGet, key{}.collection(), nil, nil)
	}
	if err := errors.Join(m.Listening(ctx, m.REST), m.Listening(ctx, m.Direct)); err != nil || m.Role == topology.PD {
		return err
	}
	return c.storeReady(ctx, m)
}

func (c *Client) storeReady(ctx context.Context, m *topology.Member) error {
	// PD goes on calling a Store up for minutes after it has died, so one that
	// is alone with its partitions must also say that it leads them.
	var own struct{ LeaderCount, PartitionCount int }
	if err := c.REST(ctx, m, http.MethodGet, "/", nil, &own); err != nil {
		return err
	}
	if len(c.topology.Role(topology.Store)) == 1 && own.LeaderCount < own.PartitionCount {
		return fmt.Errorf("it leads %d of its %d partitions", own.LeaderCount, own.PartitionCount)
	}
	leader, err := c.Leader(ctx)
	if err != nil {
		return err
	}
	var list struct {
		Data struct {
			Stores []struct{ Address, State string }
		}
	}
	if err := c.REST(ctx, leader, http.MethodGet, "/v1/stores", nil, &list); err != nil {
		return err
	}
	for _, store := range list.Data.Stores {
		if store.Address == m.Advertised() && store.State == "Up" {
			return nil
		}
	}
	return errors.New("PD does not list it as up")
}

// AwaitReady waits until the member serves, or its process ends.
func (c *Client) AwaitReady(ctx context.Context, m *topology.Member) (ended error) {
	err := poll(ctx, func() error {
		if p := m.Process(); !p.Running() {
			ended = noEffect(errors.New("it ended: " + p.Status))
			return nil
		}
		return c.Ready(ctx, m)
	})
	return errors.Join(err, ended)
}

// Warm leaves every Server with the whole schema in its cache, as one in service
// has, and with the code loaded that a scenario's first steps would wait for.
func (c *Client) Warm(ctx context.Context) error {
	servers := c.topology.Role(topology.Server)
	if err := c.ensureDataLabel(ctx, servers[0], key{kind: vertex}); err != nil {
		return fmt.Errorf("%s cannot make a label: %w", servers[0].Name(), err)
	}
	if len(c.topology.Role(topology.Store)) > 1 && c.placement.Load() == nil {
		if err := c.writeToEveryPartition(ctx); err != nil {
			return fmt.Errorf("the Servers cannot write to every partition: %w", err)
		}
	}
	var group errgroup.Group
	group.Go(func() error { return c.learnPartitions(ctx) })
	for _, m := range servers {
		group.Go(func() error {
			if err := c.writeOne(ctx, m, key{}, upsert(key{name: reserved + m.Name()}, userData{"warm": true})); err != nil {
				return fmt.Errorf("%s cannot make a property key: %w", m.Name(), err)
			}
			if err := c.awaitElement(ctx, m, key{kind: label, name: vertexLabel}); err != nil {
				return fmt.Errorf("%s cannot read a label: %w", m.Name(), err)
			}
			return nil
		})
	}
	return group.Wait()
}
