package rocksdb

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
)

// This file has the themes with no secondary. Their keys fill several blocks, files and levels.

const (
	keyCount = 200

	haveSnapshot = "a snapshot is held"
	haveCopy     = "a checkpoint or backup was made"
	// A single delete is defined only for a key that was put once.
	singleKey = "k050s"
	singlePut = singleKey + " was put"

	lostUpdatesCheck = "checks.lost-updates=true"
)

// aloneTheme has the words, and the plain writes, that the themes of this file share.
func aloneTheme(weight int, often shares, moves ...[]cluster.Move) cluster.Theme {
	var keys, places, ranges []cluster.Word
	for n := range keyCount {
		key := fmt.Sprintf("k%03d", n)
		keys, places = append(keys, words(key)...), append(places, words(key, key+"x")...)
	}
	for _, length := range []int{10, 25, 100} {
		for from := 0; from+length <= keyCount; from += max(length/2, 15) {
			ranges = append(ranges, words(fmt.Sprintf("k{%03d..%03d}", from, from+length-1))...)
		}
	}
	return cluster.Theme{
		Weight: weight, Length: 20, Races: 0.05,
		Settings: append(usualChecks(), "cluster.secondaries=0"),
		Tunings:  tunings(often, true),
		Pools: []cluster.Pool{
			// A case returns to its few keys again and again. A place is any key, or the gap after it.
			{Name: "key", Least: 2, Most: 6, Words: keys},
			{Name: "place", Words: places},
			{Name: "range", Words: ranges},
			{Name: "all", Words: words(fmt.Sprintf("k{000..%03d}", keyCount-1))},
			{Name: "bool", Words: words("false", "true")},
		},
		Moves: slices.Concat(append(moves, []cluster.Move{
			{Step: "put primary {key}", Weight: 16},
			{Step: "delete primary {key}", Weight: 6, Share: 0.5},
			{Step: "batch primary {key} -{other-key}", Weight: 4, Share: 0.3},
			{Step: "put primary {key} merge=true", Weight: 16, Needs: putOperator},
			{Step: "get primary {key}", Weight: 5, Share: 0.6},
			{Step: "flush primary", Weight: 10, Share: 0.8, Gives: haveTable},
			{Step: "compact primary", Weight: 3, Share: 0.4, Gives: haveTable},
		})...),
	}
}

