package testbed

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/coverage"
	"github.com/stalemate-dev/stalemate/nemesis"
)

// exitWatcher is a sandbox that gives each node its log and its filter, and writes an
// unasked exit in the history. Exits are held back until the cluster has started: one
// that keeps it from starting makes the run inconclusive, and is no finding.
type exitWatcher struct {
	cluster.Sandbox
	logs  string
	needs nemesis.Needs
	// partitions is NodeSpec.MayPartition.
	partitions bool
	// coverage is the Testbed's as the cluster started. probe is nil unless the cluster is measured.
	coverage *Coverage
	probe    coverage.Probe

	mu       sync.Mutex
	recorder *history.Recorder
	held     []history.Op
}

func (w *exitWatcher) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	spec.Log = filepath.Join(w.logs, spec.Name+".log")
	spec.Intercept, spec.MayPartition = w.needs[spec.Name], w.partitions
	if w.probe != nil {
		spec.Writable = []string{w.probe.Folder()}
	}
	spec.OnCrash = func(status string) {
		if w.probe != nil {
			w.probe.Spoil()
		}
		w.update(func() {
			w.held = append(w.held, history.Op{Node: spec.Name, Kind: history.Exit, Outcome: history.Fail, Error: status})
		})
	}
	return w.Sandbox.Add(ctx, spec)
}

// recordIn sends exits to a history from now on. Nodes may outlive several.
func (w *exitWatcher) recordIn(recorder *history.Recorder) {
	w.update(func() { w.recorder = recorder })
}

func (w *exitWatcher) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if change(); w.recorder == nil {
		return
	}
	for _, exit := range w.held {
		w.recorder.Mark(exit)
	}
	w.held = nil
}

// failure says how the runtime has lost a node, if it has.
func (w *exitWatcher) failure(ctx context.Context) error {
	if fallible, ok := w.Sandbox.(cluster.Fallible); ok {
		return fallible.Failure(ctx)
	}
	return nil
}
