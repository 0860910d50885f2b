package space

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
)

// This file has the themes with no secondary. Their keys fill several blocks, files and levels.

const (
	keyCount = 200
	// A case that fills and reads many keys costs about as much as an open, so more guests than this would save little.
	fewGuests = 5
)

// keyPools has the keys that begin with a stem. A case returns to its few keys again and again. A place is any key, or the
// gap after it. A list is appended to.
func keyPools(stem string) []cluster.Pool {
	var keys, places, ranges []cluster.Word
	for n := range keyCount {
		key := fmt.Sprintf("%s%03d", stem, n)
		keys, places = append(keys, words(key)...), append(places, words(key, key+"x")...)
	}
	for _, length := range []int{10, 25, 100} {
		for from := 0; from+length <= keyCount; from += max(length/2, 15) {
			ranges = append(ranges, words(fmt.Sprintf("%s{%03d..%03d}", stem, from, from+length-1))...)
		}
	}
	return []cluster.Pool{
		{Name: "key", Least: 2, Most: 6, Words: keys},
		{Name: "place", Words: places},
		{Name: "range", Words: ranges},
		{Name: "all", Words: words(fmt.Sprintf("%s{000..%03d}", stem, keyCount-1))},
		{Name: "list", Words: words(stem+"020m", stem+"021m", stem+"150m")},
	}
}

var guestKeyPools = sync.OnceValue(func() [][]cluster.Pool { return forGuests(keyPools) })

// aloneTheme has the words, and the plain writes, that the themes of this file share.
func (m maker) aloneTheme(weight int, often shares, groups ...Group) cluster.Theme {
	var moves []cluster.Move
	for _, group := range append(groups, Alone) {
		moves = append(moves, m.moves[group]...)
	}
	return cluster.Theme{
		Weight: weight, Length: 20, Races: 0.05,
		Settings: append(usualChecks(), "cluster.secondaries=0"),
		Tunings:  m.tunings(often, true),
		Pools: append(keyPools("k"), []cluster.Pool{
			{Name: "bool", Words: words("false", "true")},
			{Name: "refreshable", Words: []cluster.Word{{Text: "i", Needs: string(capi.Refresh)}}},
			fieldPool("read-option", capi.ReadOptions), fieldPool("compact-option", capi.CompactOptions),
			fieldPool("ingest-option", capi.IngestOptions), fieldPool("txn-option", capi.TransactionOptions),
		}...),
		Moves: moves, Guests: guestKeyPools(),
	}
}

var turns = cluster.Pool{Name: "turn", Words: words("next", "prev", "next next next next", "prev prev prev prev")}

// withChanges lets options change in flight and at an open. Every release knows these,
// and takes them beside any other option but block_align.
func (m maker) withChanges(t cluster.Theme) cluster.Theme {
	t.Pools = append(t.Pools,
		cluster.Pool{Name: "extractor", Least: 2, Most: 3, Words: words("fixed:1", "fixed:2", "fixed:3", "fixed:4", "capped:3")},
		oneOf("db-change", "max_background_jobs=6", "max_total_wal_size=4096", "wal_bytes_per_sync=4096", "max_subcompactions=3"),
		cluster.Pool{Name: "change", Words: append(words(
			"compression=kZSTD", "compression=kNoCompression", "disable_auto_compactions=true", "disable_auto_compactions=false",
			"level0_file_num_compaction_trigger=1", "target_file_size_base=1024", "write_buffer_size=65536",
			"enable_blob_files=false", "max_sequential_skip_in_iterations=1",
			"memtable_prefix_bloom_size_ratio=0.002", options.BlockTable+"={block_size=64}", options.BlockTable+"={block_restart_interval=1}"),
			cluster.Word{Text: withBlobs, Needs: optionPath + withBlobs})})
	t.Moves, t.Tunings = append(t.Moves, m.moves[OptionChanges]...), without(t.Tunings, "block_align=")
	t.ReadBack, t.Guests = []string{"get primary {key}"}, t.Guests[:fewGuests]
	return t
}

// tableTheme reads SSTs of many layouts.
func (m maker) tableTheme() cluster.Theme {
	t := m.aloneTheme(90, shares{tables: 0.35, files: 0.12}, Bulk, Bypass, Reads, Reads)
	t.Pools, t.Opening, t.Facts = append(t.Pools, turns), []string{"batch primary {all}", "flush primary"}, []string{HaveTable}
	return m.withChanges(t)
}

