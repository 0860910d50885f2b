package declared

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/cluster/internal/fault"
)

// This file changes a cluster by the file's own commands: it adds, reinstalls and removes nodes, and injects faults.

var (
	_ cluster.FaultOwner  = (*running)(nil)
	_ cluster.Membership  = (*running)(nil)
	_ cluster.Reinstaller = (*running)(nil)
)

var errAbsent = errors.New("it is not a member of the cluster")

// target is a node with the placeholders for some commands. It waits for a leader only if they name one.
func (r *running) target(ctx context.Context, m *member, commands spec.Commands) (client.Target, error) {
	t := client.Target{Name: m.Name, Role: m.Role, Values: r.valuesOf(m)}
	namesLeader := func(word spec.Template) bool {
		return slices.ContainsFunc(word.Names(), func(name string) bool { return strings.HasPrefix(name, "leader.") })
	}
	if !slices.ContainsFunc(slices.Concat(commands...), namesLeader) {
		return t, nil
	}
	leader, err := r.find(ctx, m.Role.Name, true)
	if err != nil {
		return t, err
	}
	for name, value := range r.member(leader).Values {
		t.Values["leader."+name] = value
	}
	return t, nil
}

// change runs commands on this machine, each once. what names them in an error.
func (r *running) change(ctx context.Context, what string, m *member, commands spec.Commands) error {
	ctx, cancel := r.within(ctx, r.file.StartTimeout)
	defer cancel()
	t, err := r.target(ctx, m, commands)
	for i := 0; err == nil && i < len(commands); i++ {
		if _, err := r.client.Run(ctx, t, commands[i]); err != nil {
			return commands[i][0].At.Errorf("the %s of %s ended with %w", what, m.Name, errors.Join(err, context.Cause(ctx)))
		}
	}
	return err
}

// IsMember implements cluster.Membership.
func (r *running) IsMember(node string) bool { return !r.member(node).absent.Load() }

// Join implements cluster.Membership.
func (r *running) Join(ctx context.Context, node string) (proof string, err error) {
	m := r.member(node)
	if !m.absent.Load() {
		return "", errors.New("it is a member already")
	}
	r.reshaped.Store(true)
	how, command := m.Role.Join, m.Role.Command
	if how.Command != nil {
		command = how.Command
	}
	if m.node.Process() != nil { // it was a member before
		m.damaged.Store(false)
		err = m.empty(ctx)
	}
	if err == nil {
		err = r.change(ctx, "join", m, how.Before)
	}
	if err == nil {
		err = r.launchOne(ctx, m, command)
	}
	if err == nil {
		err = r.change(ctx, "join", m, how.After)
	}
	if err == nil {
		err = r.client.Connect(ctx, m.Target)
	}
	if err != nil {
		return "", err
	}
	m.absent.Store(false)
	return fmt.Sprintf("new process %d is ready, and the file's commands succeeded", m.node.Process().PID), nil
}

// empty removes the data of a node that has ended, for good.
func (m *member) empty(ctx context.Context) error {
	_, err := cluster.FolderOf(m.node, m.node.Data()).Change(ctx, cluster.FileChange{Action: cluster.EmptyFolder})
	if disk, filtered := m.node.(cluster.Interceptor); filtered && err == nil {
		return disk.ResetDisk(ctx)
	}
	return err
}

// Reinstall implements cluster.Reinstaller. The setup runs now, since no system promises to outlive a fault in that.
func (r *running) Reinstall(ctx context.Context, node string) error {
	m := r.member(node)
	m.awaitEndNoted()
	m.reinstalled.Store(true)
	if err := m.empty(ctx); err != nil {
		return err
	}
	return r.setUp(ctx, m)
}

// Leave implements cluster.Membership. A node may end by itself once it learns that it was removed.
func (r *running) Leave(ctx context.Context, node string) (proof string, err error) {
	m := r.member(node)
	r.reshaped.Store(true)
	m.mayEnd.Store(true)
	if err := r.change(ctx, "leave", m, m.Role.Leave); err != nil {
		m.mayEnd.Store(false)
		return "", err
	}
	m.absent.Store(true)
	process := m.node.Process()
	err = m.node.Signal(ctx, syscall.SIGKILL) // fails if it has ended, which is as good
	select {
	case <-process.Done:
	case <-ctx.Done():
		return "", errors.Join(err, context.Cause(ctx))
	}
	m.awaitEndNoted()
	return fmt.Sprintf("the file's commands succeeded, and process %d ended", process.PID), nil
}

// Inject implements cluster.FaultOwner.
func (r *running) Inject(ctx context.Context, name, node string) (proof string, undo func(context.Context) (string, error), err error) {
	m, own := r.member(node), r.file.Faults.Find(name)
	t, err := r.target(ctx, m, own.Commands())
	if err != nil {
		return "", nil, err
	}
	commands := fault.Commands{Inject: own.Inject.Fill(t.Values.Get), Prove: own.Prove.Fill(t.Values.Get), Undo: own.Undo.Fill(t.Values.Get)}
	f := commands.On(r.here, strings.NewReplacer(), r.file.Client.Env.Environment(t.Values)...)
	process := m.node.Process()
	proof, err = f.Inject(ctx)
	landed := err == nil
	undo = func(ctx context.Context) (proof string, err error) {
		// The command may fail because there is nothing left to undo.
		if proof, err = f.Undo(ctx); err != nil && (!landed || !process.Running()) {
			if _, over := r.client.Run(ctx, t, own.Prove); over != nil && ctx.Err() == nil {
				proof, err = "it ended with the node's process", nil
			}
		}
		if err == nil {
			r.ownFaults.Delete(&f)
		}
		return proof, own.At.Wrap(client.Shorten(err))
	}
	if _, untouched := errors.AsType[fault.UntouchedError](err); !untouched { // one that did not land may have in part
		r.ownFaults.Store(&f, undo)
	}
	return proof, undo, own.At.Wrap(client.Shorten(err))
}

// undoOwnFaults ends those that the steps have left in force, since one may reach beyond the nodes.
func (r *running) undoOwnFaults(ctx context.Context) (left error) {
	for _, undo := range r.ownFaults.Range {
		ctx, cancel := context.WithTimeout(ctx, r.file.Timeout)
		if _, err := undo.(func(context.Context) (string, error))(ctx); err != nil {
			left = cmp.Or(left, fmt.Errorf("a fault of the file's own may still be in force: %w", err))
		}
		cancel()
	}
	return left
}
