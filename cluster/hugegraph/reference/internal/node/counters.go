package node

import (
	"maps"
	"sync"
)

// Counter names a figure that a node keeps about itself.
type Counter string

// The counters. docs/reference/schema-lease.md says what each means.
const (
	Frames   Counter = "frames"
	Echoes   Counter = "echoes"
	Alives   Counter = "alives"
	KVReads  Counter = "kv-reads"
	KVWrites Counter = "kv-writes"

	Lag Counter = "lag-revisions"

	FullLoads     Counter = "full-loads"
	Resends       Counter = "resends"
	Handshakes    Counter = "handshakes"
	Refusals      Counter = "refusals"
	FencedMS      Counter = "fenced-ms"
	FencedAfterUS Counter = "fenced-after-us"
	NoStreamMS    Counter = "no-stream-ms"
)

// CountersPath is where a node's REST port gives its counters. DELETE zeroes them.
const CountersPath = "/counters"

// Counters is safe for concurrent use.
type Counters struct {
	mu     sync.Mutex
	values map[Counter]int64
}

// NewCounters reports those that every node has, and the named ones, even while they are 0.
func NewCounters(own ...Counter) *Counters {
	c := &Counters{values: map[Counter]int64{}}
	for _, name := range append(own, Frames, Echoes, Alives, KVReads, KVWrites) {
		c.values[name] = 0
	}
	return c
}

// Add adds n.
func (c *Counters) Add(name Counter, n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values[name] += n
}

// Raise keeps the highest value that it is given.
func (c *Counters) Raise(name Counter, n int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.values[name] = max(c.values[name], n)
}

// Values returns a copy.
func (c *Counters) Values() map[Counter]int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return maps.Clone(c.values)
}

// Reset zeroes them all.
func (c *Counters) Reset() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for name := range c.values {
		c.values[name] = 0
	}
}