// levelTheme moves keys through memtables and levels.
func (m maker) levelTheme() cluster.Theme {
	t := m.aloneTheme(80, shares{memtables: 0.18, compactions: 0.2, blobs: 0.06, tables: 0.06}, Bulk, Bypass, Reads, Snapshots, Iterators)
	t.Pools, t.Length = append(t.Pools, turns), 30
	return m.withChanges(t)
}

// tailingTheme reads through one tailing iterator while files come and go. RocksDB supports no range
// tombstones there, and with blobs it uses freed memory, as the scenario tailing-iterator-misses-blobs says.
func (m maker) tailingTheme() cluster.Theme {
	t := m.aloneTheme(12, shares{memtables: 0.1, compactions: 0.15, tables: 0.08}, Bulk, Tailing)
	t.Tunings = without(t.Tunings, "_range_conversion", "blob")
	return t
}

// timestampTheme gives every key a user timestamp, which a flush may or may not keep.
func (m maker) timestampTheme() cluster.Theme {
	t := m.aloneTheme(30, shares{memtables: 0.1, compactions: 0.12, tables: 0.12, logs: 0.05}, Bulk, Timed, Reads, Snapshots, Iterators)
	t.Length, t.Pools, t.Guests = 30, append(t.Pools, turns), t.Guests[:fewGuests]
	t.Settings = append(t.Settings, optionPath+"comparator="+options.TimestampComparator)
	t.Tunings = append(t.Tunings, cluster.Tuning{Choices: []string{ForgetsTimestamps}, Share: 0.3, With: prefixed("", oneWriter), Unless: []string{AtomicFlush}})
	return t
}

// importTheme fills the levels of family a, and moves them out and in again.
func (m maker) importTheme() cluster.Theme {
	t := m.aloneTheme(8, shares{compactions: 0.2}, Imports, WAL)
	t.Tunings = without(t.Tunings, "blob") // an export leaves out blob files
	return t
}

// mergeTheme appends to keys of their own, among the others, so that each operand can be accounted for.
func (m maker) mergeTheme() cluster.Theme {
	t := m.aloneTheme(20, shares{memtables: 0.15, compactions: 0.15, blobs: 0.1}, Bulk, Snapshots, Merges)
	t.Settings = append(t.Settings, Appends, lostUpdatesCheck)
	return t
}

// logTheme replays WALs, with records that are smaller and larger than a WAL's block.
func (m maker) logTheme() cluster.Theme {
	t := m.aloneTheme(30, shares{logs: 0.25}, WAL, Replays)
	t.Moves = append(t.Moves, []cluster.Move{
		{Step: "restart primary", Weight: 3, Share: 0.02, Alone: true},
		{Step: "truncate primary {minor} size=0", Weight: 2, Share: 0.02, Alone: true},
	}...)
	t.Pools = append(t.Pools, cluster.Pool{Name: "minor", Words: words("IDENTITY", "OPTIONS-*")})
	t.Closing = []string{"reopen primary"}
	return t
}

// readerTheme has a read-only node, on the primary's folder or on a copy.
func (m maker) readerTheme() cluster.Theme {
	t := m.aloneTheme(55, shares{logs: 0.08, blobs: 0.005}, WAL, Copies, Reader)
	t.Length, t.Settings = 14, append(t.Settings, "cluster.readers=1")
	t.ReadBack = []string{"get reader-0 {key}", "scan reader-0"}
	t.Closing = []string{"scan reader-0"} // the audit reads only the nodes that steps used
	return t
}

// restoreTheme takes the primary back to a copy.
func (m maker) restoreTheme() cluster.Theme {
	t := m.aloneTheme(10, shares{logs: 0.15, blobs: 0.05}, WAL, Copies, Copies, Restores)
	t.Length, t.Races = 14, 0
	return t
}

