// Package space says what "stalemate explore" draws for RocksDB.
//
// Each verb puts its moves in Groups. A theme takes some groups, and adds its own faults, words and options.
package space

import (
	"context"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
)

// Moves are the verbs' moves, by group.
type Moves map[Group][]cluster.Move

// Group is moves that suit the same themes. A move may use the words that all of those themes have.
type Group int

// The groups for themes with a secondary or a follower, which is {reader}. They have {key}.
const (
	// Replicated is for all of these themes.
	Replicated Group = iota
	// Secondary is for the themes with a secondary. They also have {family}.
	Secondary
	// PowerCuts is for the theme that cuts the power under a secondary.
	PowerCuts
)

// The groups for themes with no secondary. They have a few {key}s, any {place} at or between
// keys, a {range} of keys, {all} the keys, {bool}, and a field of each of the API's structs, such as {read-option}.
const (
	// Alone is for all of these themes.
	Alone Group = iota + PowerCuts + 1
	// Bulk fills files and levels. Bypass has the writes that transactions do not see.
	Bulk
	Bypass
	// Reads also has {turn}, which is some relative moves of an iterator.
	Reads
	Snapshots
	// Iterators keeps the iterator i from step to step, which is {refreshable} if the library can do that. Tailing keeps t.
	Iterators
	Tailing
	// Timed has what needs user timestamps, and Imports moves family a.
	Timed
	Imports
	// OptionChanges also has a {change} of one option, a {db-change} of one of the database's, and a prefix {extractor}.
	OptionChanges
	// Merges also has {list}, which is a key that is appended to.
	Merges
	// WAL writes in ways that only the WAL tells apart, and Replays gives it records of many sizes.
	WAL
	Replays
	// Copies makes checkpoints and backups, which Reader opens on reader-0, and Restores on the primary.
	Copies
	Reader
	Restores
	// Troubles come between power cuts and failed calls, and during held ones. Family a exists there.
	Troubles
	// A theme arms a fault at one of the calls that such a step makes, and then takes the move. If the
	// move has several steps, the last makes the calls.
	WritesWAL
	WritesTables
	ReadsTables
	Opens
	// Pessimistic and Optimistic begin the transactions t and u. Each InTransaction move is taken
	// in both: it gets txn=, and the transaction's name is added to its facts.
	Pessimistic
	Optimistic
	InTransaction
)

// The facts that moves and words depend on. Each capi.Feature that the library has is a fact too.
const (
	HaveTable    = "a table was written"
	HaveA        = "family a exists"
	HaveLate     = "family late exists"
	HaveSnapshot = "a snapshot is held"
	HaveIterator = "an iterator is kept"
	HaveTailing  = "a tailing iterator is kept"
	HaveCopy     = "a checkpoint or backup was made"
	InDoubt      = "a transaction is prepared"
	// A primary that opens without its WAL starts another history, with the same
	// sequence numbers, and nothing is promised to a reader of both.
	Troubled = "the primary is down, or a file is hidden"
	// A single delete is defined only for a key that was put once.
	SingleKey = "k050s"
	SinglePut = SingleKey + " was put"
	// These are followed by the name of a transaction.
	IsOpen       = "there is a transaction "
	HasSavePoint = "there is a save point in "

	// These are options that a case may have.
	HasPrefixes       = optionPath + "prefix_extractor"
	ManualWAL         = optionPath + "manual_wal_flush=true"
	ForgetsTimestamps = optionPath + "persist_user_defined_timestamps=false"
	AtomicFlush       = optionPath + "atomic_flush=true"
	Appends           = optionPath + "merge_operator=StringAppendOperator"
	RecycleLogs       = optionPath + "recycle_log_file_num=2"
	TinyBuffers       = optionPath + "write_buffer_size=65536"
	PutOperator       = optionPath + "merge_operator=PutOperator"
)

const (
	atomicCheck      = "checks.atomic=true"
	lostUpdatesCheck = "checks.lost-updates=true"
)

// maker has what the themes are made of.
type maker struct {
	moves Moves
	// options and features are those that the library has.
	options  []libraryOption
	features []string
}

// New returns the space with the verbs' moves, for a library. intercepts says that the runtime can intercept file calls.
func New(ctx context.Context, moves Moves, plan *options.Plan, l library.Library, intercepts bool) cluster.Space {
	m := maker{moves: moves}
	err := m.fit(ctx, plan, l)
	if err != nil {
		err = fmt.Errorf("the library's options and features could not be listed, so few were drawn: %w", err)
	}
	space := cluster.Space{
		Incomplete: err,
		Themes: []cluster.Theme{
			m.secondaryTheme(90, "secondary-0"),
			damaged(m.secondaryTheme(90, "secondary-0")),
			m.secondaryTheme(10, "secondary-0", "secondary-1"),
			damaged(m.secondaryTheme(10, "secondary-0", "secondary-1")),
			m.followerTheme(),
			m.tableTheme(), m.levelTheme(), m.mergeTheme(), m.logTheme(), m.readerTheme(), m.restoreTheme(),
			m.transactionTheme(Pessimistic), m.transactionTheme(Optimistic), m.loadTheme(), m.tailingTheme(), m.listTheme(),
		},
		// With these an open starts fewer threads, and a WAL does not reserve 70 MB.
		SearchSettings: []string{
			"cluster.options.max_file_opening_threads=1", "cluster.options.stats_dump_period_sec=0",
			"cluster.options.stats_persist_period_sec=0", "cluster.options.allow_fallocate=false",
		},
		Rewrites: []cluster.Rewrite{
			{From: "compact", To: "flush"}, {From: "power-cut"}, {From: "kill"}, {From: "restart", To: "reopen"},
			{From: "reopen secondary", To: "catch-up"}, {From: "reopen primary", To: "flush", Beside: true},
			{From: "hide", To: "remove"}, {From: "truncate", To: "remove"}, {From: "corrupt", To: "remove"},
			{From: "ingest", To: "batch"}, {From: "cas", To: "put"}, {From: "backup", To: "checkpoint"},
		},
		Counts:  map[string]string{role.Secondary: "secondaries", role.Follower: "followers", role.Reader: "readers"},
		Unasked: []string{"flush primary"}, Hastening: []string{"options.write_buffer_size"},
	}
	if slices.Contains(m.features, string(capi.Timestamps)) {
		space.Themes = append(space.Themes, m.timestampTheme())
	}
	if slices.Contains(m.features, string(capi.Imports)) {
		space.Themes = append(space.Themes, m.importTheme())
	}
	// These are rare, since a node whose calls are intercepted is slower.
	if intercepts {
		space.Themes = append(space.Themes, m.powerCutTheme(), m.failedCallTheme(), m.readErrorTheme())
	}
	// These would mostly wait for the library to try again.
	if intercepts && capi.CanShortenWaits {
		space.Themes = append(space.Themes, m.errorTheme(), m.holdTheme())
	}
	space.Themes = append(space.Themes, m.crossingTheme())
	for i, theme := range space.Themes {
		space.Themes[i].Facts = slices.Concat(theme.Facts, m.features)
	}
	return space
}
