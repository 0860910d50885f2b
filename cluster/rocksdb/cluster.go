package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/verbs"
	"github.com/stalemate-dev/stalemate/history"
)

func (p *plan) openTimeout() time.Duration { return time.Minute + p.data.extraTime }

// running is a started cluster.
type running struct {
	*session.Session
	plan *plan
	env  cluster.Env
	// idle holds the running nodes of an earlier case that this case does not use.
	idle []*session.Instance
}

func (p *plan) Start(ctx context.Context, env cluster.Env) (cluster.Cluster, error) {
	return p.start(ctx, env, nil)
}

// start launches only the nodes that are not among idle.
func (p *plan) start(ctx context.Context, env cluster.Env, idle []*session.Instance) (cluster.Cluster, error) {
	r := &running{plan: p, env: env, Session: session.New(env.Recorder, p.steps), idle: idle}
	var launches, opens errgroup.Group
	for i, m := range p.members {
		if r.Instances[i] = r.adopt(m); r.Instances[i] != nil {
			continue
		}
		launches.Go(func() (err error) {
			r.Instances[i], err = p.launch(ctx, env, m)
			return err
		})
	}
	if err := launches.Wait(); err != nil {
		return nil, err
	}
	recording := env.Tape
	if !r.CanUnload() || p.Data != "" || p.Readers > 0 {
		recording = nil // A power cut would leave more than the primary's folder has, such as the copy that a reader opens.
	}
	r.UseTape(recording, env.Playback)
	err := r.openFirst(ctx, r.Instances[0])
	if err == nil {
		err = r.learnExisting(ctx)
	}
	if err == nil {
		for _, in := range r.Instances[1:] {
			opens.Go(func() error { return r.openFirst(ctx, in) })
		}
		err = opens.Wait()
	}
	if err != nil {
		return nil, errors.Join(err, r.Close(ctx))
	}
	return r, nil
}

func (r *running) openFirst(ctx context.Context, in *session.Instance) error {
	ctx, cancel := r.Recorder.WithTimeout(ctx, r.plan.openTimeout(), context.DeadlineExceeded)
	defer cancel()
	if !in.Connected() {
		if err := in.Connect(ctx); err != nil {
			return fmt.Errorf("%s did not start: %w", in.Name, err)
		}
	}
	config := in.Config
	if in.Role == primary {
		config = creating(in.Config)
	}
	op := history.Op{Node: in.Name, Kind: "open", Opens: true}
	r.Recorder.Begin(&op)
	reply := r.Begin(ctx, &cluster.Request{Op: op}).Open(&node.Open{Config: config})
	op.Outcome, op.Error, op.Inside = reply.Outcome, reply.Error, reply.Inside
	r.Recorder.End(&op)
	if reply.Outcome != history.OK {
		return fmt.Errorf("%s did not open: %s", in.Name, reply.Error)
	}
	return nil
}

func (r *running) learnExisting(ctx context.Context) error {
	if r.plan.Data == "" {
		return nil
	}
	ctx, cancel := r.Recorder.WithTimeout(ctx, r.plan.openTimeout(), context.DeadlineExceeded)
	defer cancel()
	return r.LearnExisting(ctx, r.plan.data.families)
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

func (r *running) Close(ctx context.Context) (err error) {
	for _, in := range r.idle {
		in.Disconnect()
	}
	for _, in := range r.Instances {
		in.Disconnect()
		counters, failed := saveInfoLog(ctx, in.OwnFolder(), r.env.Logs, in.Name)
		err = errors.Join(err, failed)
		if in.Role == primary {
			r.recordCounters(in, counters)
		}
	}
	return err
}
