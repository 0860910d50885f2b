package agent

import (
	"context"
	"errors"
	"os/exec"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/intercept"
)

var errNotIntercepted = errors.New("its file calls are not intercepted: it has no data folder, or the scenario that started it has no such step")

func withInterception(a *agent, cmd *exec.Cmd, start func() error) error {
	if a.supervisor == nil || cmd.Err != nil {
		return start()
	}
	return a.supervisor.Start(cmd, start)
}

type awaitedRule struct{ ID, Times int }

var (
	armCall          = newSupervisorCall("arm", (*intercept.Supervisor).Arm)
	disarmCall       = newSupervisorCall("disarm", (*intercept.Supervisor).Disarm)
	dropUnsyncedCall = newSupervisorCall("drop-unsynced", (*intercept.Supervisor).DropUnsynced)
	awaitFiredCall   = newSupervisorCall("await-fired",
		func(s *intercept.Supervisor, ctx context.Context, r awaitedRule) (cluster.CallReport, error) {
			return s.AwaitFired(ctx, r.ID, r.Times)
		})
	takeSideEffectsCall = newSupervisorCall("take-side-effects",
		func(s *intercept.Supervisor, ctx context.Context, _ none) ([]cluster.SideEffect, error) {
			return s.TakeSideEffects(ctx)
		})
	detachCall     = newPlainSupervisorCall("detach", (*intercept.Supervisor).Detach)
	resetDiskCall  = newPlainSupervisorCall("reset-disk", (*intercept.Supervisor).ResetDisk)
	resetCallsCall = newPlainSupervisorCall("reset-calls", (*intercept.Supervisor).ResetCalls)
)

func newPlainSupervisorCall(name string, do func(*intercept.Supervisor, context.Context) error) call[none, none] {
	return newSupervisorCall(name, func(s *intercept.Supervisor, ctx context.Context, _ none) (none, error) { return none{}, do(s, ctx) })
}

func newSupervisorCall[Arg, Result any](
	name string, do func(*intercept.Supervisor, context.Context, Arg) (Result, error),
) call[Arg, Result] {
	return newCall(name, func(a *agent, arg Arg) (nothing Result, err error) {
		if a.supervisor == nil {
			return nothing, errNotIntercepted
		}
		return do(a.supervisor, a.connected, arg)
	})
}

// Arm implements cluster.Interceptor.
func (n *Node) Arm(ctx context.Context, rule cluster.CallRule) (int, error) {
	return armCall.on(ctx, n, rule)
}

// AwaitFired implements cluster.Interceptor. Unlike other calls this one is long,
// and has no effect, so it is not awaited once ctx has ended.
func (n *Node) AwaitFired(ctx context.Context, id, times int) (cluster.CallReport, error) {
	var report cluster.CallReport
	done := make(chan error, 1)
	go func() {
		var err error
		report, err = awaitFiredCall.on(ctx, n, awaitedRule{id, times})
		done <- err
	}()
	select {
	case err := <-done:
		return report, err
	case <-ctx.Done():
		return cluster.CallReport{}, context.Cause(ctx)
	}
}

// Disarm implements cluster.Interceptor.
func (n *Node) Disarm(ctx context.Context, id int) (cluster.CallReport, error) {
	return disarmCall.on(ctx, n, id)
}

// DropUnsynced implements cluster.Interceptor.
func (n *Node) DropUnsynced(ctx context.Context, how cluster.PowerCut) (cluster.PowerLoss, error) {
	if detached := n.detached.Swap(false); n.Process().Running() && !detached {
		return cluster.PowerLoss{}, errors.New(n.Name() + " is still running")
	}
	return dropUnsyncedCall.on(ctx, n, how)
}

// Detach implements cluster.Interceptor.
func (n *Node) Detach(ctx context.Context) error {
	n.detached.Store(true)
	return detachCall.do(ctx, n, none{})
}

// TakeSideEffects implements cluster.Interceptor.
func (n *Node) TakeSideEffects(ctx context.Context) ([]cluster.SideEffect, error) {
	if !n.isFiltered() {
		return nil, nil
	}
	return takeSideEffectsCall.on(ctx, n, none{})
}

func (n *Node) isFiltered() bool {
	return n.spec.Intercept != (cluster.Interception{}) && n.spec.Data != ""
}

// ResetDisk implements cluster.Interceptor.
func (n *Node) ResetDisk(ctx context.Context) error {
	if !n.isFiltered() {
		return nil
	}
	return resetDiskCall.do(ctx, n, none{})
}

// ResetCalls implements cluster.Interceptor.
func (n *Node) ResetCalls(ctx context.Context) error {
	if !n.isFiltered() {
		return nil
	}
	return resetCallsCall.do(ctx, n, none{})
}