var (
	bulkMoves = []cluster.Move{
		{Step: "batch primary {range}", Weight: 8, Share: 0.7},
		{Step: "batch primary {range} value-size=10..300", Weight: 8, Share: 0.5},
		{Step: "batch primary {range} value-size=2KB compressibility=0.5", Weight: 5, Needs: tinyBuffers},
		{Step: "batch primary {range} merge=true", Weight: 6, Needs: putOperator},
		{Step: "put primary {range}", Weight: 2, Share: 0.2},
		{Step: "batch primary -{range}", Weight: 4, Share: 0.3},
		{Step: "put primary {key}", Then: []string{"flush primary"}, Burst: 5, Weight: 4, Share: 0.4, Gives: haveTable},
		{Step: "compact primary from={place} to={later-place} force={bool}", Weight: 5, Share: 0.4},
		{Step: "reopen primary", Weight: 5, Share: 0.5, Takes: haveSnapshot, Alone: true},
	}
	// bypassMoves are the writes that transactions do not see.
	bypassMoves = []cluster.Move{
		{Step: "delete-range primary {place} {later-place}", Burst: 3, Weight: 8, Share: 0.5},
		{Step: "delete-range primary {key} {later-key}", Weight: 5, Share: 0.3},
		{Step: "ingest primary {range}", Weight: 5, Share: 0.25, Gives: haveTable},
		{Step: "ingest primary {key}", Weight: 6, Share: 0.25, Gives: haveTable},
		{Step: "ingest primary {key} -{other-key}", Weight: 4, Share: 0.15, Gives: haveTable},
		{Step: "put primary " + singleKey, Weight: 8, Share: 0.2, Unless: singlePut, Gives: singlePut, Alone: true},
		{Step: "delete primary " + singleKey + " single=true", Weight: 8, Needs: singlePut, Takes: singlePut},
	}
	readMoves = []cluster.Move{
		{Step: "get primary {place}", Burst: 4, Weight: 3, Share: 0.4},
		{Step: "get primary {range}", Weight: 2, Share: 0.2},
		{Step: "multi-get primary {range}", Weight: 4, Share: 0.3},
		{Step: "multi-get primary {range} batched=true", Weight: 5, Share: 0.5, Needs: string(capi.BatchedGet)},
		{Step: "multi-get primary {range}x {range} batched=true", Weight: 3, Share: 0.2, Needs: string(capi.BatchedGet)},
		{Step: "multi-get primary {key} {other-key} {key}x batched=true", Weight: 3, Share: 0.3, Needs: string(capi.BatchedGet)},
		{Step: "get primary {key} cache-only=true", Burst: 3, Weight: 5, Share: 0.4},
		{Step: "multi-get primary {range} cache-only=true", Weight: 3, Share: 0.2},
		{Step: "scan primary reverse=true", Weight: 2, Share: 0.3},
		{Step: "scan primary from={place} to={later-place}", Burst: 3, Weight: 4, Share: 0.5},
		{Step: "scan primary from={later-place} to={place} reverse=true", Burst: 3, Weight: 4, Share: 0.4},
		{Step: "scan primary from={place} limit=3 reverse={bool}", Burst: 6, Weight: 3, Share: 0.4},
		{Step: "scan primary from={place} limit=3 reverse={bool} same-prefix=true", Burst: 24, Weight: 8, Needs: hasPrefixes},
		{Step: "scan primary from={place} readahead=4KB", Weight: 2, Share: 0.1},
		{Step: "scan primary from={place} async-io=true", Weight: 2, Share: 0.1, Needs: string(capi.AsyncIO)},
		{Step: "iterate primary seek:{place} {turn} {other-turn} {turn}", Burst: 3, Weight: 4, Share: 0.4},
		{Step: "iterate primary seek-for-prev:{other-place} {turn} {other-turn} seek:{place} {turn} upper={later-place}", Burst: 3, Weight: 3, Share: 0.3},
		{Step: "iterate primary first {turn} last {other-turn} lower={place} upper={later-place}", Burst: 3, Weight: 3, Share: 0.3},
	}
	turns = cluster.Pool{Name: "turn", Words: words("next", "prev", "next next next next", "prev prev prev prev")}

	snapshotMoves = []cluster.Move{
		{Step: "snapshot primary s", Weight: 10, Share: 0.5, Unless: haveSnapshot, Gives: haveSnapshot},
		{Step: "drop-snapshot primary s", Weight: 1, Needs: haveSnapshot, Takes: haveSnapshot},
		{Step: "get primary {key} at=s", Weight: 4, Needs: haveSnapshot},
		{Step: "multi-get primary {key} {other-key} at=s", Weight: 2, Needs: haveSnapshot},
		{Step: "scan primary at=s reverse={bool}", Weight: 4, Needs: haveSnapshot},
	}
)

