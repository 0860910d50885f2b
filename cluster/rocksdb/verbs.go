package rocksdb

import (
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/node"
)

type verb struct {
	action node.Action
	cluster.Verb
}

func flag(name, help string) cluster.Param {
	return cluster.Param{Name: name, Help: help, Type: cluster.Bool}
}

var (
	onPrimary = []string{primary}
	canCopy   = []string{primary, reader}

	txnParam     = cluster.Param{Name: "txn", Help: "the transaction"}
	randomParam  = flag("random", "pad values with any bytes, which do not compress")
	optimistic   = flag("optimistic", "open the primary as an OptimisticTransactionDB")
	familyParam  = cluster.Param{Name: "family", Help: "only this column family"}
	optionsParam = cluster.Param{Name: "options", Help: `as "a=1;b=2"; they stay changed`}
	flushParam   = flag("flush", "flush the memtables first")

	walParams   = []cluster.Param{flag("wal", "false skips the WAL"), flag("sync", "sync the WAL")}
	writeParams = plus(walParams, flag("merge", "write merge operands, for PutOperator"), txnParam)
	phaseParams = []cluster.Param{txnParam, {Name: "name", Help: "the same as txn"}}
	readParams  = []cluster.Param{
		{Name: "at", Help: "read from this snapshot"}, txnParam, flag("cache-only", "refuse rather than read a file"),
	}
	asyncParam     = flag("async-io", "ReadOptions.async_io")
	iteratorParams = plus(readParams, asyncParam,
		cluster.Param{Name: "readahead", Help: "ReadOptions.readahead_size", Type: cluster.Size, Max: 1 << 30})
)

func plus(params []cluster.Param, more ...cluster.Param) []cluster.Param {
	return slices.Concat(params, more)
}

