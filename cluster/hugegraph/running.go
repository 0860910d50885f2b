package hugegraph

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/launch"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

const restartTimeout = 5 * time.Minute

// running is a cluster that has started, whatever launched it.
type running struct {
	plan *plan
	// reuses counts the later plans that have used this cluster.
	reuses      int
	topology    *topology.Topology
	client      *client.Client
	recorder    *history.Recorder
	sentAtStart []int64
	// joined has the late Stores that have started.
	joined sync.Map
	// meters has the nodes whose metrics the user maps.
	meters map[string]*meter
	// stopSettling ends what settle left running, if anything.
	stopSettling func()
}

var (
	_ cluster.Addresser      = (*running)(nil)
	_ cluster.Annotator      = (*running)(nil)
	_ cluster.LeaderReporter = (*running)(nil)
	_ cluster.Linker         = (*running)(nil)
	_ cluster.Selector       = (*running)(nil)
	_ cluster.Upgrader       = (*running)(nil)
)

func (r *running) Node(name string) cluster.Node { return r.topology.Member(name).Node }

func (r *running) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	return r.client.Do(ctx, req)
}

// Annotate implements cluster.Annotator.
func (r *running) Annotate(op *history.Op, params cluster.Params) { client.Annotate(op, params) }

func (r *running) Recover(ctx context.Context, req cluster.Request) cluster.Reply {
	limit := req.Params.Duration("timeout", restartTimeout)
	ctx, cancel := r.recorder.WithTimeout(ctx, limit, errors.New("not serving after "+limit.String()))
	defer cancel()
	if err := r.client.AwaitReady(ctx, r.topology.Member(req.Node)); err != nil {
		return client.Failure(err, false)
	}
	return cluster.Reply{Outcome: history.OK}
}

func (r *running) Impair(node, peer string, how cluster.Impairment) (func() cluster.Held, error) {
	return r.topology.Impair(node, peer, how)
}

func (r *running) Addresses(node string) []string {
	m := r.topology.Member(node)
	if m.Role == topology.Server {
		return []string{"http://" + m.At(m.REST).String() + "/graphs/" + client.DefaultGraph}
	}
	return []string{"http://" + m.At(m.REST).String(), "grpc " + m.At(m.Direct).String()}
}

func (r *running) sent() (bytes []int64) {
	for _, m := range r.topology.Members {
		bytes = append(bytes, r.topology.Sent(m.Name()))
	}
	return bytes
}

// RecordCounters implements cluster.CounterKeeper.
func (r *running) RecordCounters(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	for i, sent := range r.sent() {
		counters := []history.Counter{{Name: linkBytesCounter, Value: sent - r.sentAtStart[i]}}
		if own, ok := r.plan.launcher.(launch.Counting); ok {
			counters = append(counters, own.Counters(ctx, r.topology.Members[i])...)
		}
		if m := r.meters[r.topology.Members[i].Name()]; m != nil {
			counters = append(counters, m.read(ctx)...)
		} else if !r.plan.onStandIn && r.plan.settings.keepsStatistics(r.plan.nodes[i]) {
			counters = append(counters, r.statistics(ctx, r.topology.Members[i])...)
		}
		r.recorder.Mark(history.Op{Kind: history.Counters, Node: r.topology.Members[i].Name(), Outcome: history.OK, Counters: counters})
	}
}

func (r *running) Close(context.Context) error {
	r.disconnect()
	return nil
}

func (r *running) disconnect() {
	if r.stopSettling != nil {
		r.stopSettling()
	}
	r.client.Close()
	r.topology.Close()
}
