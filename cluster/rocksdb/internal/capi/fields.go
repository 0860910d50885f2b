package capi

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ebitengine/purego"

	"github.com/stalemate-dev/stalemate/internal/spell"
)

// Struct is one of the API's structs of options, of which the C API sets each field with a call of its own.
type Struct struct {
	// Name is the one in C++, and prefix that in the C calls.
	Name, prefix string
	// Samples name the fields that change no promise, each with the values that are worth trying. None may be set higher.
	Samples []string
}

// The structs.
var (
	ReadOptions = Struct{"ReadOptions", "readoptions", []string{
		"fill_cache=0", "pin_data=1", "background_purge_on_iterator_cleanup=1", "adaptive_readahead=1", "auto_readahead_size=0", "auto_readahead_size=1",
		"auto_prefix_mode=1", "auto_refresh_iterator_with_snapshot=1", "optimize_multiget_for_io=0", "rate_limiter_priority=3", "io_timeout=2000000000",
	}}
	CompactOptions = Struct{"CompactRangeOptions", "compactoptions", []string{
		"change_level=1", "change_level=1;target_level=1", "change_level=1;target_level=6", "exclusive_manual_compaction=1", "allow_write_stall=1",
		"max_subcompactions=4", "blob_garbage_collection_policy=0",
	}}
	IngestOptions = Struct{"IngestExternalFileOptions", "ingestexternalfileoptions", []string{
		"move_files=1", "link_files=1", "write_global_seqno=1", "verify_checksums_before_ingest=1", "fill_cache=0",
	}}
	TransactionOptions = Struct{"TransactionOptions", "transaction_options", []string{
		"deadlock_detect=1", "commit_bypass_memtable=1", "large_txn_commit_optimize_threshold=2",
	}}
	TransactionDBOptions = Struct{"TransactionDBOptions", "transactiondb_options", []string{
		"write_policy=1", "write_policy=2", "default_write_batch_flush_threshold=1", "use_per_key_point_lock_mgr=1", "num_stripes=1",
	}}

	structs = []Struct{ReadOptions, CompactOptions, IngestOptions, TransactionOptions, TransactionDBOptions, Objects}
)

// Fields are values for some of a Struct's fields, as in "a=1;b=0".
type Fields string

// All yields each field's name and value.
func (f Fields) All(yield func(string, int) bool) {
	for text := range strings.SplitSeq(string(f), ";") {
		name, value, found := strings.Cut(text, "=")
		number, _ := strconv.Atoi(value) // Parse has checked it
		if found && !yield(name, number) {
			return
		}
	}
}

// Value returns that of a field, or 0 if it is not set.
func (f Fields) Value(field string) int {
	for name, value := range f.All {
		if name == field {
			return value
		}
	}
	return 0
}

func (s Struct) samples() Fields { return Fields(strings.Join(s.Samples, ";")) }

// Parse checks texts such as "a=1", in which true and false stand for 1 and 0.
func (s Struct) Parse(texts []string) (Fields, error) {
	var names, fields []string
	most := map[string]int{}
	for name, value := range s.samples().All {
		names, most[name] = append(names, name), max(1, most[name], value)
	}
	for _, text := range texts {
		name, value, _ := strings.Cut(text, "=")
		name, err := spell.Find("field of "+s.Name, name, slices.Compact(slices.Sorted(slices.Values(names))), func(name string) string { return name })
		if err != nil {
			return "", err
		}
		number, err := strconv.Atoi(strings.NewReplacer("true", "1", "false", "0").Replace(value))
		if err != nil || number < 0 || number > most[name] {
			return "", fmt.Errorf("%s.%s takes a number from 0 to %d, not %q", s.Name, name, most[name], value)
		}
		fields = append(fields, fmt.Sprint(name, "=", number))
	}
	return Fields(strings.Join(fields, ";")), nil
}

// Features returns what a library needs in order to set some fields.
func (s Struct) Features(fields Fields) (features []Feature) {
	for name := range fields.All {
		features = append(features, s.feature(name))
	}
	return features
}

func (s Struct) feature(field string) Feature { return Feature(s.Name + "." + field) }

// bindSetters looks up the call for each field of each struct.
func (l *Library) bindSetters(handle uintptr) {
	l.setters = map[Feature]uintptr{}
	for _, s := range structs {
		for name := range s.samples().All {
			call := "rocksdb_" + s.prefix + "_set_" + name
			if l.setters[s.feature(name)], _ = purego.Dlsym(handle, call); l.setters[s.feature(name)] == 0 {
				l.Missing[s.feature(name)] = call
			}
		}
	}
}

// set needs a library that has the fields' Features.
func (l *Library) set(s Struct, options ptr, fields Fields) {
	for name, value := range fields.All {
		purego.SyscallN(l.setters[s.feature(name)], options, uintptr(value))
	}
}
