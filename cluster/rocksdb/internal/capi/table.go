package capi

import (
	"errors"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// RocksDB settles a table's options in the constructor of its factory: there it drops the cache
// for no_block_cache, and mends options that do not go together. A string only edits a factory
// that has been made, and skips all that. So the factory is made again, as an application makes it.

var getTableOptionsFromString = []cxxSymbol{
	{"_ZN7rocksdb35GetBlockBasedTableOptionsFromStringERKNS_13ConfigOptionsERKNS_22BlockBasedTableOptionsERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEPS3_", newStrings},
	{"_ZN7rocksdb35GetBlockBasedTableOptionsFromStringERKNS_13ConfigOptionsERKNS_22BlockBasedTableOptionsERKSsPS3_", oldStrings},
}

type tableCalls struct {
	New          func() ptr       `c:"block_based_options_create"`
	Destroy      func(ptr)        `c:"block_based_options_destroy"`
	SetCache     func(ptr, ptr)   `c:"block_based_options_set_block_cache"`
	SetFactory   func(ptr, ptr)   `c:"options_set_block_based_table_factory"`
	NewCache     func(uint64) ptr `c:"cache_create_lru"`
	DestroyCache func(ptr)        `c:"cache_destroy"`
}

var (
	tableOption = regexp.MustCompile(`^(?:block_based_table_factory=(?:\{(.*?);?\}|(.*))|(?:block_based_)?table_factory\.(.*))$`)
	cacheSize   = regexp.MustCompile(`^block_cache=(\d+)$`)
)

// tableFields returns what the options say of the block-based table. It returns nil if they also
// name a factory of their own, which must stay.
func (o Options) tableFields() (fields []string) {
	for _, text := range o {
		if match := tableOption.FindStringSubmatch(text); match != nil {
			fields = append(fields, match[1]+match[2]+match[3])
		} else if strings.Contains(text, "table_factory") && text != "table_factory=BlockBasedTable" {
			return nil
		}
	}
	return fields
}

// remakeTableFactory gives options a new factory with those fields. Families whose caches have one
// size share a cache, as they do in an application; caches has those that were made so far.
func (l *Library) remakeTableFactory(options ptr, fields []string, caches map[uint64]ptr) error {
	if fields == nil || l.strict.parseTable == nil {
		return nil
	}
	table := l.table.New()
	defer l.table.Destroy(table)
	text, release := l.strict.cxx.newString(strings.Join(fields, ";"))
	defer release()
	// A rocksdb_block_based_table_options_t is a rocksdb::BlockBasedTableOptions.
	if s := l.strict.parseTable(l.strict.config, table, text, table); s.Code != 0 {
		return errors.New("Invalid argument: " + unix.BytePtrToString(s.Message))
	}
	for _, field := range fields {
		if match := cacheSize.FindStringSubmatch(field); match != nil {
			size, _ := strconv.ParseUint(match[1], 10, 64) // the library has just parsed it
			if caches[size] == 0 {
				caches[size] = l.table.NewCache(size)
			}
			l.table.SetCache(table, caches[size])
		}
	}
	l.table.SetFactory(options, table)
	return nil
}

// BlockCacheSize returns the capacity of the default family's block cache, or 0 if it has none.
func (db *DB) BlockCacheSize() int64 {
	var size uint64
	db.c.PlainProperty(db.db, "rocksdb.block-cache-capacity", &size)
	return int64(size)
}
