package declared

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/internal/ports"
	"github.com/stalemate-dev/stalemate/cluster/network"
	"github.com/stalemate-dev/stalemate/history"
)

// running is a cluster that has started.
type running struct {
	*plan
	env     cluster.Env
	members []*member
	ports   ports.Claims
	proxy   *network.Proxy
	client  *client.Client
	ledger  *ledger
	// beginning is held while env, client and ledger are replaced, and as the end of a process is noted.
	beginning sync.Mutex
	// startup is how long the nodes took to start, and reuses counts the plans that have inherited them.
	startup time.Duration
	reuses  int

	// faults counts those in force, and lastFault is the running time at which the latest was undone.
	faults, lastFault atomic.Int64
	// ownFaults has, as its values, the way to undo each of the file's own faults that may be in force.
	ownFaults sync.Map
	// reshaped says that a node has joined or left.
	reshaped atomic.Bool
	// closing says that the steps are over, so that how a node ends is no finding.
	closing atomic.Bool
}

var (
	_ cluster.Addresser     = (*running)(nil)
	_ cluster.Driven        = (*running)(nil)
	_ cluster.Linker        = (*running)(nil)
	_ cluster.Observer      = (*running)(nil)
	_ cluster.PeerLister    = (*running)(nil)
	_ cluster.PowerObserver = (*running)(nil)
	_ cluster.Restarter     = (*running)(nil)
	_ cluster.Selector      = (*running)(nil)
	_ cluster.Upgrader      = (*running)(nil)
)

func (r *running) member(name string) *member {
	return r.members[slices.IndexFunc(r.members, func(m *member) bool { return m.Name == name })]
}

// withRole lists the nodes of a role that are part of the cluster now.
func (r *running) withRole(role string) []*member {
	return slices.DeleteFunc(slices.Clone(r.members), func(m *member) bool { return m.Role.Name != role || m.absent.Load() })
}

func (r *running) Node(name string) cluster.Node { return r.member(name).node }

func (r *running) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	m := r.member(req.Node)
	if m.absent.Load() {
		return cluster.Reply{Outcome: history.Fail, Error: errAbsent.Error()}
	}
	finish := r.ledger.begin(m.Role.Name, req.Op)
	reply := r.client.Do(ctx, m.Target, withPrefix(r.keyPrefix(), req))
	reply.Items = withoutPrefix(r.keyPrefix(), reply.Items)
	reply.Since, reply.Revokes = finish(reply.Outcome, r.env.Recorder.Now())
	if reply.Outcome != history.OK {
		reply.AfterError = m.metErrors.Load()
		reply.NotLeader = reply.Outcome == history.Refused && m.Role.OnlyLeaderTakes(req.Kind)
		// A create that fails has found its key taken, which is a proper answer.
		lost := req.Kind == history.Create && reply.Outcome == history.Fail && m.node.Process().Running()
		reply.Excused = reply.Excused || reply.AfterError || lost
	}
	return reply
}

// Restart implements cluster.Restarter.
func (r *running) Restart(ctx context.Context, node string) error {
	m := r.member(node)
	if m.absent.Load() {
		return errAbsent
	}
	m.awaitEndNoted()
	switch {
	case m.damaged.Load() && m.hasNoData(ctx):
		return r.startEmpty(ctx, m, m.Role.Command)
	case m.Role.Restart != nil && !m.reinstalled.Load():
		return r.serve(ctx, m, m.Role.Restart)
	}
	return r.serve(ctx, m, m.Role.Command)
}

// StartOn implements cluster.Upgrader.
func (r *running) StartOn(ctx context.Context, node, release, build string) error {
	m := r.member(node)
	found, prepared := r.builds[source{release, build}]
	if !prepared { // a step that was typed after the start
		var err error
		if found, _, err = r.findBuild(ctx, choice{source{release, build}, node}); err != nil {
			return err
		}
	}
	m.build = found
	if err := r.writeFiles(m); err != nil {
		return err
	}
	return r.Restart(ctx, node)
}

