package rocksdb

import (
	"context"
	"os"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
)

// probes remembers what each library has said, since asking takes a process.
type probes struct {
	mu    sync.Mutex
	known map[libraryFile]*answers
}

// libraryFile tells a library from a later build in its place.
type libraryFile struct {
	path     string
	modified int64
}

type answers struct {
	node.Findings
	objections map[string]string
}

func (ps *probes) ask(ctx context.Context, l library, options []string) (node.Findings, error) {
	info, err := os.Stat(l.path)
	if err != nil {
		return node.Findings{}, err
	}
	ps.mu.Lock()
	defer ps.mu.Unlock()
	file := libraryFile{l.path, info.ModTime().UnixNano()}
	known := ps.known[file]
	if known == nil || slices.ContainsFunc(options, func(o string) bool { _, ok := known.objections[o]; return !ok }) {
		found, err := node.Probe(ctx, l.path, l.env, options)
		if err != nil {
			return found, err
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
