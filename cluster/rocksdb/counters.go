package rocksdb

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/session"
	"github.com/stalemate-dev/stalemate/history"
)

// This file has the end of a run: the nodes' counters and logs.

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
	if limit, set := options.Number(in.Options.DB().Value(options.RateLimit)); set && in.Role == role.Primary && reply.Counters != nil {
		return append(reply.Counters, history.Counter{Name: "rate_limit", Value: int64(limit)})
	}
	return reply.Counters
}

func (r *running) Close(ctx context.Context) (err error) {
	for _, in := range r.idle {
		in.Disconnect()
	}
	for _, in := range r.Instances {
		in.Disconnect()
		counters, failed := saveInfoLog(ctx, in.OwnFolder(), r.env.Logs, in.Name)
		err = errors.Join(err, failed)
		if in.Role == role.Primary {
			r.recordCounters(in, counters)
		}
	}
	return err
}

// maxKeptLogs is how many of a node's info logs are saved. Each open starts one.
const maxKeptLogs = 20

// saveInfoLog copies the newest of RocksDB's own logs to NAME.rocksdb.log, and
// counts from all of them what happened, in the background and in lives that
// ended with kill -9 too.
func saveInfoLog(ctx context.Context, dir cluster.Folder, logs, name string) (counters []history.Counter, err error) {
	files, _ := dir.List(ctx, "LOG.old.*")
	files = append(files, "LOG")
	saved, err := os.Create(filepath.Join(logs, name+".rocksdb.log"))
	if err != nil {
		return nil, err
	}
	out := bufio.NewWriter(saved)
	counters = []history.Counter{{Name: "flushes"}, {Name: "compactions"}}
	// The line for a job's end may still be in the node's buffer; that for its start is not.
	events := [][]byte{[]byte(`"event": "flush_started"`), []byte(`"event": "compaction_started"`)}
	for i, file := range files {
		text, _ := dir.Read(ctx, file) // a fault may have removed it
		for c, event := range events {
			counters[c].Value += int64(bytes.Count(text, event))
		}
		if len(files)-i <= maxKeptLogs {
			_, _ = out.Write(text)
		}
	}
	return counters, errors.Join(out.Flush(), saved.Close())
}