func (r *running) Recover(ctx context.Context, req cluster.Request) cluster.Reply {
	m, began := r.member(req.Node), time.Now()
	ctx, cancel := r.within(ctx, req.Params.Duration("timeout", r.file.StartTimeout))
	defer cancel()
	// A node that needs a peer would hold up the very step that restarts that peer.
	err := r.awaitReady(ctx, m, func() bool {
		down := func(other *member) bool { return !other.absent.Load() && !other.node.Process().Running() }
		return m.Role.Ready.Asks() && !req.Params.Has("timeout") && time.Since(began) > r.file.Timeout && slices.ContainsFunc(r.members, down)
	})
	if err != nil {
		return cluster.Reply{Outcome: history.Fail, Error: err.Error(), Revokes: r.ledger.takeRevoked(), Excused: m.damaged.Load() || m.metErrors.Load()}
	}
	m.reinstalled.Store(false)
	r.client.Greet(ctx, m.Target)
	return cluster.Reply{Outcome: history.OK, Revokes: r.ledger.takeRevoked()}
}

// Disturb implements cluster.Observer.
func (r *running) Disturb(d cluster.Disturbance) (over func()) {
	m := r.member(d.Node)
	r.faults.Add(1)
	if d.Damage {
		m.damaged.Store(true)
	}
	if d.FailsCalls {
		m.failingCalls.Add(1)
		m.metErrors.Store(true)
	}
	return func() {
		if d.FailsCalls {
			m.failingCalls.Add(-1)
		}
		now, _ := r.env.Recorder.Running()
		r.lastFault.Store(now)
		r.faults.Add(-1)
	}
}

func (r *running) lastDisturbed() int64 {
	if r.faults.Load() == 0 {
		return r.lastFault.Load()
	}
	now, _ := r.env.Recorder.Running()
	return now
}

// PowerCut implements cluster.PowerObserver.
func (r *running) PowerCut(node string, _ cluster.PowerLoss) {
	m := r.member(node)
	m.awaitEndNoted()
	r.ledger.lose(m.Role, m.ended.Load(), r.promises.SurvivePowerCut)
}

// Impair implements cluster.Linker.
func (r *running) Impair(node, peer string, how cluster.Impairment) (func() cluster.Held, error) {
	var peers []string
	for _, m := range r.members {
		if peer == "" || peer == m.Role.Name || peer == m.Name {
			peers = append(peers, m.Name)
		}
	}
	return r.proxy.Impair(node, peers, how)
}

// Peers implements cluster.PeerLister.
func (r *running) Peers(node string) (peers []string) {
	for _, m := range r.members {
		if m.Name != node && !m.absent.Load() {
			peers = append(peers, m.Name)
		}
	}
	return peers
}

// Addresses implements cluster.Addresser.
func (r *running) Addresses(node string) (addresses []string) {
	m := r.member(node)
	for _, port := range m.Role.Ports {
		addresses = append(addresses, string(port)+" "+m.Address(port))
	}
	return addresses
}

// Trusted implements cluster.Driven.
func (r *running) Trusted() context.Context { return r.client.Trusted() }

// SettleDrivers implements cluster.Driven. A driver may be waiting for a node that is still paused, so the nodes end first.
func (r *running) SettleDrivers(ctx context.Context) error {
	if r.client.Waiting() {
		for _, m := range r.members {
			_ = m.node.Signal(ctx, syscall.SIGKILL) // fails only if it has ended
		}
	}
	return r.client.Settle(ctx)
}

// Close lets the nodes that have a stop-signal give back what a kill would leak, such as shared memory.
func (r *running) Close(ctx context.Context) error {
	left := r.undoOwnFaults(ctx)
	r.closing.Store(true)
	r.disconnect()
	ctx, cancel := context.WithTimeout(ctx, r.file.Timeout)
	defer cancel()
	var ending sync.WaitGroup
	for _, m := range r.members {
		if node, ok := m.node.(cluster.Stopper); ok && m.Role.StopSignal != 0 && m.node.Signal(ctx, syscall.SIGCONT) == nil {
			ending.Go(func() { _ = node.Shutdown(ctx) }) // the sandbox kills what is left
		}
	}
	ending.Wait()
	return left
}

func (r *running) disconnect() {
	r.client.Close()
	if r.proxy != nil {
		r.proxy.Close()
	}
	r.ports.Release()
}
