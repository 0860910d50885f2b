// Package space says what "stalemate explore" draws for RocksDB.
//
// Each verb puts its moves in Groups. A theme takes some groups, and adds its own faults, words and options.
package space

import (
	"github.com/stalemate-dev/stalemate/cluster"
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
// keys, a {range} of keys, {all} the keys, and {bool}.
const (
	// Alone is for all of these themes.
	Alone Group = iota + PowerCuts + 1
	// Bulk fills files and levels. Bypass has the writes that transactions do not see.
	Bulk
	Bypass
	// Reads also has {turn}, which is some relative moves of an iterator.
	Reads
	Snapshots
	// OptionChanges also has a {change} of one option, and a prefix {extractor}.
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
	// Recovery comes between power cuts and failed calls.
	Recovery
	// Pessimistic and Optimistic begin the transactions t and u. Each InTransaction move is taken
	// in both: it gets txn=, and the transaction's name is added to its facts.
	Pessimistic
	Optimistic
	InTransaction
)

// The facts that moves and words depend on. A capi.Feature that Fit names is a fact too.
const (
	HaveTable    = "a table was written"
	HaveA        = "family a exists"
	HaveLate     = "family late exists"
	HaveSnapshot = "a snapshot is held"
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
	HasPrefixes = optionPath + "prefix_extractor"
	ManualWAL   = optionPath + "manual_wal_flush=true"
	RecycleLogs = optionPath + "recycle_log_file_num=2"
	TinyBuffers = optionPath + "write_buffer_size=65536"
	PutOperator = optionPath + "merge_operator=PutOperator"
)

const (
	atomicCheck      = "checks.atomic=true"
	lostUpdatesCheck = "checks.lost-updates=true"
)

// New returns the space with the verbs' moves. intercepts says that the runtime can intercept file calls.
func New(m Moves, intercepts bool) cluster.Space {
	space := cluster.Space{
		Themes: []cluster.Theme{
			m.secondaryTheme(22, "secondary-0"),
			damaged(m.secondaryTheme(22, "secondary-0")),
			m.secondaryTheme(2, "secondary-0", "secondary-1"),
			damaged(m.secondaryTheme(2, "secondary-0", "secondary-1")),
			m.followerTheme(),
			m.tableTheme(), m.levelTheme(), m.mergeTheme(), m.logTheme(), m.readerTheme(), m.restoreTheme(),
			m.transactionTheme(Pessimistic), m.transactionTheme(Optimistic), m.listTheme(),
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
		Unasked: []string{"flush primary"},
	}
	// These are rare, since a node whose calls are intercepted is slower.
	if intercepts {
		space.Themes = append(space.Themes, m.powerCutTheme(), m.failedCallTheme(), m.recoveryTheme(), m.readErrorTheme())
	}
	return space
}
