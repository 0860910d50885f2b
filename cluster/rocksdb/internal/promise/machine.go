// Package promise decides what RocksDB promises at each point of a run: which writes a read must
// return, which writes a restart may have lost, and which failures are excused. docs/reference/rocksdb.md
// has the rules in words.
//
// A Machine is told of events as they happen: a write began, a flush worked, the power was cut, a
// file was damaged. It answers a Read with a Promise, and a Failure with an Excuse. It does no I/O
// and reads no clock. Every time is the history's, and comes in with an event.
//
// SingleDeletes and Transaction are smaller models of the same kind, which their owners lock.
package promise

import (
	"hash/maphash"
	"math"
	"sync"
	"time"
)

// never is later than every time.
const never = math.MaxInt64

// Role is how a node has the database open.
type Role string

// The roles.
const (
	Primary   Role = "primary"
	Secondary Role = "secondary"
	Follower  Role = "follower"
	Reader    Role = "reader"
)

// Node describes one node of the cluster.
type Node struct {
	Name string
	Role Role
	// RefreshPeriod is how often a follower catches up by itself.
	RefreshPeriod time.Duration
}

// Config is what the promises depend on, and what is known before a run.
type Config struct {
	// Nodes has the primary first.
	Nodes []Node

	// ManualWAL is the option manual_wal_flush.
	ManualWAL bool
	// KeepsOldWALs is avoid_flush_during_recovery. No later sync reaches the WALs of an earlier open.
	KeepsOldWALs bool
	// RefusesTornWAL says that an open fails if a WAL's last record is cut short.
	RefusesTornWAL bool
	// SkipsDamagedRecords says that recovery goes on past a damaged record.
	SkipsDamagedRecords bool
	// StopsAtFullDisk says that RocksDB may take a full disk for a fatal error, and IgnoresErrors that paranoid_checks is off.
	StopsAtFullDisk, IgnoresErrors bool

	// The rest say what the run may do. The machine does not pay for following what cannot happen.

	// LosesUnsynced allows power cuts, and errors in the WAL.
	LosesUnsynced bool
	// SingleDeletes, TwoPhase and Restores allow single deletes, two-phase commits, and restores of the primary.
	SingleDeletes, TwoPhase, Restores bool
	// DroppedFamilies are the column families that may be dropped.
	DroppedFamilies []string
}

// Machine follows one cluster through one run. It is safe for concurrent use.
type Machine struct {
	config Config

	mu sync.Mutex
	// now is the latest time that an event has brought.
	now     int64
	nodes   map[string]*nodeState
	primary *nodeState

	// inFlight has the writes that the primary is working on, in no order.
	inFlight []*Pending
	volatile volatileWrites
	// copies has what each checkpoint or backup lacks, by the operation that made it.
	copies map[int64]*volatileWrites
	wal    walState
	// flushes are those of the default family, in the order in which they returned.
	flushes []flush
	singles SingleDeletes
	// written has the family of each key that was written, where a drop or a restore will need it.
	written map[string]string
	// dropped is when each family's last drop ended.
	dropped map[string]int64

	// faults are those of every sort, on every node. everDamaged says that one was on a file.
	faults      faults
	everDamaged bool

	// unknownLosses counts the times that the primary may have lost any write, as by opening
	// damaged files. While it is not 0, no read is required to return anything.
	unknownLosses int
	// opening counts the opens of the primary that have not been answered.
	opening int
	// untrackedWrites says that the primary has writes in no file, of which the machine was not told.
	untrackedWrites bool
	// setupFailed says that a step on a family or a transaction may not have worked.
	setupFailed bool
}

// New returns a machine for a cluster that has no writes yet.
func New(config Config) *Machine {
	m := &Machine{
		config: config, nodes: map[string]*nodeState{},
		volatile: volatileWrites{targets: map[target]*targetState{}}, copies: map[int64]*volatileWrites{},
		wal:     walState{seed: maphash.MakeSeed(), puts: map[uint64]int{}},
		written: map[string]string{}, dropped: map[string]int64{},
	}
	for _, n := range config.Nodes {
		m.nodes[n.Name] = &nodeState{role: n.Role, grace: int64(2*n.RefreshPeriod + refreshSlack)}
	}
	m.primary = m.nodes[config.Nodes[0].Name]
	return m
}

// lockAt takes the lock for an event. Callers read their clocks before they get the lock, so
// events may come slightly out of order. Such an event counts as coming when the one before it did.
func (m *Machine) lockAt(now int64) {
	m.mu.Lock()
	m.now = max(m.now, now)
}
