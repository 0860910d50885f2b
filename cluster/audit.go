package cluster

import (
	"context"
	"time"
)

// AuditGuide is a Cluster that tells the audit how its nodes differ. Without a guide, the audit
// reads each key with any of get and scan that a node takes, and allows no lag.
type AuditGuide interface {
	// Access says how a node can read a key whose last write was acknowledged at a time.
	Access(node, key string, written int64) KeyAccess
	// AuditKey turns a plain name into a key that the node can write with a verb, or returns "" if there is none.
	AuditKey(node, verb, name string) string
}

// KeyAccess says how one node can read one key. With neither Get nor Scan, the node never serves it.
type KeyAccess struct {
	Get, Scan bool
	// Whole, if not empty, is the prefix of the one scan that covers the key, in a system
	// where a longer prefix would cost as much.
	Whole string
	// Lag is how long after the write, and after the last fault, the node may take to show the key by itself.
	Lag time.Duration
}

// CounterKeeper is a Cluster whose counters the audit's operations would change.
type CounterKeeper interface {
	// RecordCounters is called once, after the last step and before the audit.
	RecordCounters(ctx context.Context)
}
