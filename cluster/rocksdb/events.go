package rocksdb

import (
	"math"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/history"
)

// This file puts a plan, its requests and its faults in the terms of package promise.

func (p *plan) promiseConfig() promise.Config {
	first := p.options.Primary()
	recoveryMode := first.DB().Value("wal_recovery_mode")
	c := promise.Config{
		ManualWAL: first.Enabled("manual_wal_flush"), KeepsOldWALs: first.Enabled("avoid_flush_during_recovery"),
		RefusesTornWAL: recoveryMode == "kAbsoluteConsistency", SkipsDamagedRecords: recoveryMode == "kSkipAnyCorruptedRecords",
		LosesUnsynced: p.losesWrites, TwoPhase: p.needs[capi.TwoPhase],
		SingleDeletes: p.steps.uses[usesSingles], Restores: p.steps.uses[usesRestore],
	}
	for _, m := range p.members {
		// Prepare has made sure that the library reads the same number.
		millis, _ := options.Number(m.options.DB().Value(options.RefreshPeriod))
		period := time.Duration(min(millis, math.MaxInt32)) * time.Millisecond
		c.Nodes = append(c.Nodes, promise.Node{Name: m.Name, Role: promise.Role(m.Role), RefreshPeriod: period})
	}
	for _, f := range p.options.Families {
		if f.Dropped {
			c.DroppedFamilies = append(c.DroppedFamilies, f.Name)
		}
	}
	return c
}

func (r *running) now() int64 { return r.env.Recorder.Now() }

func (r *running) Disturb(d cluster.Disturbance) func() {
	r.promises.FaultBegan(r.now(), promise.Fault(d))
	return func() { r.promises.FaultEnded(r.now(), promise.Fault(d)) }
}

func (r *running) PowerCut(_ string, loss cluster.PowerLoss) {
	r.promises.PowerCut(r.now(), loss.Unsynced, loss.Partial)
}

// writeOf returns the write that a request makes, which the history has as the operations ids.
func writeOf(o node.Request, ids ...int64) promise.Write {
	w := promise.Write{
		IDs: ids, Call: o.At, Changes: make([]promise.Change, len(o.Entries)),
		SkipsWAL: o.Durability.NoWAL, Sync: o.Durability.Sync, Ingested: o.Action == node.Ingest, Merges: o.Merge, Appends: o.Appends,
	}
	for i, e := range o.Entries {
		w.Changes[i] = promise.Change{Family: e.Family, Key: e.Key, Value: e.Value, Delete: e.Delete, Single: e.Single, End: e.End}
	}
	return w
}

var tasks = map[node.Action]promise.Task{
	node.Open: promise.Opening, node.CatchUp: promise.CatchingUp,
	node.CreateFamily: promise.SettingUp, node.DropFamily: promise.SettingUp,
	node.Prepare: promise.SettingUp, node.Commit: promise.SettingUp, node.Rollback: promise.SettingUp,
}

// excuse decides whether RocksDB promises better than a failure.
func (r *running) excuse(in *instance, o node.Request, answer node.Reply, reply *cluster.Reply) {
	f := promise.Failure{Node: in.Name, Call: o.At, Task: tasks[o.Action], NotSent: answer.NotSent}
	switch {
	case answer.Ended, o.Reading.CacheOnly && strings.HasPrefix(reply.Error, "Result incomplete"):
		f.Own, reply.Outcome = promise.Declined, history.Refused
	case answer.Conflict:
		f.Own = promise.Conflict
	case answer.Overlapped, f.Task != promise.Opening && strings.Contains(reply.Error, "No such file") && in.options.OpensFilesLate():
		f.Own = promise.FilesChanged
	}
	excuse := r.promises.Failed(f)
	reply.Excused, reply.AfterError = excuse != "", excuse == promise.InjectedError
}