var verbs = []verb{
	{node.Write, cluster.Verb{Name: "put", Roles: onPrimary, Operands: cluster.KeyValue, Params: plus(writeParams, randomParam),
		Help: "writes a fresh value to a key"}},
	{node.Write, cluster.Verb{Name: "delete", Roles: onPrimary, Operands: cluster.Key,
		Params: plus(writeParams, flag("single", "SingleDelete, for a key that was put once")),
		Help:   "deletes a key"}},
	{node.Write, cluster.Verb{Name: "batch", Roles: onPrimary, Operands: cluster.Items, Params: plus(writeParams, randomParam),
		Help: "writes several keys atomically; -KEY deletes"}},
	{node.Write, cluster.Verb{Name: "append", Roles: onPrimary, Operands: cluster.KeyValue, Params: plus(walParams, randomParam),
		Help: "merges a fresh value into a key, for StringAppendOperator"}},
	{node.Write, cluster.Verb{Name: "delete-range", Roles: onPrimary, Args: []string{"FROM", "TO"}, Params: walParams,
		Help: "deletes the keys from FROM up to, but without, TO"}},
	{node.Ingest, cluster.Verb{Name: "ingest", Roles: onPrimary, Operands: cluster.Items, Params: []cluster.Param{randomParam},
		Help: "writes keys of one family to an SST, and ingests it; -KEY deletes"}},
	{node.Swap, cluster.Verb{Name: "cas", Roles: onPrimary, Operands: cluster.KeyValue, Params: plus(walParams, optimistic),
		Help: "reads a key for update in a transaction, and writes it if it is unchanged"}},

	{node.Get, cluster.Verb{Name: "get", Operands: cluster.Key, Params: plus(readParams, flag("for-update", "GetForUpdate, with txn=")),
		Help: "reads a key"}},
	{node.MultiGet, cluster.Verb{Name: "multi-get", ReadOnly: true, Operands: cluster.Keys,
		Params: plus(readParams, asyncParam, flag("batched", "the batched MultiGet, for keys of one family")),
		Help:   "reads several keys in one call"}},
	{node.Scan, cluster.Verb{Name: "scan", Operands: cluster.Prefix,
		Params: plus(iteratorParams,
			cluster.Param{Name: "from", Help: "the key to seek"},
			cluster.Param{Name: "to", Help: "the iterator's upper bound, or in reverse its lower"},
			cluster.Param{Name: "limit", Help: "the most keys to read", Type: cluster.Count, Min: 1, Max: 1 << 30},
			flag("reverse", "go from higher keys to lower"), flag("same-prefix", "ReadOptions.prefix_same_as_start")),
		Help: "reads the keys that have a prefix, or all keys"}},
	{node.Walk, cluster.Verb{Name: "iterate", ReadOnly: true, Args: []string{"MOVE..."},
		Params: plus(iteratorParams, familyParam,
			cluster.Param{Name: "lower", Help: "the iterator's lower bound"}, cluster.Param{Name: "upper", Help: "its upper bound"}),
		Help: "moves one iterator: first, last, next, prev, seek:KEY or seek-for-prev:KEY"}},
	{node.Snapshot, cluster.Verb{Name: "snapshot", Roles: onPrimary, Args: []string{"NAME"},
		Help: "takes a snapshot, for at=NAME"}},
	{node.DropSnapshot, cluster.Verb{Name: "drop-snapshot", Roles: onPrimary, Args: []string{"NAME"},
		Help: "releases a snapshot"}},

	{node.CatchUp, cluster.Verb{Name: "catch-up", Roles: []string{secondary}, Periodic: true,
		Help: "calls TryCatchUpWithPrimary"}},
	{node.Open, cluster.Verb{Name: "reopen", Opens: true, Periodic: true,
		Params: []cluster.Param{optionsParam, familyParam, {Name: "from", Help: "open this checkpoint or backup"}},
		Help:   "closes and opens the database, in the same process"}},
	{node.SetOptions, cluster.Verb{Name: "set-options", Roles: onPrimary,
		Params: []cluster.Param{optionsParam, familyParam, flag("db", "SetDBOptions")},
		Help:   "calls SetOptions, on all family.List by default"}},
	{node.Flush, cluster.Verb{Name: "flush", Roles: onPrimary, Args: []string{"[FAMILY...]"}, Periodic: true,
		Help: "flushes memtables to SSTs, in all family.List by default"}},
	{node.FlushWAL, cluster.Verb{Name: "flush-wal", Roles: onPrimary, Periodic: true,
		Help: "writes out the WAL, for manual_wal_flush"}},
	{node.Compact, cluster.Verb{Name: "compact", Roles: onPrimary, Args: []string{"[FAMILY...]"}, Periodic: true,
		Params: []cluster.Param{
			{Name: "from", Help: "the first key"}, {Name: "to", Help: "the last key"},
			flag("force", "true rewrites all of the bottommost level, and false leaves it alone"),
		},
		Help: "compacts families, all by default"}},
	{node.CreateFamily, cluster.Verb{Name: "create-family", Roles: onPrimary, Args: []string{"FAMILY"},
		Help: "adds a column family"}},
	{node.DropFamily, cluster.Verb{Name: "drop-family", Roles: onPrimary, Args: []string{"FAMILY"},
		Help: "removes a column family and its keys"}},
	{node.MakeCopy, cluster.Verb{Name: "checkpoint", Roles: canCopy, Args: []string{"NAME"}, Params: []cluster.Param{flushParam},
		Help: "makes a checkpoint, for reopen from=NAME"}},
	{node.MakeCopy, cluster.Verb{Name: "backup", Roles: canCopy, Args: []string{"NAME"}, Params: []cluster.Param{flushParam},
		Help: "makes a backup, for reopen from=NAME"}},

	{node.Begin, cluster.Verb{Name: "begin", Roles: onPrimary,
		Params: plus(slices.Concat(phaseParams, walParams), optimistic, flag("snapshot", "read, and look for conflicts, as of now")),
		Help:   "starts a transaction, for txn="}},
	{node.SavePoint, cluster.Verb{Name: "save-point", Roles: onPrimary, Params: phaseParams,
		Help: "sets a save point in a transaction"}},
	{node.Prepare, cluster.Verb{Name: "prepare", Roles: onPrimary, Operands: cluster.Items, Params: phaseParams,
		Help: "runs the first phase of a transaction that writes the keys"}},
	{node.Commit, cluster.Verb{Name: "commit", Roles: onPrimary, Params: phaseParams,
		Help: "commits a transaction that was begun or prepared"}},
	{node.Rollback, cluster.Verb{Name: "rollback", Roles: onPrimary,
		Params: plus(phaseParams, flag("to-save-point", "undo only what followed the last save point")),
		Help:   "abandons a transaction"}},
	{node.Stats, cluster.Verb{Name: "stats", Periodic: true,
		Help: "records the node's memtables and resident memory"}},
}

func (system) Verbs() []cluster.Verb {
	list := make([]cluster.Verb, len(verbs))
	for i, v := range verbs {
		list[i] = v.Verb
	}
	return list
}
