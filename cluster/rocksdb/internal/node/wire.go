// Package node is the program that a RocksDB node runs: it holds one database
// open and does what the harness asks of it over a socket.
package node

import (
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/history"
)

// Method is the one remote call, from a Request to a Reply.
const Method = "Node.Do"

// Action is what a request asks for.
type Action int

// The actions. Those up to Rollback run alone.
const (
	Open Action = iota
	// Forget closes the database, and leaves the node as if it had just started.
	Forget
	CreateFamily
	DropFamily
	Prepare
	Commit
	Rollback

	Write
	Get
	Scan
	CatchUp
	Flush
	FlushWAL
	Compact
	Stats
	Tables
)

// Config says how to open the database.
type Config struct {
	capi.Opening
	// Create makes a new database with Opening.Families, less those that come
	// Later. Otherwise the families are those on disk, and Opening.Families
	// only supplies their options.
	Create bool
	Later  []string
}

// Request is an order for a node.
type Request struct {
	Action Action
	// At is the operation's call time. The node never reads its own clock for the
	// history: it only returns these times in a View.
	At int64

	Config     *Config
	Entries    []capi.Entry
	Durability capi.Durability
	Merge      bool
	// Families, when empty, are all that are open. A scan takes those that
	// can hold its Prefix.
	Families []string
	Prefix   string
	// Name is a transaction's.
	Name string
}

// View is how far a node had got when it began an operation.
type View struct {
	// Opened is the At of the last open.
	Opened int64
	// CaughtUp is the At of the latest catch-up or open, since then, during
	// which the primary's files stood still; or 0.
	CaughtUp int64
	// Closed says that the last open failed.
	Closed bool
}

// Reply is a node's answer.
type Reply struct {
	View
	Error string
	// NotSent says that the error came before anything was changed.
	NotSent bool
	// Overlapped says that the primary's files changed during a catch-up or open.
	Overlapped bool
	// Inside is the time that the library took, in nanoseconds.
	Inside int64

	Entries []capi.Entry
	// Names are the families that a read covered, or the files that Tables found.
	Names    []string
	Counters []history.Counter
}
