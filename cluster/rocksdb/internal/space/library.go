package space

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
)

// This file fits the space to one library. Each option in that library's own list is drawn, so a new one needs no change here.

// neverDrawn matches the options of that list that must keep their defaults.
var neverDrawn = regexp.MustCompile(strings.Join([]string{
	// These give up a promise.
	`^unordered_write$`, `^inplace_update`, `^best_efforts_recovery$`, `^disallow_memtable_writes$`, `^allow_mmap_writes$`, `_udi_`, `blob_direct_write`,
	// A small value drops keys on purpose, or stops writes for good.
	`^compaction_options_fifo\..*(size|age)`, `^ttl$`, `^level0_s\w+_writes_trigger$`, `_pending_compaction_bytes_limit$`, `^delayed_write_rate$`,
	`^max_bytes_for_level_multiplier$`,
	// These take only some values, which the machine or another library decides.
	`huge_page`, `window_bits$`, `strategy$`, `_opts\.zstd_max_train_bytes$`,
	// The harness, the steps or the search set these.
	`^create_`, `^error_if_exists$`, `^keep_log_file_num$`, `^allow_2pc$`, `^follower_`, `^persist_user_defined_timestamps$`,
	`^max_file_opening_threads$`, `^stats_\w+_period_sec$`, `^allow_fallocate$`,
}, "|"))

// byName says what an option's name tells of it. The first row that matches counts.
var byName = []struct {
	name         *regexp.Regexp
	area         area
	with, unless string
}{
	{name: regexp.MustCompile(`blob`), area: blobs, with: withBlobs},
	{name: regexp.MustCompile(`^compaction_options_universal`), area: compactions, with: "compaction_style=kCompactionStyleUniversal"},
	{name: regexp.MustCompile(`^compaction_options_fifo`), area: compactions, with: withFIFO + " periodic_compaction_seconds=0", unless: "periodic_compaction_seconds=1"},
	{name: regexp.MustCompile(`^compression_opts`), area: files, with: "compression=kZSTD"},
	{name: regexp.MustCompile(`^` + options.BlockTable), area: tables},
	{name: regexp.MustCompile(`mempurge`), area: memtables, unless: "atomic_flush"},
	{name: regexp.MustCompile(`mem|write_buffer|tombstone`), area: memtables},
	{name: regexp.MustCompile(`compaction|level`), area: compactions},
	{name: regexp.MustCompile(`(?i)wal|manifest|recover|_open`), area: logs},
	{name: regexp.MustCompile(``), area: files},
}

var isSize = regexp.MustCompile(`(size|bytes|bytes_per_sync)$`)

// otherValues returns a few small values of the same type as a default. It has none for an enum or an object.
func otherValues(name, standard string) (values []string) {
	_, err := strconv.ParseFloat(standard, 64)
	switch {
	case standard == "true", standard == "false":
		values = []string{"true", "false"}
	case err != nil:
	case strings.Contains(standard, "."):
		values = []string{"0.5"}
	case isSize.MatchString(name):
		values = []string{"4096", "65536"}
	default:
		values = []string{"1", "2", "8"}
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == standard })
}

// listedOptions returns a row for each option of a library that libraryOptions lacks, given its default.
func listedOptions(defaults map[string]string) (rows []libraryOption) {
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		values := otherValues(name, defaults[name])
		if values == nil || neverDrawn.MatchString(name) || slices.ContainsFunc(libraryOptions, func(o libraryOption) bool { return o.name == name }) {
			continue
		}
		for _, hint := range byName {
			if hint.name.MatchString(name) {
				rows = append(rows, libraryOption{area: hint.area, name: name, values: strings.Join(values, " "), with: hint.with, unless: hint.unless, primaryOnly: true, listed: true})
				break
			}
		}
	}
	return rows
}

// fit gives the maker the options and features that a library has. If that cannot be asked, as before
// the plan is prepared, the maker has the table's options and no features.
func (m *maker) fit(ctx context.Context, plan *options.Plan, l library.Library) error {
	m.options = libraryOptions
	defaults, err := plan.Defaults(ctx, l)
	if err != nil {
		return err
	}
	rows := slices.Concat(libraryOptions, listedOptions(defaults))
	var asked []string
	for _, o := range rows {
		for value := range strings.FieldsSeq(o.values) {
			asked = append(asked, o.name+"="+value)
		}
	}
	found, err := plan.Probes.Ask(ctx, l, asked)
	if err != nil {
		return err
	}
	for i, o := range rows {
		known := slices.DeleteFunc(strings.Fields(o.values), func(value string) bool {
			return found.Objections[slices.Index(asked, o.name+"="+value)] != ""
		})
		rows[i].values = strings.Join(known, " ")
	}
	m.options = rows
	for _, feature := range capi.Features() {
		if found.Missing[feature] == "" {
			m.features = append(m.features, string(feature))
		}
	}
	return nil
}

// fieldPool has a word for each value of each field of a struct of the API. The word needs its field.
func fieldPool(name string, of capi.Struct) cluster.Pool {
	pool := cluster.Pool{Name: name}
	for _, sample := range of.Samples {
		pool.Words = append(pool.Words, cluster.Word{Text: sample, Needs: string(of.Features(capi.Fields(sample))[0])})
	}
	return pool
}