// withChanges lets options change in flight and at an open. Every release knows these,
// and takes them beside any other option.
func withChanges(t cluster.Theme) cluster.Theme {
	t.Pools = append(t.Pools,
		cluster.Pool{Name: "extractor", Least: 2, Most: 3, Words: words("fixed:1", "fixed:2", "fixed:3", "fixed:4", "capped:3")},
		cluster.Pool{Name: "change", Words: words(
			"compression=kZSTD", "compression=kNoCompression", "disable_auto_compactions=true", "disable_auto_compactions=false",
			"level0_file_num_compaction_trigger=1", "target_file_size_base=1024", "write_buffer_size=65536",
			"enable_blob_files=true", "enable_blob_files=false", "max_sequential_skip_in_iterations=1",
			"memtable_prefix_bloom_size_ratio=0.1", options.BlockTable+"={block_size=64}", options.BlockTable+"={block_restart_interval=1}")})
	t.Moves = append(t.Moves,
		cluster.Move{Step: "set-options primary options={change}", Weight: 4, Share: 0.25},
		cluster.Move{Step: "reopen primary options={change}", Weight: 3, Share: 0.2, Takes: haveSnapshot, Alone: true},
		cluster.Move{Step: "set-options primary options=prefix_extractor={extractor}", Weight: 8, Share: 0.5, Needs: hasPrefixes, ReadBack: true},
		cluster.Move{Step: "reopen primary options=prefix_extractor={extractor}", Weight: 6, Share: 0.5, Needs: hasPrefixes, Takes: haveSnapshot, Alone: true, ReadBack: true})
	t.ReadBack = []string{"get primary {key}"}
	return t
}

// tableTheme reads SSTs of many layouts.
func tableTheme() cluster.Theme {
	t := aloneTheme(18, shares{tables: 0.35, files: 0.12}, bulkMoves, bypassMoves, readMoves, readMoves)
	t.Pools, t.Opening, t.Facts = append(t.Pools, turns), []string{"batch primary {all}", "flush primary"}, []string{haveTable}
	return withChanges(t)
}

// levelTheme moves keys through memtables and levels.
func levelTheme() cluster.Theme {
	t := aloneTheme(16, shares{memtables: 0.18, compactions: 0.2, blobs: 0.06, tables: 0.06}, bulkMoves, bypassMoves, readMoves, snapshotMoves)
	t.Pools, t.Length = append(t.Pools, turns), 30
	return withChanges(t)
}

// mergeTheme appends to keys of their own, among the others, so that each operand can be accounted for.
func mergeTheme() cluster.Theme {
	t := aloneTheme(4, shares{memtables: 0.15, compactions: 0.15, blobs: 0.1}, bulkMoves, snapshotMoves, []cluster.Move{
		{Step: "append primary {list}", Burst: 3, Weight: 24},
		{Step: "append primary {list} value-size=100", Weight: 8, Share: 0.4},
		{Step: "put primary {list} value-size=100", Weight: 4, Share: 0.4},
		{Step: "delete primary {list}", Weight: 3, Share: 0.3},
		{Step: "delete-range primary {place} {later-place}", Weight: 4, Share: 0.3},
		{Step: "get primary {list} cache-only={bool}", Weight: 8},
		{Step: "multi-get primary {list} {other-list} batched=true", Weight: 6, Share: 0.5, Needs: string(capi.BatchedGet)},
		{Step: "scan primary reverse={bool}", Weight: 4, Share: 0.5},
	})
	t.Settings = append(t.Settings, appendsMerges, lostUpdatesCheck)
	t.Pools = append(t.Pools, cluster.Pool{Name: "list", Words: words("k020m", "k021m", "k150m")})
	return t
}

// walMoves write in ways that only the WAL tells apart.
var walMoves = []cluster.Move{
	{Step: "put primary a:{key}", Weight: 8, Share: 0.5},
	{Step: "batch primary {key} a:{key}", Weight: 6, Share: 0.4},
	{Step: "put primary {key} sync=true", Weight: 6, Share: 0.4},
	{Step: "put primary {key} wal=false", Weight: 5, Share: 0.15, Unless: recycleLogs},
	{Step: "flush primary default", Weight: 6, Share: 0.4},
	{Step: "flush-wal primary", Weight: 15, Needs: manualWAL},
	{Step: "reopen primary", Weight: 10, Alone: true},
}

