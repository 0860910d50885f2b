package reference

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/flaw"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/reference/internal/pd"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	startTimeout = 2 * time.Minute
	// countersTimeout is spent in full on a node that a run leaves paused.
	countersTimeout = 2 * time.Second
	pollInterval    = 20 * time.Millisecond
)

// launcher starts one cluster.
type launcher struct {
	binary   string
	timing   node.Timing
	flaw     flaw.Flaw
	versions map[string]node.Version

	topology *topology.Topology
	client   *client.Client
}

func (l *launcher) Needs(string) cluster.NodeSpec {
	return cluster.NodeSpec{Mounts: []string{l.binary}, Binaries: []string{l.binary}}
}

// Launch follows the rollout's order: the PDs, then transactions if they all
// support them, then the Servers.
func (l *launcher) Launch(ctx context.Context, env cluster.Env, t *topology.Topology, c *client.Client) error {
	l.topology, l.client = t, c
	env.Progress.Status("starting the lease protocol's reference, which is not HugeGraph")
	ctx, cancel := context.WithTimeoutCause(ctx, startTimeout, errors.New("not ready after "+startTimeout.String()))
	defer cancel()
	allNew := !slices.ContainsFunc(slices.Collect(maps.Values(l.versions)), func(v node.Version) bool { return v != node.New })
	err := l.start(ctx, env, t.Role(topology.PD), func(m *topology.Member) error {
		var status pd.Status
		if err := l.client.REST(ctx, m, http.MethodGet, "/", nil, &status); err != nil {
			return err
		}
		if status.Leader == "" || allNew && !status.Transactions {
			return errors.New("it has no leader that takes transactions")
		}
		return c.Ready(ctx, m)
	})
	if err != nil {
		return err
	}
	return l.start(ctx, env, t.Role(topology.Server), func(m *topology.Member) error { return c.Ready(ctx, m) })
}

func (l *launcher) start(ctx context.Context, env cluster.Env, members []*topology.Member, ready func(*topology.Member) error) error {
	for _, m := range members {
		if err := l.run(ctx, m); err != nil {
			return fmt.Errorf("%s did not start: %w", m.Name(), err)
		}
	}
	for _, m := range members {
		for unready := ready(m); unready != nil; unready = ready(m) {
			if i := slices.IndexFunc(members, func(m *topology.Member) bool { return !m.Process().Running() }); i >= 0 {
				return ended(env, members[i])
			}
			if err := pace.Sleep(ctx, pollInterval); err != nil {
				return fmt.Errorf("%s: %w: %w", m.Name(), err, unready)
			}
		}
	}
	return nil
}

// ended quotes the last line of a node's log, which is why it gave up.
func ended(env cluster.Env, m *topology.Member) error {
	log, _ := os.ReadFile(filepath.Join(env.Logs, m.Name()+".log"))
	text := strings.TrimSpace(string(log))
	return fmt.Errorf("%s ended with %s: %s", m.Name(), m.Process().Status, text[strings.LastIndexByte(text, '\n')+1:])
}

func (l *launcher) run(ctx context.Context, m *topology.Member) error {
	config := node.Config{
		Name: m.Name(), Timing: l.timing, Flaw: l.flaw, REST: m.At(m.REST).String(),
		GRPC: []string{m.At(m.GRPC).String(), m.At(m.Direct).String()}, Data: m.Data(), Version: l.versions[m.Name()],
	}
	for _, peer := range l.topology.Role(topology.PD) {
		config.PDs = append(config.PDs, node.Peer{
			Name: peer.Name(), Dial: l.topology.Route(m, peer).String(), Advertised: peer.Advertised(), Raft: peer.Raft.String(),
		})
	}
	text, err := json.Marshal(config)
	if err != nil {
		return err
	}
	command, err := programs[m.Role].Command(string(text))
	if err != nil {
		return err
	}
	command.Dir = m.Dir
	return m.Start(ctx, command)
}

// Settle zeroes the counters, so that they count the scenario's steps alone.
// Servers come first, since they catch up as they do so.
func (l *launcher) Settle(ctx context.Context, progress cluster.Progress) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for _, m := range slices.Concat(l.topology.Role(topology.Server), l.topology.Role(topology.PD)) {
		if err := l.client.REST(ctx, m, http.MethodDelete, node.CountersPath, nil, nil); err != nil {
			progress.Note(fmt.Sprintf("the counters of %s include its start: %v", m.Name(), err))
		}
	}
}

func (l *launcher) Counters(ctx context.Context, m *topology.Member) (counters []history.Counter) {
	ctx, cancel := context.WithTimeout(ctx, countersTimeout)
	defer cancel()
	var values map[string]int64
	if l.client.REST(ctx, m, http.MethodGet, node.CountersPath, nil, &values) != nil {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		counters = append(counters, history.Counter{Name: name, Value: values[name]})
	}
	return counters
}
