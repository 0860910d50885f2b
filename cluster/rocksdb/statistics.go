package rocksdb

import (
	"context"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/history"
)

// statisticsTimeout is how long the end of a run waits for a node that may be hung.
const statisticsTimeout = 2 * time.Second

// RecordCounters implements cluster.CounterKeeper.
func (r *running) RecordCounters(ctx context.Context) {
	for _, in := range r.Instances {
		r.recordCounters(in, r.statistics(ctx, in))
	}
}

func (r *running) recordCounters(in *session.Instance, counters []history.Counter) {
	if len(counters) > 0 {
		r.Recorder.Mark(history.Op{Node: in.Name, Kind: history.Counters, Outcome: history.OK, Counters: counters})
	}
}

// statistics returns a node's figures for a benchmark, or none if it keeps none or cannot answer.
func (r *running) statistics(ctx context.Context, in *session.Instance) []history.Counter {
	if !in.Config.Statistics || r.Promises.Disturbed(in.Name) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, statisticsTimeout)
	defer cancel()
	reply, _ := in.Ask(ctx, new(node.Statistics))
	return reply.Counters
}
