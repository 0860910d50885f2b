// Package clustertest helps to test systems, runtimes and the code that drives them.
//
// [System] is a key-value store that lives in memory, and [Runtime] is the
// runtime for its nodes. A scenario on them takes milliseconds and starts no
// process. Each [Bug] can be planted in the store, so a test knows what a run
// ought to find. The store is also the shortest example of a [cluster.System]:
// read system.go, plan.go and cluster.go, in that order.
//
// [TestSystem] checks that any system keeps the contracts of package cluster, and
// [TestRuntime] does the same for a runtime.
package clustertest

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// Caveat is shown with every result of the in-memory system.
const Caveat = "this is an in-memory system for testing stalemate itself"

// The roles. The primary's name is its role, and the others are replica-0, replica-1 and so on.
const (
	primary = "primary"
	replica = "replica"
)

const maxReplicas = 16

// System is the system "memory". Its primary takes the writes, and each is
// durable once it is acknowledged. A replica shows the primary's data as of its
// last catch-up or restart. The zero System is ready to use.
//
// A scenario may set these under "cluster:":
//
//	replicas: 1              # how many there are
//	bugs: [stale-after-flush] # planted on top of the release's own
//	reuse: true              # false makes Inherit return cluster.ErrNotInherited
//
// A build, as in --build, is a text file that lists the names of its bugs.
type System struct {
	// Bugs gives the releases, and the bugs of each. Nil stands for [Releases].
	Bugs map[string][]Bug
	// Seed decides which catch-ups FlakyCatchUp spoils. One random sequence runs
	// through all the system's clusters, so two runs of a scenario can differ.
	Seed uint64

	starts, reuses, rolls atomic.Int64
}

var _ cluster.Publisher = (*System)(nil)

// Starts counts the clusters that were started.
func (s *System) Starts() int { return int(s.starts.Load()) }

// Reuses counts the clusters that took over the nodes of an earlier one.
func (s *System) Reuses() int { return int(s.reuses.Load()) }

// Name implements cluster.System.
func (*System) Name() string { return "memory" }

// Verbs implements cluster.System.
func (*System) Verbs() []cluster.Verb {
	onPrimary := []string{primary}
	return []cluster.Verb{
		{Name: "put", Roles: onPrimary, Operands: cluster.KeyValue, Help: "writes a key"},
		{Name: "cas", Roles: onPrimary, Operands: cluster.KeyValue, Help: "writes a key if it has the expected value"},
		{Name: "delete", Roles: onPrimary, Operands: cluster.Key, Help: "deletes a key"},
		{Name: "batch", Roles: onPrimary, Operands: cluster.Items, Help: "writes several keys atomically"},
		{Name: "get", Operands: cluster.Key, Help: "reads a key"},
		{Name: "scan", Operands: cluster.Prefix, Help: "reads the keys that have a prefix"},
		{Name: "flush", Roles: onPrimary, Periodic: true, Help: "moves the latest writes to a table"},
		{Name: "catch-up", Roles: []string{replica}, Periodic: true, Help: "brings a replica up to date"},
	}
}

// settings are what a scenario has under "cluster:".
type settings struct {
	Replicas int      `yaml:"replicas"`
	Bugs     []string `yaml:"bugs"`
	Reuse    bool     `yaml:"reuse"`
}

// Configure implements cluster.System.
func (s *System) Configure(decode func(settings any) error) (cluster.Plan, error) {
	set := settings{Replicas: 1, Reuse: true}
	if err := decode(&set); err != nil {
		return nil, err
	}
	if set.Replicas < 0 || set.Replicas > maxReplicas {
		err := fmt.Errorf("replicas is %d; the limit is 0 to %d", set.Replicas, maxReplicas)
		return nil, &cluster.InputError{Setting: []string{"replicas"}, Err: err}
	}
	planted, err := parseBugs(set.Bugs)
	if err != nil {
		return nil, &cluster.InputError{Setting: []string{"bugs"}, Err: err}
	}
	return &plan{system: s, settings: set, planted: planted}, nil
}

// Diagnose implements cluster.System. The system needs nothing from the machine.
func (*System) Diagnose(context.Context) []cluster.Diagnosis { return nil }

// Releases implements cluster.Publisher.
func (s *System) Releases(context.Context, cluster.Progress) ([]string, error) {
	return slices.Sorted(maps.Keys(s.releases())), nil
}

func (s *System) releases() map[string][]Bug {
	if s.Bugs == nil {
		return Releases()
	}
	return s.Bugs
}

func (s *System) bugsOf(release string) ([]Bug, error) {
	all := s.releases()
	found, err := spell.Find("release", release, slices.Sorted(maps.Keys(all)), func(name string) string { return name })
	return all[found], err
}

// coinFlip returns the next of the system's random choices.
func (s *System) coinFlip() bool {
	return rand.New(rand.NewPCG(s.Seed, uint64(s.rolls.Add(1)))).IntN(2) == 0
}
