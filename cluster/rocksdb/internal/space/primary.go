package space

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
)

// This file has the themes with no secondary. Their keys fill several blocks, files and levels.

const keyCount = 200

// aloneTheme has the words, and the plain writes, that the themes of this file share.
func (m Moves) aloneTheme(weight int, often shares, groups ...Group) cluster.Theme {
	var moves []cluster.Move
	for _, group := range append(groups, Alone) {
		moves = append(moves, m[group]...)
	}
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
		Moves: moves,
	}
}

var turns = cluster.Pool{Name: "turn", Words: words("next", "prev", "next next next next", "prev prev prev prev")}

// withChanges lets options change in flight and at an open. Every release knows these,
// and takes them beside any other option.
func (m Moves) withChanges(t cluster.Theme) cluster.Theme {
	t.Pools = append(t.Pools,
		cluster.Pool{Name: "extractor", Least: 2, Most: 3, Words: words("fixed:1", "fixed:2", "fixed:3", "fixed:4", "capped:3")},
		cluster.Pool{Name: "change", Words: words(
			"compression=kZSTD", "compression=kNoCompression", "disable_auto_compactions=true", "disable_auto_compactions=false",
			"level0_file_num_compaction_trigger=1", "target_file_size_base=1024", "write_buffer_size=65536",
			"enable_blob_files=true", "enable_blob_files=false", "max_sequential_skip_in_iterations=1",
			"memtable_prefix_bloom_size_ratio=0.002", options.BlockTable+"={block_size=64}", options.BlockTable+"={block_restart_interval=1}")})
	t.Moves = append(t.Moves, m[OptionChanges]...)
	t.ReadBack = []string{"get primary {key}"}
	return t
}

// tableTheme reads SSTs of many layouts.
func (m Moves) tableTheme() cluster.Theme {
	t := m.aloneTheme(18, shares{tables: 0.35, files: 0.12}, Bulk, Bypass, Reads, Reads)
	t.Pools, t.Opening, t.Facts = append(t.Pools, turns), []string{"batch primary {all}", "flush primary"}, []string{HaveTable}
	return m.withChanges(t)
}

// levelTheme moves keys through memtables and levels.
func (m Moves) levelTheme() cluster.Theme {
	t := m.aloneTheme(16, shares{memtables: 0.18, compactions: 0.2, blobs: 0.06, tables: 0.06}, Bulk, Bypass, Reads, Snapshots)
	t.Pools, t.Length = append(t.Pools, turns), 30
	return m.withChanges(t)
}

// mergeTheme appends to keys of their own, among the others, so that each operand can be accounted for.
func (m Moves) mergeTheme() cluster.Theme {
	t := m.aloneTheme(4, shares{memtables: 0.15, compactions: 0.15, blobs: 0.1}, Bulk, Snapshots, Merges)
	t.Settings = append(t.Settings, optionPath+"merge_operator=StringAppendOperator", lostUpdatesCheck)
	t.Pools = append(t.Pools, cluster.Pool{Name: "list", Words: words("k020m", "k021m", "k150m")})
	return t
}

// logTheme replays WALs, with records that are smaller and larger than a WAL's block.
func (m Moves) logTheme() cluster.Theme {
	t := m.aloneTheme(6, shares{logs: 0.25}, WAL, Replays)
	t.Moves = append(t.Moves, []cluster.Move{
		{Step: "restart primary", Weight: 3, Share: 0.02, Alone: true},
		{Step: "truncate primary {minor} size=0", Weight: 2, Share: 0.02, Alone: true},
	}...)
	t.Pools = append(t.Pools, cluster.Pool{Name: "minor", Words: words("IDENTITY", "OPTIONS-*")})
	t.Closing = []string{"reopen primary"}
	return t
}

// readerTheme has a read-only node, on the primary's folder or on a copy.
func (m Moves) readerTheme() cluster.Theme {
	t := m.aloneTheme(8, shares{logs: 0.08, blobs: 0.005}, WAL, Copies, Reader)
	t.Length, t.Settings = 14, append(t.Settings, "cluster.readers=1")
	t.ReadBack = []string{"get reader-0 {key}", "scan reader-0"}
	t.Closing = []string{"scan reader-0"} // the audit reads only the nodes that steps used
	return t
}

