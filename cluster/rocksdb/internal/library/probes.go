package library

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
)

// Probes remembers what each library has said, since asking takes a process. The zero value is ready to use.
type Probes struct {
	mu    sync.Mutex
	known map[libraryFile]*answers
	// probers has the process that last answered for each library.
	probers map[libraryFile]*prober
	// trials holds each trialKey's TrialResult.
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

func identify(l Library) (libraryFile, error) {
	info, err := os.Stat(l.Path)
	if err != nil {
		return libraryFile{}, err
	}
	return libraryFile{l.Path, info.ModTime().UnixNano()}, nil
}

type answers struct {
	Findings
	objections map[string]string
}

// Ask returns the features that a library lacks, and its objection to each of the options.
func (ps *Probes) Ask(ctx context.Context, l Library, options []string) (Findings, error) {
	file, err := identify(l)
	if err != nil {
		return Findings{}, err
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	known := ps.known[file]
	if known == nil || slices.ContainsFunc(options, func(o string) bool { _, ok := known.objections[o]; return !ok }) {
		found, err := ps.inChild(ctx, l, file, question{Options: options})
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
	found := Findings{Missing: known.Missing}
	for _, option := range options {
		found.Objections = append(found.Objections, known.objections[option])
	}
	return found, nil
}

// inChild puts a question to a library's prober, and starts one if the last has ended. The caller holds mu.
func (ps *Probes) inChild(ctx context.Context, l Library, file libraryFile, q question) (found Findings, err error) {
	if ps.probers == nil {
		ps.probers, ps.known = map[libraryFile]*prober{}, map[libraryFile]*answers{}
	}
	p := ps.probers[file]
	if p == nil || !p.idle.Stop() {
		if p, err = startProber(l); err != nil {
			return found, err
		}
		p.idle.Stop()
		ps.probers[file] = p
	}
	return p.ask(ctx, q)
}

// Try runs a trial in a workspace of its own.
func (ps *Probes) Try(ctx context.Context, l Library, trial Trial) (TrialResult, error) {
	file, err := identify(l)
	if err != nil {
		return TrialResult{}, err
	}
	key := trialKey{file, fmt.Sprintf("%#v", trial)}
	if known, ok := ps.trials.Load(key); ok {
		return known.(TrialResult), nil
	}
	space, err := cluster.NewWorkspace()
	if err != nil {
		return TrialResult{}, err
	}
	trial.Data = space.Dir
	ps.mu.Lock()
	found, err := ps.inChild(ctx, l, file, question{Trial: &trial})
	ps.mu.Unlock()
	if err == nil {
		ps.trials.Store(key, found.Trial)
	}
	return found.Trial, errors.Join(err, space.Close())
}
