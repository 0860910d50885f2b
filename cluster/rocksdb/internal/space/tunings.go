package space

import (
	"context"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
)

// area is a part of the library. A theme draws the options of its own areas often, and the rest seldom.
type area int

const (
	tables area = iota
	memtables
	compactions
	blobs
	logs
	files
)

const (
	optionPath = "cluster.options."
	table      = options.BlockTable + "."
)

// libraryOption is a row of the table of options. Each text is written as for RocksDB.
type libraryOption struct {
	area area
	name string
	// values are separated by spaces, as are with and unless.
	values string
	// with are the options without which this one is refused, or does nothing.
	with string
	// unless are earlier options, or their names, beside which the library refuses it.
	unless string
	// primaryOnly says that secondaries or followers do not support it.
	primaryOnly bool
}

const (
	aPrefix       = "prefix_extractor=fixed:3"
	aFilter       = table + "filter_policy=bloomfilter:10:false"
	oneWriter     = "allow_concurrent_memtable_write=false"
	withBlobs     = "enable_blob_files=true"
	prefixedBloom = "memtable_prefix_bloom_size_ratio=0.002"
	leveledOnly   = "compaction_style"
)

// libraryOptions has the values that make a small database behave like a large one.
// None of them changes what RocksDB promises, but for those that package promise knows.
var libraryOptions = []libraryOption{
	{area: tables, name: "prefix_extractor", values: "fixed:1 fixed:2 fixed:3 fixed:4 capped:3"},
	{area: tables, name: table + "filter_policy", values: "bloomfilter:10:false bloomfilter:4:false ribbonfilter:10"},
	{area: tables, name: table + "whole_key_filtering", values: "false", with: aPrefix + " " + aFilter},
	{area: tables, name: table + "partition_filters", values: "true",
		with: aFilter + " " + table + "index_type=kTwoLevelIndexSearch " + table + "metadata_block_size=32"},
	{area: tables, name: table + "index_type", values: "kHashSearch", with: aPrefix},
	{area: tables, name: table + "index_type", values: "kTwoLevelIndexSearch kBinarySearchWithFirstKey"},
	{area: tables, name: table + "index_shortening", values: "kNoShortening kShortenSeparatorsAndSuccessor"},
	{area: tables, name: table + "block_size", values: "32 128 512"},
	{area: tables, name: table + "metadata_block_size", values: "32 256"},
	{area: tables, name: table + "data_block_index_type", values: "kDataBlockBinaryAndHash"},
	{area: tables, name: table + "block_restart_interval", values: "1 3"},
	{area: tables, name: table + "index_block_restart_interval", values: "4", unless: table + "index_type=kHashSearch"},
	{area: tables, name: table + "format_version", values: "2 3 4 5"},
	{area: tables, name: table + "cache_index_and_filter_blocks", values: "true"},
	{area: files, name: table + "no_block_cache", values: "true", unless: table + "cache_index_and_filter_blocks"},
	{area: files, name: table + "block_cache", values: "4096 65536", unless: table + "no_block_cache"},
	{area: files, name: options.RateLimit, values: "10485760"},
	{area: files, name: table + "checksum", values: "kNoChecksum kCRC32c kxxHash64"},
	{area: files, name: table + "prepopulate_block_cache", values: "kFlushOnly"},
	{area: files, name: table + "optimize_filters_for_memory", values: "true false"},
	{area: files, name: table + "max_auto_readahead_size", values: "0 4096"},
	{area: files, name: "optimize_filters_for_hits", values: "true", with: aFilter},
	{area: files, name: "compression", values: "kNoCompression kLZ4Compression kZSTD kZlibCompression"},
	{area: files, name: "bottommost_compression", values: "kZSTD kLZ4HCCompression"},
	{area: files, name: "compression_opts.max_dict_bytes", values: "1024"},
	{area: files, name: "compression_opts.parallel_threads", values: "2"},
	{area: files, name: "block_protection_bytes_per_key", values: "1 8"},
	{area: files, name: "max_open_files", values: "20", primaryOnly: true},
	{area: files, name: "table_cache_numshardbits", values: "0"},
	{area: files, name: "allow_mmap_reads", values: "true"},
	{area: files, name: "paranoid_file_checks", values: "true"},
	{area: files, name: "skip_stats_update_on_db_open", values: "true"},

	{area: memtables, name: "write_buffer_size", values: "65536"},
	{area: memtables, name: "max_write_buffer_number", values: "4"},
	{area: memtables, name: "min_write_buffer_number_to_merge", values: "2", with: "max_write_buffer_number=4"},
	{area: memtables, name: "max_write_buffer_size_to_maintain", values: "1000000"},
	{area: memtables, name: "memtable_prefix_bloom_size_ratio", values: "0.002", with: aPrefix},
	{area: memtables, name: "memtable_whole_key_filtering", values: "true", with: prefixedBloom},
	{area: memtables, name: "memtable_insert_with_hint_prefix_extractor", values: "fixed:1 fixed:2", with: oneWriter},
	{area: memtables, name: "memtable_factory", values: "skip_list:4"},
	{area: memtables, name: "memtable_max_range_deletions", values: "2"},
	{area: memtables, name: "memtable_protection_bytes_per_key", values: "2"},
	{area: memtables, name: "memtable_op_scan_flush_trigger", values: "2"},
	{area: memtables, name: "max_sequential_skip_in_iterations", values: "1 2"},
	{area: memtables, name: "max_successive_merges", values: "2"},
	{area: memtables, name: "merge_operator", values: "PutOperator"},

	{area: compactions, name: "compaction_style", values: "kCompactionStyleUniversal"},
	{area: compactions, name: "disable_auto_compactions", values: "true"},
	{area: compactions, name: "level0_file_num_compaction_trigger", values: "1 2"},
	{area: compactions, name: "target_file_size_base", values: "1024 4096"},
	{area: compactions, name: "max_bytes_for_level_base", values: "2048 16384", with: "max_bytes_for_level_multiplier=2"},
	{area: compactions, name: "num_levels", values: "2 3 4"},
	{area: compactions, name: "level_compaction_dynamic_level_bytes", values: "true false", unless: leveledOnly},
	{area: compactions, name: "compaction_pri", values: "kByCompensatedSize kOldestSmallestSeqFirst kRoundRobin", unless: leveledOnly},
	{area: compactions, name: "compaction_options_universal.allow_trivial_move", values: "true"},
	{area: compactions, name: "max_subcompactions", values: "3"},
	{area: compactions, name: "max_compaction_bytes", values: "4096"},
	{area: compactions, name: "preserve_internal_time_seconds", values: "3600"},

	{area: blobs, name: "enable_blob_files", values: "true", primaryOnly: true},
	{area: blobs, name: "min_blob_size", values: "50", with: withBlobs, primaryOnly: true},
	{area: blobs, name: "blob_file_size", values: "1024", with: withBlobs, primaryOnly: true},
	{area: blobs, name: "blob_compression_type", values: "kLZ4Compression", with: withBlobs, primaryOnly: true},
	{area: blobs, name: "enable_blob_garbage_collection", values: "true", with: withBlobs + " blob_garbage_collection_age_cutoff=1.0", primaryOnly: true},

	{area: logs, name: "manual_wal_flush", values: "true"},
	{area: logs, name: "wal_recovery_mode", values: "kTolerateCorruptedTailRecords kAbsoluteConsistency"},
	{area: logs, name: "recycle_log_file_num", values: "2"},
	{area: logs, name: "wal_compression", values: "kZSTD"},
	{area: logs, name: "WAL_ttl_seconds", values: "60"},
	{area: logs, name: "max_total_wal_size", values: "4096"},
	{area: logs, name: "track_and_verify_wals_in_manifest", values: "true"},
	{area: logs, name: "track_and_verify_wals", values: "true"},
	{area: logs, name: "atomic_flush", values: "true"},
	{area: logs, name: "enable_pipelined_write", values: "true", unless: "atomic_flush"},
	{area: logs, name: "two_write_queues", values: "true", unless: "enable_pipelined_write"},
	{area: logs, name: "avoid_flush_during_recovery", values: "true"},
	{area: logs, name: "max_manifest_file_size", values: "1"},
	{area: logs, name: "paranoid_checks", values: "false"},
}

