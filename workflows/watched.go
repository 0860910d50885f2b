package workflows

import (
	"context"
	"path/filepath"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// watched gives each node its log, and writes an unasked exit in the history.
// Exits are held back until the cluster has started: one that keeps it from
// starting makes the run inconclusive, and is no finding.
type watched struct {
	cluster.Sandbox
	logs     string
	recorder *history.Recorder

	mu    sync.Mutex
	up    bool
	exits []history.Op
}

func (w *watched) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	spec.Log = filepath.Join(w.logs, spec.Name+".log")
	spec.OnCrash = func(status string) {
		w.update(func() {
			w.exits = append(w.exits, history.Op{Node: spec.Name, Kind: history.Exit, Outcome: history.Fail, Error: status})
		})
	}
	return w.Sandbox.Add(ctx, spec)
}

func (w *watched) started() { w.update(func() { w.up = true }) }

func (w *watched) update(change func()) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if change(); !w.up {
		return
	}
	for _, exit := range w.exits {
		w.recorder.Mark(exit)
	}
	w.exits = nil
}
