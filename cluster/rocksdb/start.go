package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/history"
)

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
		recording = nil // An image has only the primary's folder, and these need more, such as the copy that a reader opens.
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
	config.Empty = r.plan.Data == ""
	if in.Role == role.Primary {
		config = creating(config)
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

// adopt gives a member the idle node of its name, if there is one.
func (r *running) adopt(m *member) *session.Instance {
	i := slices.IndexFunc(r.idle, func(in *session.Instance) bool { return in.Name == m.Name })
	if i < 0 {
		return nil
	}
	in := r.idle[i]
	r.idle = slices.Delete(r.idle, i, i+1)
	in.Options, in.Config = m.options, r.plan.nodeConfig(m.options, r.env)
	return in
}
