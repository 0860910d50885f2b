package rocksdb

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/verbs"
	"github.com/stalemate-dev/stalemate/history"
)

// running is a started cluster.
type running struct {
	*session.Session
	plan *plan
	env  cluster.Env
	// idle holds the running nodes of an earlier case that this case does not use.
	idle []*session.Instance
}

func (r *running) Node(name string) cluster.Node { return r.Instance(name).Node }

func (r *running) Annotate(op *history.Op, params cluster.Params) {
	verbs.Annotate(r.Session, op, params)
}

func (r *running) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	return verbs.Run(ctx, r.Session, req)
}

func (r *running) Recover(ctx context.Context, req cluster.Request) cluster.Reply {
	ctx, cancel := r.Recorder.WithTimeout(ctx, req.Params.Duration("timeout", r.plan.openTimeout()), context.DeadlineExceeded)
	defer cancel()
	op := r.Begin(ctx, &req)
	in := op.Target
	if err := in.Connect(ctx); err != nil {
		return cluster.Reply{Outcome: history.Fail, Error: err.Error()}
	}
	config := op.Config()
	if in.Uncreated.Load() {
		config = creating(config)
	}
	reply := op.Open(&node.Open{Config: config})
	if reply.Outcome == history.OK {
		in.Uncreated.Store(false)
	}
	return reply
}
