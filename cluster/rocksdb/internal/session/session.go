// Package session is the harness's side of a running cluster. It sends calls to the nodes, tells
// the promise machine what happens, and turns the answers into what the history records.
//
// A Session has an Instance for each node, and keeps what steps have made for later ones. Each
// operation is an Op, whose Send, Write, Read and Open are the ways in which a verb reaches its node.
package session

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/promise"
	"github.com/stalemate-dev/stalemate/history"
)

// Session is one run on a cluster. It is safe for concurrent use.
type Session struct {
	Recorder *history.Recorder
	// Steps can still grow, since "stalemate up" admits steps while the cluster runs.
	Steps    *admission.Ledger
	Promises *promise.Machine
	// Instances has the primary first.
	Instances []*Instance

	Snapshots    Named[promise.Moment]
	Copies       Named[Copy]
	Transactions Named[*Transaction]
	Iterators    Named[*Iterator]
	// Prepared holds what each two-phase transaction writes, and LatestPrepares the id of its latest prepare.
	Prepared       Named[[]history.Item]
	LatestPrepares Named[int64]

	// changes holds the options that steps have changed, by node.
	changes Named[[]OptionChange]
	// appended has the keys that are appended to.
	appended sync.Map
	existing *existingKeys
	// singleDelete keeps a single delete apart from other writes, so that they land in the order in which they began.
	singleDelete sync.RWMutex
	// searching keeps writes from beginning while the harness looks up what the primary has recovered.
	searching sync.RWMutex
}

// New returns a session for the steps that were admitted. The caller fills in Instances.
func New(recorder *history.Recorder, steps *admission.Ledger) *Session {
	primary := steps.Options.Primary()
	recoveryMode := primary.DB().Value("wal_recovery_mode")
	c := promise.Config{
		ManualWAL: primary.Enabled("manual_wal_flush"), KeepsOldWALs: primary.Enabled("avoid_flush_during_recovery"),
		RefusesTornWAL: recoveryMode == "kAbsoluteConsistency", SkipsDamagedRecords: recoveryMode == "kSkipAnyCorruptedRecords",
		StopsAtFullDisk: stopsAtFullDisk(steps), IgnoresErrors: primary.Disabled("paranoid_checks"),
		LosesUnsynced: steps.Has(admission.LosesUnsynced), TwoPhase: steps.Has(admission.TwoPhase),
		// Steps that a user has yet to type may do either.
		SingleDeletes: steps.Has(admission.SingleDeletes) || !steps.HasSteps, Restores: steps.Has(admission.Restores) || !steps.HasSteps,
	}
	for _, n := range steps.Options.Nodes {
		// Prepare has made sure that the library reads the same number.
		millis, _ := options.Number(n.DB().Value(options.RefreshPeriod))
		period := time.Duration(min(millis, math.MaxInt32)) * time.Millisecond
		c.Nodes = append(c.Nodes, promise.Node{Name: n.Name, Role: promise.Role(n.Role), RefreshPeriod: period})
	}
	for _, f := range steps.Options.Families {
		if f.Dropped {
			c.DroppedFamilies = append(c.DroppedFamilies, f.Name)
		}
	}
	return &Session{Recorder: recorder, Steps: steps, Promises: promise.New(c), Instances: make([]*Instance, len(c.Nodes))}
}

// stopsAtFullDisk follows RocksDB's error handler. That gives up if it may have lost buffered records, if prepared
// transactions may be in the WAL, or if the disk is full as it starts a WAL, which only some options have it write to at once.
func stopsAtFullDisk(steps *admission.Ledger) bool {
	primary := steps.Options.Primary()
	return steps.Has(admission.Pessimistic|admission.TwoPhase) || primary.CompressesWAL() ||
		slices.ContainsFunc([]string{"manual_wal_flush", "allow_2pc", "track_and_verify_wals"}, primary.EverEnabled)
}

// Now is the history's time.
func (s *Session) Now() int64 { return s.Recorder.Now() }

// Instance returns a node by its name.
func (s *Session) Instance(name string) *Instance {
	return s.Instances[slices.IndexFunc(s.Instances, func(in *Instance) bool { return in.Name == name })]
}

// Families returns the scenario's column families.
func (s *Session) Families() family.List { return s.Steps.Options.Families }

// Copy is a checkpoint or a backup, and the state that it must have.
type Copy struct {
	node.Copy
	Moment promise.Moment
}

// Transaction is one that has begun.
type Transaction struct {
	ID         int64
	Durability capi.Durability
	*promise.Transaction
	// Ended is also set after a step with an unknown outcome, since the state is then unknown too.
	Ended bool

	// mu is held for the whole of each step.
	mu sync.Mutex
}

// InTransaction takes one step of a transaction at a time.
func (s *Session) InTransaction(name string, step func(*Transaction) cluster.Reply) cluster.Reply {
	t, found := s.Transactions.Load(name)
	if !found {
		return NotThere("transaction", name)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Ended {
		return NotThere("transaction", name)
	}
	reply := step(t)
	t.Ended = t.Ended || reply.Outcome == history.Unknown
	return reply
}

// Iterator is one that lasts from step to step.
type Iterator struct {
	ID int64
	// Moment is that of the state that it shows. A tailing iterator has none, since it shows the latest.
	Moment promise.Moment

	// mu is held for the whole of each step.
	mu sync.Mutex
}

// WithIterator takes one step with an iterator at a time.
func (s *Session) WithIterator(name string, step func(*Iterator) cluster.Reply) cluster.Reply {
	it, found := s.Iterators.Load(name)
	if !found {
		return NotThere("iterator", name)
	}
	it.mu.Lock()
	defer it.mu.Unlock()
	return step(it)
}

// NotThere answers a step whose snapshot, transaction or copy has ended, or could not be made.
// The step that failed to make it has its own outcome.
func NotThere(what, name string) cluster.Reply {
	return cluster.Reply{Outcome: history.Refused, Excused: true, Error: fmt.Sprintf("there is no %s %s now", what, name)}
}

// Named holds what steps have made, by the name that they gave it. The zero value is empty.
type Named[T any] struct{ all sync.Map }

// Load returns the thing with a name.
func (n *Named[T]) Load(name string) (T, bool) { return typed[T](n.all.Load(name)) }

// Remove is Load for the last time.
func (n *Named[T]) Remove(name string) (T, bool) { return typed[T](n.all.LoadAndDelete(name)) }

// Store replaces the thing with a name.
func (n *Named[T]) Store(name string, v T) { n.all.Store(name, v) }

// All yields each thing with its name.
func (n *Named[T]) All(yield func(string, T) bool) {
	n.all.Range(func(name, v any) bool { return yield(name.(string), v.(T)) })
}

func typed[T any](stored any, found bool) (T, bool) {
	v, _ := stored.(T)
	return v, found
}