// logTheme replays WALs, with records that are smaller and larger than a WAL's block.
func logTheme() cluster.Theme {
	t := aloneTheme(6, shares{logs: 0.25}, walMoves, []cluster.Move{
		{Step: "put primary {key} value-size=10..2KB random={bool}", Burst: 10, Weight: 8, Share: 0.5},
		{Step: "put primary {key} value-size=20KB..100KB random=true", Burst: 6, Weight: 12, Share: 0.5},
		{Step: "checkpoint primary c flush={bool}", Weight: 3, Share: 0.3},
		{Step: "reopen primary options=recycle_log_file_num=2", Weight: 5, Share: 0.2, Gives: recycleLogs, Alone: true},
		{Step: "reopen primary options=wal_compression=kZSTD", Weight: 3, Share: 0.1, Alone: true},
		{Step: "restart primary", Weight: 3, Share: 0.02, Alone: true},
		{Step: "truncate primary {minor} size=0", Weight: 2, Share: 0.02, Alone: true},
	})
	t.Pools = append(t.Pools, cluster.Pool{Name: "minor", Words: words("IDENTITY", "OPTIONS-*")})
	t.Closing = []string{"reopen primary"}
	return t
}

var copyMoves = []cluster.Move{
	{Step: "checkpoint primary c flush={bool}", Weight: 6, Share: 0.5, Gives: haveCopy, Alone: true},
	{Step: "backup primary c flush={bool}", Weight: 6, Share: 0.4, Gives: haveCopy, Alone: true},
}

// readerTheme has a read-only node, on the primary's folder or on a copy.
func readerTheme() cluster.Theme {
	t := aloneTheme(8, shares{logs: 0.08, blobs: 0.005}, walMoves, copyMoves, []cluster.Move{
		{Step: "delete-range primary {key} {later-key}", Weight: 4, Share: 0.2},
		{Step: "ingest primary {key}", Weight: 4, Share: 0.15},
		{Step: "reopen reader-0", Weight: 16, ReadBack: true, Alone: true},
		{Step: "reopen reader-0 from=c", Weight: 8, Needs: haveCopy, ReadBack: true, Alone: true},
		{Step: "checkpoint reader-0 c flush={bool}", Weight: 4, Share: 0.15, Gives: haveCopy, Alone: true},
		{Step: "backup reader-0 c flush={bool}", Weight: 4, Share: 0.15, Gives: haveCopy, Alone: true},
		{Step: "multi-get reader-0 {key} {other-key}", Weight: 4, Share: 0.3},
		{Step: "scan reader-0 reverse=true", Weight: 3, Share: 0.3},
	})
	t.Length, t.Settings = 14, append(t.Settings, "cluster.readers=1")
	t.ReadBack = []string{"get reader-0 {key}", "scan reader-0"}
	t.Closing = []string{"scan reader-0"} // the audit reads only the nodes that steps used
	return t
}

// restoreTheme takes the primary back to a copy.
func restoreTheme() cluster.Theme {
	t := aloneTheme(2, shares{logs: 0.15, blobs: 0.05}, walMoves, copyMoves, copyMoves, []cluster.Move{
		{Step: "reopen primary from=c", Weight: 10, Needs: haveCopy, Alone: true},
	})
	t.Length, t.Races = 14, 0
	return t
}

