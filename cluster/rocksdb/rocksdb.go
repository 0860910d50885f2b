// Package rocksdb runs a RocksDB primary with its secondaries, followers and read-only nodes,
// each a process that calls the real library.
//
// A plan checks a scenario's options and steps, and launches the nodes. The running cluster
// hands each operation to its verb. docs/contributing/architecture.md lists the packages below this one.
package rocksdb

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/verbs"
)

// New returns the system.
func New() cluster.System { return system{new(library.Probes)} }

type system struct{ probes *library.Probes }

func (system) Name() string { return "rocksdb" }

func (system) Verbs() []cluster.Verb { return verbs.All() }

func (system) Diagnose(ctx context.Context) []cluster.Diagnosis { return library.Diagnose(ctx) }

func (system) Releases(ctx context.Context, progress cluster.Progress) ([]string, error) {
	return library.Releases(ctx, progress)
}
