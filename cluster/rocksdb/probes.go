package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
)

// probes remembers what each library has said, since asking takes a process.
type probes struct {
	mu    sync.Mutex
	known map[libraryFile]*answers
	// trials holds each trialKey's node.TrialResult.
	trials sync.Map
}

type trialKey struct {
	library libraryFile
	trial   string
}

// libraryFile tells a library from a later build in its place.
type libraryFile struct {
	path     string
	modified int64
}

func identify(l library) (libraryFile, error) {
	info, err := os.Stat(l.path)
	if err != nil {
		return libraryFile{}, err
	}
	return libraryFile{l.path, info.ModTime().UnixNano()}, nil
}

type answers struct {
	node.Findings
	objections map[string]string
}

func (ps *probes) ask(ctx context.Context, l library, asked options) (node.Findings, error) {
	var options []string
	for _, o := range asked {
		options = append(options, o.String())
	}
	file, err := identify(l)
	if err != nil {
		return node.Findings{}, err
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	known := ps.known[file]
	if known == nil || slices.ContainsFunc(options, func(o string) bool { _, ok := known.objections[o]; return !ok }) {
		found, err := node.Probe(ctx, l.path, l.env, node.Question{Options: options})
		if err != nil {
			return found, fmt.Errorf("cannot load RocksDB: %w", err)
		}
		if known == nil {
			known = &answers{Findings: found, objections: map[string]string{}}
			ps.known[file] = known
		}
		for i, option := range options {
			known.objections[option] = found.Objections[i]
		}
	}
	found := node.Findings{Missing: known.Missing}
	for _, option := range options {
		found.Objections = append(found.Objections, known.objections[option])
	}
	return found, nil
}

// try runs a trial in a workspace of its own.
func (ps *probes) try(ctx context.Context, l library, trial node.Trial) (node.TrialResult, error) {
	file, err := identify(l)
	if err != nil {
		return node.TrialResult{}, err
	}
	key := trialKey{file, fmt.Sprintf("%#v", trial)}
	if known, ok := ps.trials.Load(key); ok {
		return known.(node.TrialResult), nil
	}
	space, err := cluster.NewWorkspace()
	if err != nil {
		return node.TrialResult{}, err
	}
	trial.Data = space.Dir
	found, err := node.Probe(ctx, l.path, l.env, node.Question{Trial: &trial})
	if err == nil {
		ps.trials.Store(key, found.Trial)
	}
	return found.Trial, errors.Join(err, space.Close())
}
