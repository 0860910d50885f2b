package agent

import (
	"context"
	"errors"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
)

var (
	skewCall   = newCall("skew", (*agent).skew)
	unskewCall = newCall("unskew", (*agent).unskew)
)

var errNoClock = errors.New("its clock cannot be moved, since the scenario that started it has no such step")

func (a *agent) skew(offset time.Duration) (id int, err error) {
	if !a.settings.Intercept.Clock {
		return 0, errNoClock
	}
	return a.supervisor.Clock.Skew(offset, a.members)
}

func (a *agent) unskew(id int) (cluster.ClockReading, error) {
	if !a.settings.Intercept.Clock {
		return cluster.ClockReading{}, errNoClock
	}
	return a.supervisor.Clock.Unskew(id, a.members)
}

// members lists the node's processes.
func (a *agent) members() []int {
	if p := a.program.Load(); p != nil {
		return p.tree.Members()
	}
	return nil
}

// Skew implements cluster.Skewer. The lock keeps it from meeting a start, whose process the agent does not know yet.
func (n *Node) Skew(ctx context.Context, offset time.Duration) (id int, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return skewCall.on(ctx, n, offset)
}

// Unskew implements cluster.Skewer.
func (n *Node) Unskew(ctx context.Context, id int) (cluster.ClockReading, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	return unskewCall.on(ctx, n, id)
}
