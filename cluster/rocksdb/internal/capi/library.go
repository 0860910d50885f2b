// Package capi calls RocksDB's C API through purego, with no cgo.
package capi

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"sync"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Feature is a group of calls that older releases lack.
type Feature string

// The features.
const (
	TwoPhase     Feature = "two-phase commit"
	GroupFlush   Feature = "flushing several column families as one"
	Follower     Feature = "followers"
	Transactions Feature = "transactions"
	TxnMultiGet  Feature = "multi-get in a transaction"
	BatchedGet   Feature = "batched multi-get"
	AsyncIO      Feature = "asynchronous reads"
	Ingestion    Feature = "ingestion"
	Copies       Feature = "checkpoints and backups"
	DBOptions    Feature = "changing a database's options in flight"
	Refresh      Feature = "refreshing an iterator"
	Checksums    Feature = "verifying checksums"
	Imports      Feature = "exporting and importing column families"
	Timestamps   Feature = "user timestamps"
	CompactFiles Feature = "compacting chosen files"
)

// Features lists those on which the moves of a search depend.
func Features() []Feature {
	all := []Feature{TwoPhase, BatchedGet, AsyncIO, DBOptions, Refresh, Checksums, Imports, Timestamps, CompactFiles}
	for _, s := range structs {
		all = append(all, s.Features(s.samples())...)
	}
	return all
}

// ptr is an object that the library owns, and cerr is a char** for an error.
type (
	ptr  = uintptr
	cerr = **byte
)

