// Package node is the program that a RocksDB node runs: it holds one database
// open and does what the harness asks of it over a socket.
package node

import (
	"path/filepath"
	"slices"
	"strconv"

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
	// Close is Forget, but leaves the copies of the database in place.
	Close
	CreateFamily
	DropFamily
	Prepare
	Commit
	Rollback

	Write
	Ingest
	// Swap is a compare-and-set, in a transaction of its own.
	Swap
	Get
	MultiGet
	Scan
	// Walk moves one iterator.
	Walk
	Snapshot
	DropSnapshot
	MakeCopy
	Begin
	// Stage writes in a transaction.
	Stage
	SavePoint
	RollbackToSavePoint
	CommitBegun
	RollbackBegun

	// These take all families if the request names none.
	SetOptions
	CatchUp
	Flush
	FlushWAL
	Compact
	Stats
	Tables
	// Statistics asks for the figures of a benchmark.
	Statistics
)

// Config says how to open the database.
type Config struct {
	capi.Opening
	// Create makes a new database with Opening.Families, less those that come
	// Later. Otherwise the families are those on disk, and Opening.Families
	// only supplies their options.
	Create bool
	Later  []string
	// Scratch is a folder, made when needed, for checkpoints, backups and files to ingest.
	Scratch string
}

// ScratchName returns a path that belongs to one operation.
func (c Config) ScratchName(id int64) string {
	return filepath.Join(c.Scratch, strconv.FormatInt(id, 10))
}

// With returns the config with further options, for some families or with none for the whole database.
func (c Config) With(options capi.Options, families []string) Config {
	if len(families) == 0 {
		c.Options = slices.Concat(c.Options, options)
	}
	c.Families = slices.Clone(c.Families)
	for i, f := range c.Families {
		if len(families) == 0 || slices.Contains(families, f.Name) {
			c.Families[i].Options = slices.Concat(f.Options, options)
		}
	}
	return c
}

// Moment is when a state was fixed, as by a snapshot or a read-only open.
type Moment struct {
	// ID is the operation that fixed it. It has the writes acknowledged before At.
	ID, At int64
	// Flushed says that it has the writes that skipped the WAL too.
	Flushed bool
	// Copied is when a checkpoint or a backup of this state was finished, or 0 if the state is no copy.
	Copied int64
}

// Request is an order for a node.
type Request struct {
	Action Action
	// At is the operation's call time. The node never reads its own clock for the
	// history: it only returns these times in a View.
	At int64
	// ID is the operation's, and names the snapshot or transaction that it makes. Ends is one that it ends.
	ID, Ends int64

	Config     *Config
	Entries    []capi.Entry
	Durability capi.Durability
	// Merge writes operands. Appends says that they add to a value, and do not replace it.
	Merge, Appends bool
	// From is what a Swap requires.
	From capi.Entry
	// Families, when empty, are all that are open. A scan takes those that
	// can hold its prefix.
	Families []string
	// Name is what the scenario calls a transaction, a snapshot or a copy.
	Name string
	// Reading also names the transaction of any other step in one.
	Reading      capi.Reading
	Range        capi.Range
	Moves        []capi.Move
	WithSnapshot bool
	Bottommost   capi.Bottommost
	Options      capi.Options
	WholeDB      bool
	// Copy is one to make or, for an open, one to restore first.
	Copy  Copy
	Flush bool
	// Moment is that of the copy that a reader opens.
	Moment Moment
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
	// Writing is the earliest call of a write in flight, or 0. Only a node that issues load says.
	Writing int64
}

// Reply is a node's answer.
type Reply struct {
	View
	Error string
	// NotSent says that the error came before anything was changed.
	NotSent bool
	// Conflict says that the call lost to a transaction or a write, and Ended that
	// its snapshot or transaction is no more.
	Conflict, Ended bool
	// Moment is that of the state that a reader has open.
	Moment Moment
	// Overlapped says that the primary's files changed during a catch-up or open, or
	// between a reader's open and the end of a copy that it made.
	Overlapped bool
	// Inside is the time that the library took, in nanoseconds.
	Inside int64

	Entries []capi.Entry
	Lookups []capi.Lookup
	// Prefix is the one to which the prefix extractor kept a scan.
	Prefix string
	// Names are the families that a read covered, or the files that Tables found.
	Names    []string
	Counters []history.Counter
}
