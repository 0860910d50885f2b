package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/history"
)

func (p *plan) openTimeout() time.Duration { return time.Minute + p.data.extraTime }

// running is a started cluster.
type running struct {
	plan      *plan
	env       cluster.Env
	instances []*instance // the primary first
	// idle holds the running nodes of an earlier case that this case does not use.
	idle []*instance

	promises *promise.Machine
	existing *existingKeys
	// singleDelete keeps a single delete apart from other writes, so that they land in the order in which they began.
	singleDelete sync.RWMutex
	// searching keeps writes from beginning while the harness looks up what the primary has recovered.
	searching sync.RWMutex

	snapshots    named[promise.Moment]
	copies       named[savedCopy]
	transactions named[*transaction]
	// prepared holds what each two-phase transaction writes.
	prepared named[[]history.Item]
	// changes holds the options that steps have changed, by node.
	changes named[[]optionChange]
	// appended has the keys that are appended to.
	appended sync.Map
	// latestPrepares holds the id of each transaction's latest prepare, by name.
	latestPrepares sync.Map
}

func (p *plan) Start(ctx context.Context, env cluster.Env) (cluster.Cluster, error) {
	return p.start(ctx, env, nil)
}

// start launches only the nodes that are not among idle.
func (p *plan) start(ctx context.Context, env cluster.Env, idle []*instance) (cluster.Cluster, error) {
	r := &running{plan: p, env: env, instances: make([]*instance, len(p.members)), promises: promise.New(p.promiseConfig())}
	var launches, opens errgroup.Group
	r.idle = idle
	for i, m := range p.members {
		if r.instances[i] = r.adopt(m); r.instances[i] != nil {
			continue
		}
		launches.Go(func() (err error) {
			r.instances[i], err = p.launch(ctx, env, m)
			return err
		})
	}
	if err := launches.Wait(); err != nil {
		return nil, err
	}
	taping := r.newTaping(env)
	for _, in := range r.instances {
		in.taping = taping
	}
	err := r.openFirst(ctx, r.instances[0])
	if err == nil {
		err = r.learnExisting(ctx)
	}
	if err == nil {
		for _, in := range r.instances[1:] {
			opens.Go(func() error { return r.openFirst(ctx, in) })
		}
		err = opens.Wait()
	}
	if err != nil {
		return nil, errors.Join(err, r.Close(ctx))
	}
	return r, nil
}

func (r *running) openFirst(ctx context.Context, in *instance) error {
	ctx, cancel := r.env.Recorder.WithTimeout(ctx, r.plan.openTimeout(), context.DeadlineExceeded)
	defer cancel()
	if in.link.Load() == nil {
		if err := in.connect(ctx); err != nil {
			return fmt.Errorf("%s did not start: %w", in.Name, err)
		}
	}
	config := new(in.config)
	if in.Role == primary {
		config = creating(in.config)
	}
	op := history.Op{Node: in.Name, Kind: "open", Opens: true}
	r.env.Recorder.Begin(&op)
	reply := r.open(ctx, in, node.Request{ID: op.ID, At: op.Call, Config: config})
	op.Outcome, op.Error, op.Inside = reply.Outcome, reply.Error, reply.Inside
	r.env.Recorder.End(&op)
	if reply.Outcome != history.OK {
		return fmt.Errorf("%s did not open: %s", in.Name, reply.Error)
	}
	return nil
}

func (r *running) instance(name string) *instance {
	return r.instances[slices.IndexFunc(r.instances, func(in *instance) bool { return in.Name == name })]
}

func (r *running) Node(name string) cluster.Node { return r.instance(name).node }

func (r *running) Recover(ctx context.Context, req cluster.Request) cluster.Reply {
	ctx, cancel := r.env.Recorder.WithTimeout(ctx, req.Params.Duration("timeout", r.plan.openTimeout()), context.DeadlineExceeded)
	defer cancel()
	in := r.instance(req.Node)
	if err := in.connect(ctx); err != nil {
		return cluster.Reply{Outcome: history.Fail, Error: err.Error()}
	}
	config := r.configOf(in)
	if in.uncreated.Load() {
		config = creating(*config)
	}
	reply := r.open(ctx, in, node.Request{ID: req.ID, At: req.Call, Config: config})
	if reply.Outcome == history.OK {
		in.uncreated.Store(false)
	}
	return reply
}

// SameDisk lists every node: secondaries read the primary's folder, and followers link to its files.
func (r *running) SameDisk(string) (names []string) {
	for _, in := range r.instances {
		names = append(names, in.Name)
	}
	return names
}

// FilterFiles asks the primary which tables are a family's.
func (r *running) FilterFiles(ctx context.Context, _ string, names []string, params cluster.Params) ([]string, error) {
	if !params.Has("family") {
		return names, nil
	}
	reply, err := r.instances[0].call(ctx, node.Request{Action: node.Tables, Families: []string{params.Text("family", "")}}, nil)
	if err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	if err != nil {
		return nil, fmt.Errorf("asking the primary for the family's files: %w", err)
	}
	return slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(reply.Names, name) }), nil
}

func (r *running) Close(ctx context.Context) (err error) {
	for _, in := range r.idle {
		in.replace(nil)
	}
	for _, in := range r.instances {
		in.replace(nil)
		counters, failed := saveInfoLog(ctx, in.ownFolder(), r.env.Logs, in.Name)
		err = errors.Join(err, failed)
		if in.Role == primary {
			r.recordCounters(in, counters)
		}
	}
	return err
}