// shares says how often a theme draws an option of each area.
type shares map[area]float64

// elsewhere is the share for the areas that a theme does not name.
const elsewhere = 0.03

// tunings returns the options for a theme. alone says that it has no secondary or follower.
func tunings(often shares, alone bool) (all []cluster.Tuning) {
	prefixed := func(prefix, texts string) (settings []string) {
		for text := range strings.FieldsSeq(texts) {
			settings = append(settings, optionPath+prefix+text)
		}
		return settings
	}
	for _, o := range libraryOptions {
		share, named := often[o.area]
		if !named {
			share = elsewhere
		}
		if alone || !o.primaryOnly {
			all = append(all, cluster.Tuning{Choices: prefixed(o.name+"=", o.values), Share: share, With: prefixed("", o.with), Unless: prefixed("", o.unless)})
		}
	}
	return all
}

// Fit leaves a space only the options that a library knows, and
// makes a fact of each feature that the library has.
func Fit(space cluster.Space, probes *library.Probes, l library.Library) {
	var asked options.List
	for _, o := range libraryOptions {
		for value := range strings.FieldsSeq(o.values) {
			asked = append(asked, options.Option{Name: o.name, Value: value})
		}
	}
	found, err := probes.Ask(context.Background(), l, asked.Strings())
	if err != nil {
		return // the plan is not prepared, or its first case will meet the same error
	}
	unknown := map[string]bool{}
	for i, o := range asked {
		unknown[optionPath+o.String()] = found.Objections[i] != ""
	}
	for t, theme := range space.Themes {
		for _, feature := range []capi.Feature{capi.BatchedGet, capi.AsyncIO} {
			if found.Missing[feature] == "" {
				space.Themes[t].Facts = append(space.Themes[t].Facts, string(feature))
			}
		}
		for i := range theme.Tunings {
			theme.Tunings[i].Choices = slices.DeleteFunc(theme.Tunings[i].Choices, func(choice string) bool { return unknown[choice] })
		}
	}
}
