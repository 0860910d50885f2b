package jvm

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jacoco"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// stageTimeout is for a node that neither starts nor says that it has failed.
	stageTimeout = 6 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// launch is one start of a cluster.
type launch struct {
	*Launcher
	env    cluster.Env
	client *client.Client
	logs   []*startLog
}

// Launch starts the nodes and waits until they serve.
//
// Each stage needs the one before it: a PD leader, the Stores, the master
// Server, the workers. A Server is launched a stage early with its links
// stalled, so that it loads its classes while it waits for its turn.
func (l *Launcher) Launch(ctx context.Context, env cluster.Env, t *topology.Topology, c *client.Client) error {
	for _, n := range l.nodes {
		n.Member = t.Member(n.Options.Node.Name)
	}
	l.topology, l.pds = t, t.Role(topology.PD)
	l.probe, _ = env.Probe.(*jacoco.Probe)
	s := &launch{Launcher: l, env: env, client: c}
	if err := s.startPDs(ctx); err != nil {
		return err
	}
	servers := t.Role(topology.Server)
	previous := l.firstStores()
	if err := s.startAll(ctx, previous); err != nil {
		return err
	}
	for _, stage := range [][]*topology.Member{servers[:1], servers[1:]} {
		if err := s.startBehind(ctx, stage, previous); err != nil {
			return err
		}
		previous = stage
	}
	return s.awaitReady(ctx, previous)
}

func (l *Launcher) firstStores() []*topology.Member {
	return slices.DeleteFunc(l.topology.Role(topology.Store), func(m *topology.Member) bool { return l.node(m.Name()).Late })
}

// StartLate starts a Store that Launch has left out.
func (l *Launcher) StartLate(ctx context.Context, name string) error {
	return l.start(ctx, l.node(name))
}

// start writes a node's files, and starts its JVM.
func (l *Launcher) start(ctx context.Context, n *node) error {
	if err := n.configure(l.topology, l.pds, len(l.firstStores()), l.tuning); err != nil {
		return err
	}
	return n.Start(ctx, l.command(n))
}

func (s *launch) startPDs(ctx context.Context) error {
	if err := s.startAll(ctx, s.pds); err != nil {
		return err
	}
	if err := s.awaitReady(ctx, s.pds); err != nil {
		return err
	}
	s.env.Progress.Status("waiting for a PD leader")
	var leader *topology.Member
	err := s.await(ctx, s.pds[0], func() (err error) {
		leader, err = s.client.Leader(ctx)
		return err
	})
	if err != nil {
		return err
	}
	i := slices.Index(s.pds, leader)
	s.pds[0], s.pds[i] = s.pds[i], s.pds[0]
	return nil
}

// startBehind starts members, and keeps them from the cluster until those ahead serve.
func (s *launch) startBehind(ctx context.Context, members, ahead []*topology.Member) error {
	for _, m := range members {
		lift, err := s.topology.Impair(m.Name(), "", cluster.Impairment{Stall: true})
		if err != nil {
			return err
		}
		defer lift()
	}
	if err := s.startAll(ctx, members); err != nil {
		return err
	}
	return s.awaitReady(ctx, ahead)
}

func (s *launch) startAll(ctx context.Context, members []*topology.Member) error {
	for _, m := range members {
		s.logs = append(s.logs, newStartLog(m, filepath.Join(s.env.Logs, m.Name()+".log")))
		if err := s.start(ctx, s.node(m.Name())); err != nil {
			return fmt.Errorf("%s did not start: %w", m.Name(), err)
		}
	}
	return nil
}

func (s *launch) awaitReady(ctx context.Context, members []*topology.Member) error {
	for i, m := range members {
		var names []string
		for _, waiting := range members[i:] {
			names = append(names, waiting.Name())
		}
		s.env.Progress.Status("starting " + strings.Join(names, ", "))
		if err := s.await(ctx, m, func() error { return s.ready(ctx, m) }); err != nil {
			return err
		}
	}
	return nil
}

// await waits for one member, and fails as soon as any that was started does.
func (s *launch) await(ctx context.Context, m *topology.Member, ready func() error) error {
	deadline := time.Now().Add(stageTimeout)
	for {
		unready := ready()
		if unready == nil {
			return nil
		}
		for _, log := range s.logs {
			if err := log.failure(); err != nil {
				return err
			}
			if log.node == m && time.Now().After(deadline) {
				return log.explain(fmt.Sprintf("not ready after %s: %v", stageTimeout, unready))
			}
		}
		if err := pace.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
}

func (s *launch) ready(ctx context.Context, m *topology.Member) error {
	if m.Role == topology.Server { // its Gremlin server starts last
		if err := m.Listening(ctx, m.Gremlin); err != nil {
			return err
		}
	}
	return s.client.Ready(ctx, m)
}

// Settle makes the class archives that are missing, from what the running nodes
// have loaded. Without one, later clusters only start more slowly.
func (l *Launcher) Settle(ctx context.Context, progress cluster.Progress) {
	var dumps sync.WaitGroup
	defer dumps.Wait()
	tried := map[string]bool{}
	for _, n := range l.nodes {
		if n.archive == nil || n.archive.made || n.Late || tried[n.archive.entry] {
			continue
		}
		tried[n.archive.entry] = true
		progress.Status("archiving classes, once, so that later runs start sooner")
		dumps.Go(func() {
			if err := n.archive.make(ctx, n.Dir, progress); err != nil && ctx.Err() == nil {
				progress.Note(fmt.Sprintf("could not archive the classes of %s: %v", n.Name(), err))
			}
		})
	}
}
