package attach

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/attach/internal/journal"
)

// source is a file as it was read. A journal has that, since the file may change.
type source struct{ Name, Dir, Text string }

// strike is one fault on one node.
type strike struct{ Fault, Node string }

// origin is all that another process needs in order to act for a run.
type origin struct {
	Source source
	Prefix string
	Memo   *cluster.Memo
}

// entry is a line of a run's journal. It has one of its first five fields.
type entry struct {
	Origin *origin `json:",omitempty"`
	// Written is a key that a write is about to be sent for.
	Written *string `json:",omitempty"`
	// Left replaces all keys so far, once the others have been removed.
	Left *[]string `json:",omitempty"`
	// Struck is a fault that is about to be injected, and Undone one that is no longer in force.
	Struck *strike `json:",omitempty"`
	Undone *strike `json:",omitempty"`
	// Pod is the name that the struck node's pod has now.
	Pod string `json:",omitempty"`
}

// changes is what a run has done to the cluster, and not yet undone. Each change reaches the
// run's journal before it reaches the cluster.
type changes struct {
	mu     sync.Mutex
	origin origin
	keys   map[string]bool
	// killedInFlight says that the run died while it was writing, so that any of its keys may have a write on its way.
	killedInFlight bool
	inForce        []strike
	podNames       map[string]string

	// journal is nil until the first change. stopGuard is nil for a journal that was adopted.
	journal   *journal.Journal[entry]
	guardArgs []string
	stopGuard func()
}

// newChanges replays the journal of a run that has ended. A new run has no entries.
func newChanges(entries ...entry) *changes {
	c := &changes{keys: map[string]bool{}, podNames: map[string]string{}}
	for _, e := range entries {
		c.apply(e)
		c.killedInFlight = e.Written != nil || c.killedInFlight && e.Left == nil
	}
	return c
}

func (c *changes) apply(e entry) {
	switch {
	case e.Origin != nil:
		c.origin = *e.Origin
	case e.Written != nil:
		c.keys[*e.Written] = true
	case e.Left != nil:
		clear(c.keys)
		for _, key := range *e.Left {
			c.keys[key] = true
		}
	case e.Struck != nil:
		c.inForce, c.podNames[e.Struck.Node] = append(c.inForce, *e.Struck), e.Pod
	case e.Undone != nil:
		c.inForce = slices.DeleteFunc(c.inForce, func(old strike) bool { return old == *e.Undone })
	}
}

// note records a change. The first one makes the journal, and starts its guard.
func (c *changes) note(e entry) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if e.Written != nil && c.keys[*e.Written] || c.journal == nil && e.Written == nil && e.Struck == nil {
		return nil
	}
	err := c.begin()
	if err == nil {
		err = c.journal.Append(e)
	}
	if err == nil && e.Struck != nil {
		err = c.journal.Sync()
	}
	if err != nil {
		return fmt.Errorf("cannot keep the list of what to undo: %w", err)
	}
	c.apply(e)
	return nil
}

func (c *changes) begin() error {
	if c.journal != nil {
		return nil
	}
	j, err := journal.Create[entry](c.origin.Prefix)
	if err != nil {
		return err
	}
	if err = j.Append(entry{Origin: &c.origin}); err == nil {
		c.stopGuard, err = startGuard(j.Path, c.guardArgs)
	}
	if err != nil {
		return errors.Join(err, j.Close(false))
	}
	c.journal = j
	return nil
}

func (c *changes) written() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.keys))
}

func (c *changes) faults() []strike {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.inForce)
}

// close keeps the journal only if something is still to be undone.
func (c *changes) close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopGuard != nil {
		c.stopGuard()
	}
	if c.journal == nil {
		return nil
	}
	return c.journal.Close(len(c.keys)+len(c.inForce) > 0)
}
