package clustertest

import (
	"context"
	"errors"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// running is a started cluster. It is the client: it takes a request to the
// store, and says what a caller can know of the outcome.
type running struct {
	plan  *plan
	nodes map[string]cluster.Node
	store *store
}

func (r *running) Node(name string) cluster.Node { return r.nodes[name] }

func (r *running) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	node := r.nodes[req.Node]
	if !node.Process().Running() {
		// Nothing was sent, so the request certainly had no effect.
		return cluster.Reply{Outcome: history.Fail, Error: "connection refused"}
	}
	var reply cluster.Reply
	err := waitWhilePaused(ctx, node)
	if err == nil {
		reply, err = r.store.serve(req.Op)
	}
	switch {
	case err == nil:
		return reply
	case errors.Is(err, errHang):
		<-ctx.Done()
		err = context.Cause(ctx)
	case errors.Is(err, errCrash):
		err = errors.Join(errReset, node.Signal(ctx, syscall.SIGABRT))
	}
	// The request was sent and got no answer, so it may have taken effect.
	return cluster.Reply{Outcome: history.Unknown, Error: err.Error()}
}

func (r *running) Recover(_ context.Context, req cluster.Request) cluster.Reply {
	r.store.reopen(req.Node, req.Call)
	return cluster.Reply{Outcome: history.OK}
}

// Close has no client to stop. The sandbox ends the nodes.
func (*running) Close(context.Context) error { return nil }