// Each function is named by its c tag, less "rocksdb_". Those of one struct
// make one Feature.
type coreCalls struct {
	Free func(unsafe.Pointer) `c:"free"`

	NewOptions            func() ptr                                    `c:"options_create"`
	DestroyOptions        func(ptr)                                     `c:"options_destroy"`
	OptionsFromString     func(ptr, string, ptr, cerr)                  `c:"get_options_from_string"`
	SetWALDir             func(ptr, string)                             `c:"options_set_wal_dir"`
	CopyOptions           func(ptr) ptr                                 `c:"options_create_copy"`
	SetLogDir             func(ptr, string)                             `c:"options_set_db_log_dir"`
	NewWriteOptions       func() ptr                                    `c:"writeoptions_create"`
	SetSync               func(ptr, bool)                               `c:"writeoptions_set_sync"`
	DisableWAL            func(ptr, int32)                              `c:"writeoptions_disable_WAL"`
	NewFlushOptions       func() ptr                                    `c:"flushoptions_create"`
	NewCompactOptions     func() ptr                                    `c:"compactoptions_create"`
	SetBottommost         func(ptr, uint8)                              `c:"compactoptions_set_bottommost_level_compaction"`
	DestroyCompactOptions func(ptr)                                     `c:"compactoptions_destroy"`
	SetOptions            func(ptr, ptr, int32, []*byte, []*byte, cerr) `c:"set_options_cf"`

	NewReadOptions     func() ptr            `c:"readoptions_create"`
	DestroyReadOptions func(ptr)             `c:"readoptions_destroy"`
	SetTotalOrderSeek  func(ptr, bool)       `c:"readoptions_set_total_order_seek"`
	SetSamePrefix      func(ptr, bool)       `c:"readoptions_set_prefix_same_as_start"`
	SetLowerBound      func(ptr, *byte, int) `c:"readoptions_set_iterate_lower_bound"`
	SetUpperBound      func(ptr, *byte, int) `c:"readoptions_set_iterate_upper_bound"`
	SetReadTier        func(ptr, int32)      `c:"readoptions_set_read_tier"`
	SetReadAhead       func(ptr, int)        `c:"readoptions_set_readahead_size"`
	SetTailing         func(ptr, bool)       `c:"readoptions_set_tailing"`
	SetSnapshot        func(ptr, ptr)        `c:"readoptions_set_snapshot"`
	NewSnapshot        func(ptr) ptr         `c:"create_snapshot"`
	ReleaseSnapshot    func(ptr, ptr)        `c:"release_snapshot"`

	Open          func(ptr, string, int32, []*byte, []ptr, []ptr, cerr) ptr         `c:"open_column_families"`
	OpenSecondary func(ptr, string, string, int32, []*byte, []ptr, []ptr, cerr) ptr `c:"open_as_secondary_column_families"`
	OpenReadOnly  func(ptr, string, int32, []*byte, []ptr, []ptr, bool, cerr) ptr   `c:"open_for_read_only_column_families"`
	OpenPlain     func(ptr, string, bool, cerr) ptr                                 `c:"open_for_read_only"`
	CatchUp       func(ptr, cerr)                                                   `c:"try_catch_up_with_primary"`
	Close         func(ptr)                                                         `c:"close"`

	ListFamilies  func(ptr, string, *uintptr, cerr) **byte `c:"list_column_families"`
	DestroyList   func(**byte, uintptr)                    `c:"list_column_families_destroy"`
	CreateFamily  func(ptr, ptr, string, cerr) ptr         `c:"create_column_family"`
	DropFamily    func(ptr, ptr, cerr)                     `c:"drop_column_family"`
	DestroyFamily func(ptr)                                `c:"column_family_handle_destroy"`

	NewBatch          func() ptr                               `c:"writebatch_create"`
	DestroyBatch      func(ptr)                                `c:"writebatch_destroy"`
	BatchPut          func(ptr, ptr, string, int, string, int) `c:"writebatch_put_cf"`
	BatchMerge        func(ptr, ptr, string, int, string, int) `c:"writebatch_merge_cf"`
	BatchDelete       func(ptr, ptr, string, int)              `c:"writebatch_delete_cf"`
	BatchSingleDelete func(ptr, ptr, string, int)              `c:"writebatch_singledelete_cf"`
	BatchDeleteRange  func(ptr, ptr, string, int, string, int) `c:"writebatch_delete_range_cf"`
	Write             func(ptr, ptr, ptr, cerr)                `c:"write"`

	Get           func(ptr, ptr, ptr, string, int, *int, cerr) *byte             `c:"get_cf"`
	MayExist      func(ptr, ptr, ptr, string, int, ptr, ptr, ptr, int, ptr) bool `c:"key_may_exist_cf"`
	MultiGet      multiGetCall                                                   `c:"multi_get_cf"`
	PlainGet      func(ptr, ptr, string, int, *int, cerr) *byte                  `c:"get"`
	PlainMultiGet func(ptr, ptr, int, []*byte, []int, []*byte, []int, []*byte)   `c:"multi_get"`
	PlainIter     func(ptr, ptr) ptr                                             `c:"create_iterator"`
	NewIters      func(ptr, ptr, []ptr, []ptr, int, cerr)                        `c:"create_iterators"`
	NewIter       func(ptr, ptr, ptr) ptr                                        `c:"create_iterator_cf"`
	Seek          func(ptr, string, int)                                         `c:"iter_seek"`
	SeekForPrev   func(ptr, string, int)                                         `c:"iter_seek_for_prev"`
	SeekToFirst   func(ptr)                                                      `c:"iter_seek_to_first"`
	SeekToLast    func(ptr)                                                      `c:"iter_seek_to_last"`
	IterError     func(ptr, cerr)                                                `c:"iter_get_error"`
	DestroyIter   func(ptr)                                                      `c:"iter_destroy"`

	Flush         func(ptr, ptr, ptr, cerr)                                            `c:"flush_cf"`
	FlushWAL      func(ptr, bool, cerr)                                                `c:"flush_wal"`
	Compact       func(ptr, ptr, ptr, *byte, int, *byte, int)                          `c:"compact_range_cf_opt"`
	PlainProperty func(ptr, string, *uint64) int32                                     `c:"property_int"`
	Property      func(ptr, ptr, string, *uint64) int32                                `c:"property_int_cf"`
	TextProperty  func(ptr, ptr, string) unsafe.Pointer                                `c:"property_value_cf"`
	Sizes         func(ptr, ptr, int32, []*byte, []int, []*byte, []int, *uint64, cerr) `c:"approximate_sizes_cf"`

	LiveFiles    func(ptr) ptr           `c:"livefiles"`
	FileCount    func(ptr) int32         `c:"livefiles_count"`
	FileName     func(ptr, int32) string `c:"livefiles_name"`
	FileLevel    func(ptr, int32) int32  `c:"livefiles_level"`
	FileFamily   func(ptr, int32) string `c:"livefiles_column_family_name"`
	DestroyFiles func(ptr)               `c:"livefiles_destroy"`
}

type groupFlushCalls struct {
	Flush func(ptr, ptr, []ptr, int32, cerr) `c:"flush_cfs"`
}