// transactionTheme interleaves two transactions of one sort, and plain writes, on very few keys.
func transactionTheme(sort string) cluster.Theme {
	// An optimistic commit does not see a plain write that races it, as the scenario optimistic-races-put shows.
	moves := []cluster.Move{{Step: "cas primary {key} " + sort, Weight: 5, Share: 0.3, Alone: sort == "optimistic=true"}}
	for i, name := range []string{"t", "u"} {
		open := "transaction " + name + " is open"
		moves = append(moves, cluster.Move{
			Step: "begin primary txn=" + name + " snapshot={bool} " + sort, Weight: 30, Share: []float64{0, 0.5}[i], Unless: open, Gives: open,
		})
		for _, m := range []cluster.Move{
			{Step: "put primary {key}", Weight: 14},
			{Step: "delete primary {key}", Weight: 4, Share: 0.5},
			{Step: "get primary {key} for-update=true", Weight: 12, Share: 0.8},
			{Step: "get primary {key}", Weight: 4, Share: 0.5},
			{Step: "multi-get primary {key} {other-key}", Weight: 3, Share: 0.15},
			{Step: "scan primary reverse={bool}", Weight: 3, Share: 0.4},
			{Step: "scan primary from={place} to={later-place}", Weight: 4, Share: 0.4},
			{Step: "iterate primary first {turn} last {other-turn} lower={place} upper={later-place}", Weight: 3, Share: 0.3},
			{Step: "iterate primary seek:{key} {turn} {other-turn}", Weight: 3, Share: 0.3},
			{Step: "save-point primary", Weight: 4, Share: 0.3, Gives: "a save point in " + name},
			{Step: "rollback primary to-save-point=true", Weight: 4, Needs: "a save point in " + name, Takes: "a save point in " + name},
			{Step: "commit primary", Weight: 10, Takes: open, Unless: "a save point in " + name},
			{Step: "rollback primary", Weight: 2, Share: 0.4, Takes: open, Unless: "a save point in " + name},
		} {
			m.Step, m.Needs, m.Alone = m.Step+" txn="+name, cmp.Or(m.Needs, open), true
			moves = append(moves, m)
		}
	}
	t := aloneTheme(5, shares{memtables: 0.08}, moves)
	t.Length, t.Settings = 30, append(t.Settings, lostUpdatesCheck, "checks.linearizable=true")
	t.Tunings = slices.Insert(t.Tunings, 0, cluster.Tuning{Choices: []string{putOperator}, Share: 0.4})
	t.Pools[0].Most, t.Pools = 3, append(t.Pools, turns)
	return t
}

// recoveryTheme opens the primary after a power cut, or after a call that failed.
func recoveryTheme() cluster.Theme {
	failing := func(call, step string) cluster.Move {
		return cluster.Move{Step: "fail primary " + call, Then: []string{"put primary {key}", step, "reopen primary"}, Weight: 3, Share: 0.2, Alone: true, ReadBack: true}
	}
	t := aloneTheme(2, shares{logs: 0.15}, walMoves, []cluster.Move{
		{Step: "put primary {key} sync=true", Weight: 12},
		{Step: "ingest primary {key}", Weight: 4, Share: 0.2},
		{Step: "create-family primary late", Weight: 6, Share: 0.3, Unless: haveLate, Gives: haveLate},
		{Step: "drop-family primary late", Weight: 6, Needs: haveLate, Takes: haveLate},
		{Step: "power-cut primary keep={keep}", Then: []string{"restart primary"}, Weight: 5, Share: 0.6, Alone: true, ReadBack: true},
		failing("write MANIFEST-*", "flush primary"), failing("sync MANIFEST-*", "flush primary"),
		failing("write *.sst", "flush primary"), failing("sync *.sst", "flush primary"),
		failing("sync .", "flush primary"), failing("rename CURRENT", "reopen primary"),
	})
	t.Length, t.Races, t.ReadBack = 12, 0, []string{"get primary {key}", "scan primary"}
	t.Pools = append(t.Pools, cluster.Pool{Name: "keep", Words: words("synced", "random")})
	return t
}

// readErrorTheme ends each case with a failed read of an SST, which a step may or may not reach.
func readErrorTheme() cluster.Theme {
	t := aloneTheme(2, shares{compactions: 0.25, blobs: 0.06, tables: 0.1}, bulkMoves, bypassMoves)
	t.Opening, t.Length, t.Races = []string{"batch primary {all} value-size=100", "compact primary"}, 8, 0
	t.Pools = append(t.Pools,
		cluster.Pool{Name: "nth", Least: 1, Most: 1, Words: words("1", "2", "3", "4", "6", "9")},
		cluster.Pool{Name: "reading", Least: 1, Most: 1, Words: words(
			"scan primary", "scan primary reverse=true", "compact primary force=true", fmt.Sprintf("multi-get primary k{000..%03d}", keyCount-1))})
	t.Closing = []string{"reopen primary", "fail primary read *.sst nth={nth}", "{reading}", "heal", "reopen primary"}
	return t
}
