package hugegraph

import (
	"context"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
)

// settle lets the launcher finish, which the first time takes a minute of CPU.
// A scenario waits, so that its timings are not disturbed. A user does not.
func (r *running) settle(ctx context.Context, env cluster.Env) {
	if !r.plan.runtime.SharedFiles && !r.plan.onStandIn { // the lists of classes are on other machines
		return
	}
	if !env.Interactive {
		r.plan.launcher.Settle(ctx, env.Progress)
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	var settling sync.WaitGroup
	settling.Go(func() { r.plan.launcher.Settle(ctx, notesOnly{env.Progress}) })
	r.stopSettling = func() {
		cancel()
		settling.Wait()
	}
}

// notesOnly keeps a status line from covering what the user types.
type notesOnly struct{ cluster.Progress }

func (notesOnly) Status(string) {}
