// Package rocksdb runs a RocksDB primary with its secondaries, followers and read-only nodes,
// each a process that calls the real library.
//
// A plan checks a scenario's options and steps, and starts an instance for each
// node. The running cluster sends operations to the instances. From its promises
// and its writeTracker, it tells the history which writes each read must return.
package rocksdb

import "github.com/stalemate-dev/stalemate/cluster"

const defaultRelease = "11.8.1"

// The roles. The primary's name is its role.
const (
	primary   = "primary"
	secondary = "secondary"
	follower  = "follower"
	reader    = "reader"
)

// New returns the system.
func New() cluster.System { return system{&probes{known: map[libraryFile]*answers{}}} }

type system struct{ probes *probes }

func (system) Name() string { return "rocksdb" }