// Library is one loaded librocksdb.
type Library struct {
	// Missing names, for each feature that the library lacks, a call that it
	// does not export.
	Missing map[Feature]string

	c             coreCalls
	group         groupFlushCalls
	txn           transactionCalls
	buckets       lockBucketCalls
	twoPhase      twoPhaseCalls
	txnMultiGet   txnMultiGetCalls
	batched       batchedGetCalls
	async         asyncCalls
	ingest        ingestCalls
	copies        copyCalls
	dbOptions     dbOptionCalls
	follower      followerCalls
	strict        strictCalls
	direct        directCalls
	statistics    statisticsCalls
	logger        loggerCalls
	table         tableCalls
	refresh       refreshCalls
	checksums     checksumCalls
	imports       importCalls
	timestamps    timestampCalls
	compactFiles  compactFileCalls
	fileManager   fileManagerCalls
	bufferManager bufferManagerCalls
	// setters has the call that sets each field of a Struct.
	setters map[Feature]uintptr

	// These options are made once, and never changed.
	read, totalOrder, flush ptr
	write                   map[Durability]ptr
	// kept has options that were parsed for earlier opens.
	keptMu sync.Mutex
	kept   map[string]ptr
	// silent is a logger that takes nothing, or 0.
	silent ptr
	// shortenWaits is redirectWaits, once.
	shortenWaits func() error
}

// Durability is how far a write goes before it is acknowledged.
type Durability struct{ NoWAL, Sync bool }

// Load opens the shared library at path.
func Load(path string) (*Library, error) {
	handle, err := purego.Dlopen(path, purego.RTLD_LAZY|purego.RTLD_GLOBAL)
	if err != nil {
		return nil, err
	}
	l := &Library{Missing: map[Feature]string{}, write: map[Durability]ptr{}, kept: map[string]ptr{}}
	if call := cmp.Or(bind(handle, &l.c), bind(handle, &l.direct), bind(handle, &l.table)); call != "" {
		return nil, fmt.Errorf("%s does not export %s, so it is not RocksDB 6.29.5 or later", path, call)
	}
	for feature, call := range map[Feature]string{
		GroupFlush: bind(handle, &l.group), TwoPhase: bind(handle, &l.twoPhase), Follower: l.follower.bind(handle),
		Transactions: bind(handle, &l.txn), TxnMultiGet: bind(handle, &l.txnMultiGet), BatchedGet: bind(handle, &l.batched),
		AsyncIO: bind(handle, &l.async), Ingestion: bind(handle, &l.ingest), Copies: bind(handle, &l.copies),
		DBOptions: bind(handle, &l.dbOptions), Refresh: bind(handle, &l.refresh), Checksums: bind(handle, &l.checksums),
		Imports: bind(handle, &l.imports), Timestamps: bind(handle, &l.timestamps), CompactFiles: bind(handle, &l.compactFiles),
	} {
		if call != "" {
			l.Missing[feature] = call
		}
	}
	l.shortenWaits = sync.OnceValue(func() error { return redirectWaits(path, handle) })
	l.bindSetters(handle)
	l.bindObjects(handle)
	l.strict.bind(handle)
	bind(handle, &l.statistics)
	bind(handle, &l.buckets)
	l.silent = l.silentLogger(handle)
	l.read, l.totalOrder, l.flush = l.c.NewReadOptions(), l.c.NewReadOptions(), l.c.NewFlushOptions()
	l.c.SetTotalOrderSeek(l.totalOrder, true)
	for _, d := range []Durability{{}, {NoWAL: true}, {Sync: true}, {NoWAL: true, Sync: true}} {
		l.write[d] = l.c.NewWriteOptions()
		l.c.SetSync(l.write[d], d.Sync)
		if d.NoWAL {
			l.c.DisableWAL(l.write[d], 1)
		}
	}
	return l, nil
}

// bind fills a struct of calls, and returns the first that is missing.
func bind[Calls any](handle uintptr, calls *Calls) (missing string) {
	for field, value := range reflect.ValueOf(calls).Elem().Fields() {
		name := "rocksdb_" + field.Tag.Get("c")
		if !lookUp(handle, value.Addr().Interface(), name) {
			return name
		}
	}
	return ""
}

func lookUp(handle uintptr, function any, name string) bool {
	found, err := purego.Dlsym(handle, name)
	if bare, ok := function.(*address); ok {
		*bare = address(found)
	} else if err == nil {
		purego.RegisterFunc(function, found)
	}
	return err == nil
}

// try makes a call that reports its error through a char**.
func (l *Library) try(call func(cerr)) error {
	var message *byte
	call(&message)
	if message == nil {
		return nil
	}
	defer l.c.Free(unsafe.Pointer(message))
	return errors.New(unix.BytePtrToString(message))
}

// cStrings makes a char*[].
func cStrings(texts ...string) []*byte {
	list := make([]*byte, len(texts))
	for i, text := range texts {
		list[i] = unsafe.StringData(text + "\x00")
	}
	return list
}

// copied turns bytes that the library owns into a string.
func copied(data *byte, size int) string { return string(unsafe.Slice(data, size)) }
