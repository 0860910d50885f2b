package space

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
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
	// listed says that the row was made from the library's own list.
	listed bool
}

const (
	aPrefix       = "prefix_extractor=fixed:3"
	aFilter       = table + "filter_policy=bloomfilter:10:false"
	oneWriter     = "allow_concurrent_memtable_write=false"
	withBlobs     = "enable_blob_files=true"
	prefixedBloom = "memtable_prefix_bloom_size_ratio=0.002"
	withFIFO      = "compaction_style=kCompactionStyleFIFO " + options.FIFOSize + "=1T"
	manyBuffers   = "max_write_buffer_number=6"
	shortLevel0   = "level0_file_num_compaction_trigger=2 level0_slowdown_writes_trigger=2 compaction_style=kCompactionStyleLevel"
	leveledOnly   = "compaction_style"
	tiered        = "preclude_last_level_data_seconds"
)

// libraryOptions has what cannot be told from a library's own list: the values of enums and objects, what an option needs
// beside it, and the sizes that make a small database behave like a large one. None of them changes what RocksDB
// promises, but for those that package promise knows.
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
	{area: tables, name: table + "data_block_index_type", values: "kDataBlockBinaryAndHash"},
	{area: tables, name: table + "block_restart_interval", values: "1 3"},
	{area: tables, name: table + "index_block_restart_interval", values: "4", unless: table + "index_type=kHashSearch"},
	{area: tables, name: table + "format_version", values: "2 3 4 5 6"},
	{area: tables, name: table + "cache_index_and_filter_blocks", values: "true"},
	{area: files, name: table + "no_block_cache", values: "true", unless: table + "cache_index_and_filter_blocks"},
	{area: files, name: table + "block_cache", values: "4096 65536", unless: table + "no_block_cache"},
	{area: files, name: options.RateLimit, values: "10485760"},
	{area: files, name: table + "checksum", values: "kNoChecksum kCRC32c kxxHash64"},
	{area: files, name: table + "prepopulate_block_cache", values: "kFlushOnly"},
	{area: files, name: "optimize_filters_for_hits", values: "true", with: aFilter},
	{area: files, name: "file_checksum_gen_factory", values: "FileChecksumGenCrc32cFactory"},
	{area: files, name: table + "index_block_search_type", values: "kInterpolation kAuto", unless: "comparator"},
	{area: files, name: table + "super_block_alignment_space_overhead_ratio", values: "4", with: table + "super_block_alignment_size=4096"},
	{area: files, name: "open_files_async", values: "true", with: "skip_stats_update_on_db_open=true", primaryOnly: true},
	{area: files, name: "compression_opts.zstd_max_train_bytes", values: "4096", with: "compression_opts.max_dict_bytes=1024"},
	{area: files, name: table + "block_align", values: "true", with: "compression=kNoCompression bottommost_compression=kNoCompression", unless: table + "block_size"},
	{area: files, name: "compression", values: "kNoCompression kSnappyCompression kLZ4Compression kZSTD kZlibCompression kBZip2Compression"},
	{area: files, name: "bottommost_compression", values: "kZSTD kLZ4HCCompression"},
	{area: files, name: "statistics", values: "BasicStatistics", primaryOnly: true},
	{area: files, name: "max_open_files", values: "20", primaryOnly: true},

	{area: memtables, name: "write_buffer_size", values: "65536"},
	{area: memtables, name: "max_write_buffer_number", values: "4"},
	{area: memtables, name: "min_write_buffer_number_to_merge", values: "2", with: "max_write_buffer_number=4"},
	{area: memtables, name: "max_write_buffer_size_to_maintain", values: "1000000"},
	{area: memtables, name: "memtable_prefix_bloom_size_ratio", values: "0.002", with: aPrefix},
	{area: memtables, name: "memtable_whole_key_filtering", values: "true", with: prefixedBloom},
	{area: memtables, name: "memtable_insert_with_hint_prefix_extractor", values: "fixed:1 fixed:2", with: oneWriter},
	{area: memtables, name: "memtable_factory", values: "skip_list:4"},
	{area: memtables, name: "memtable_factory", values: "vector", with: oneWriter, primaryOnly: true}, // the hash tables cannot be read backwards
	{area: memtables, name: "experimental_mempurge_threshold", values: "2", with: "write_buffer_size=65536", unless: "atomic_flush", primaryOnly: true},
	{area: memtables, name: "memtable_verify_per_key_checksum_on_seek", values: "true", unless: "memtable_factory", primaryOnly: true},
	{area: memtables, name: "paranoid_memory_checks", values: "true", unless: "memtable_factory", primaryOnly: true},
	{area: memtables, name: "max_sequential_skip_in_iterations", values: "1 2"},
	{area: memtables, name: "max_successive_merges", values: "2"},
	{area: memtables, name: "merge_operator", values: "PutOperator"},

	{area: compactions, name: "compaction_style", values: "kCompactionStyleUniversal"},
	{area: compactions, name: "compaction_options_fifo.allow_compaction", values: "true false", with: withFIFO, unless: leveledOnly + " max_open_files open_files_async", primaryOnly: true},
	{area: compactions, name: "periodic_compaction_seconds", values: "1", unless: "compaction_style=kCompactionStyleFIFO"},
	{area: compactions, name: "compaction_options_universal.max_read_amp", values: "0 6", with: "compaction_style=kCompactionStyleUniversal"},
	{area: compactions, name: "sst_partitioner_factory", values: "{id=SstPartitionerFixedPrefixFactory;length=3}"},
	{area: compactions, name: "table_properties_collectors", values: "{id=CompactOnDeletionCollector;window_size=8;deletion_trigger=2}"},
	{area: compactions, name: "last_level_temperature", values: "kCold", with: tiered + "=3600", primaryOnly: true},
	{area: compactions, name: tiered, values: "1 8", primaryOnly: true},
	{area: compactions, name: "disable_auto_compactions", values: "true"},
	{area: compactions, name: "level0_file_num_compaction_trigger", values: "1 2"},
	{area: compactions, name: "target_file_size_base", values: "1024 4096"},
	{area: compactions, name: "max_bytes_for_level_base", values: "2048 16384", with: "max_bytes_for_level_multiplier=2"},
	{area: compactions, name: "num_levels", values: "2 3 4"},
	{area: compactions, name: "level_compaction_dynamic_level_bytes", values: "true false", unless: leveledOnly},
	{area: compactions, name: "compaction_pri", values: "kByCompensatedSize kOldestSmallestSeqFirst kRoundRobin", unless: leveledOnly},
	{area: compactions, name: "max_subcompactions", values: "3"},

	{area: blobs, name: "enable_blob_files", values: "true", primaryOnly: true},
	{area: blobs, name: "min_blob_size", values: "50", with: withBlobs, primaryOnly: true},
	{area: blobs, name: "blob_cache", values: "65536", with: withBlobs + " prepopulate_blob_cache=kFlushOnly", primaryOnly: true},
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