// restoreTheme takes the primary back to a copy.
func (m Moves) restoreTheme() cluster.Theme {
	t := m.aloneTheme(2, shares{logs: 0.15, blobs: 0.05}, WAL, Copies, Copies, Restores)
	t.Length, t.Races = 14, 0
	return t
}

// transactionTheme interleaves two transactions of one sort, and plain writes, on very few keys.
func (m Moves) transactionTheme(sort Group) cluster.Theme {
	t := m.aloneTheme(5, shares{memtables: 0.08}, sort)
	for _, name := range []string{"t", "u"} {
		for _, move := range m[InTransaction] {
			move.Step, move.Needs, move.Alone = move.Step+" txn="+name, cmp.Or(move.Needs, IsOpen), true
			for _, fact := range []*string{&move.Needs, &move.Unless, &move.Gives, &move.Takes} {
				if *fact != "" {
					*fact += name
				}
			}
			t.Moves = append(t.Moves, move)
		}
	}
	t.Length, t.Settings = 30, append(t.Settings, lostUpdatesCheck, "checks.linearizable=true")
	t.Tunings = slices.Insert(t.Tunings, 0, cluster.Tuning{Choices: []string{PutOperator}, Share: 0.4})
	t.Pools[0].Most, t.Pools = 3, append(t.Pools, turns)
	return t
}

// listTheme runs list-append beside the other steps. It names no checks, so each sort of transaction is held to its own level.
func (m Moves) listTheme() cluster.Theme {
	t := m.aloneTheme(1, shares{memtables: 0.15})
	t.Length, t.Settings = 8, []string{"cluster.secondaries=0"}
	t.Pools = append(t.Pools,
		cluster.Pool{Name: "sort", Words: words("optimistic=false", "optimistic=true", "two-phase=true")},
		cluster.Pool{Name: "gets", Words: words("snapshot=false", "snapshot=true", "for-update=true")})
	t.Opening, t.Closing = []string{"start list-append rate=4000/s workers=8 keys=4 {sort} {gets}", "sleep 5ms"}, []string{"sleep 10ms"}
	return t
}

// recoveryTheme opens the primary after a power cut, or after a call that failed.
func (m Moves) recoveryTheme() cluster.Theme {
	failing := func(call, step string) cluster.Move {
		return cluster.Move{Step: "fail primary " + call, Then: []string{"put primary {key}", step, "reopen primary"}, Weight: 3, Share: 0.2, Alone: true, ReadBack: true}
	}
	t := m.aloneTheme(2, shares{logs: 0.15}, WAL, Recovery)
	t.Moves = append(t.Moves, []cluster.Move{
		{Step: "power-cut primary keep={keep}", Then: []string{"restart primary"}, Weight: 5, Share: 0.6, Alone: true, ReadBack: true},
		failing("write MANIFEST-*", "flush primary"), failing("sync MANIFEST-*", "flush primary"),
		failing("write *.sst", "flush primary"), failing("sync *.sst", "flush primary"),
		failing("sync .", "flush primary"), failing("rename CURRENT", "reopen primary"),
	}...)
	t.Length, t.Races, t.ReadBack = 12, 0, []string{"get primary {key}", "scan primary"}
	t.Pools = append(t.Pools, cluster.Pool{Name: "keep", Words: words("synced", "random")})
	return t
}

// readErrorTheme ends each case with a failed read of an SST, which a step may or may not reach.
func (m Moves) readErrorTheme() cluster.Theme {
	t := m.aloneTheme(2, shares{compactions: 0.25, blobs: 0.06, tables: 0.1}, Bulk, Bypass)
	t.Opening, t.Length, t.Races = []string{"batch primary {all} value-size=100", "compact primary"}, 8, 0
	t.Pools = append(t.Pools,
		cluster.Pool{Name: "nth", Least: 1, Most: 1, Words: words("1", "2", "3", "4", "6", "9")},
		cluster.Pool{Name: "reading", Least: 1, Most: 1, Words: words(
			"scan primary", "scan primary reverse=true", "compact primary force=true", fmt.Sprintf("multi-get primary k{000..%03d}", keyCount-1))})
	t.Closing = []string{"reopen primary", "fail primary read *.sst nth={nth}", "{reading}", "heal", "reopen primary"}
	return t
}