// transactionTheme interleaves two transactions of one sort, and plain writes, on very few keys.
func (m maker) transactionTheme(sort Group) cluster.Theme {
	t := m.aloneTheme(65, shares{memtables: 0.08}, sort)
	for _, name := range []string{"t", "u"} {
		t.OwnFacts = append(t.OwnFacts, IsOpen+name, HasSavePoint+name)
		for _, move := range m.moves[InTransaction] {
			move.Step, move.Needs, move.Alone = move.Step+" txn={"+name+"}", cmp.Or(move.Needs, IsOpen), true
			for _, fact := range []*string{&move.Needs, &move.Unless, &move.Gives, &move.Takes} {
				if *fact != "" {
					*fact += name
				}
			}
			t.Moves = append(t.Moves, move)
		}
	}
	t.Length, t.Settings = 30, append(t.Settings, lostUpdatesCheck, "checks.linearizable=true")
	t.Tunings = slices.Insert(t.Tunings, 0, cluster.Tuning{Choices: []string{PutOperator}, Share: 0.6})
	t.Pools[0].Most, t.Pools = 3, append(t.Pools, turns, oneOf("t", "t"), oneOf("u", "u"))
	t.Guests = forGuests(func(letter string) []cluster.Pool {
		pools := append(keyPools(letter), oneOf("t", "t"+letter), oneOf("u", "u"+letter))
		pools[0].Most = 3
		return pools
	})
	if sort == Pessimistic {
		t.Tunings = append(t.Tunings, m.transactionTunings()...)
	}
	return t
}

// transactionTunings has the write policies, and the other fields of TransactionDBOptions.
func (m maker) transactionTunings() (all []cluster.Tuning) {
	for _, field := range fieldPool("", capi.TransactionDBOptions).Words {
		if slices.Contains(m.features, field.Needs) {
			all = append(all, cluster.Tuning{Choices: []string{"cluster.transaction-options." + field.Text}, Share: 0.3, Unless: prefixed("", "enable_pipelined_write")})
		}
	}
	return all
}

// listTheme runs list-append beside the other steps. It names no checks, so each sort of transaction is held to its own level.
func (m maker) listTheme() cluster.Theme {
	t := m.aloneTheme(5, shares{memtables: 0.15})
	t.Length, t.Settings, t.Guests = 8, []string{"cluster.secondaries=0"}, nil
	t.Pools = append(t.Pools,
		oneOf("sort", "optimistic=false", "optimistic=true", "two-phase=true"), oneOf("gets", "snapshot=false", "snapshot=true", "for-update=true"))
	t.Opening, t.Closing = []string{"start list-append rate=4000/s workers=8 keys=4 {sort} {gets}", "sleep 5ms"}, []string{"sleep 10ms"}
	return t
}

// loadTheme races thousands of operations against the database's upkeep. A case takes as long as dozens of others.
func (m maker) loadTheme() cluster.Theme {
	t := m.aloneTheme(35, shares{memtables: 0.1, compactions: 0.1, logs: 0.06})
	t.Length, t.Races, t.Moves, t.Guests = 1, 0, nil, nil
	t.Tunings = slices.Insert(t.Tunings, 0, cluster.Tuning{Choices: []string{TinyBuffers}, Share: 0.7}, cluster.Tuning{Choices: prefixed("", manyBuffers), Share: 0.7})
	t.Opening = []string{
		"start {load} prefix={stems} keys={count} value-size={size} write-rate=max read-rate=max workers=2 operations=5000",
		"start {upkeep} every=1ms", "sleep 150ms", "stop",
	}
	t.Pools = append(t.Pools,
		oneOf("load", "register", "short-scans", "batch", "batch width=8"), oneOf("stems", "k", "a:,b:", "a:,b:,c:,d:", "a:,b:,c:,d:,e:,f:"),
		oneOf("count", "8", "24"), oneOf("size", "16", "4KB"), oneOf("upkeep", "flush", "flush", "compact"))
	return t
}

// crossingTheme fills levels, and then opens them with the other side's software. Its table format is one that all releases read.
func (m maker) crossingTheme() cluster.Theme {
	t := m.aloneTheme(1, shares{compactions: 0.3}, Bulk, Bypass, Snapshots)
	t.Length, t.Races, t.Settings = 30, 0, append(t.Settings, optionPath+table+"format_version=5")
	t.Pools = append(t.Pools, cluster.Pool{Name: cluster.OtherSide})
	t.Closing = []string{"shutdown primary", "restart primary {" + cluster.OtherSide + "}"}
	return t
}