const (
	// elsewhere is the share for the areas that a theme does not name.
	elsewhere = 0.03
	// listedShare makes an option of the library's own list rarer, since there are so many.
	listedShare = 0.25
)

// prefixed makes a setting of each of the texts, which spaces separate.
func prefixed(prefix, texts string) (settings []string) {
	for text := range strings.FieldsSeq(texts) {
		settings = append(settings, optionPath+prefix+text)
	}
	return settings
}

// tunings returns the options for a theme. alone says that it has no secondary or follower.
func (m maker) tunings(often shares, alone bool) (all []cluster.Tuning) {
	for _, o := range m.options {
		share := cmp.Or(often[o.area], elsewhere)
		if o.listed {
			share *= listedShare
		}
		// Nearly any compaction with both loses track of a blob file, as the scenarios tiered-* say.
		if o.area == blobs {
			o.unless += " " + tiered
		}
		if alone || !o.primaryOnly {
			all = append(all, cluster.Tuning{Choices: prefixed(o.name+"=", o.values), Share: share, With: prefixed("", o.with), Unless: prefixed("", o.unless)})
		}
	}
	for _, field := range fieldPool("", capi.Objects).Words {
		if alone && slices.Contains(m.features, field.Needs) {
			all = append(all, cluster.Tuning{Choices: []string{"cluster.objects." + field.Text}, Share: cmp.Or(often[files], elsewhere)})
		}
	}
	return all
}

// without leaves out each tuning that has one of some texts in a choice.
func without(tunings []cluster.Tuning, texts ...string) []cluster.Tuning {
	return slices.DeleteFunc(tunings, func(t cluster.Tuning) bool {
		return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(strings.Join(t.Choices, " "), text) })
	})
}
