package capi

import (
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

type statisticsCalls struct {
	Enable   func(ptr)               `c:"options_enable_statistics"`
	Property func(ptr, string) *byte `c:"property_value"`
	// Older releases lack SetLevel, and so time their calls as well as count them.
	SetLevel func(ptr, int32) `c:"options_set_statistics_level"`
}

func (s *statisticsCalls) enable(options ptr) {
	const exceptHistogramOrTimers = 1
	s.Enable(options)
	if s.SetLevel != nil {
		s.SetLevel(options, exceptHistogramOrTimers)
	}
}

// Tickers returns what RocksDB has counted since the open, by names such as
// "rocksdb.block.cache.hit". It is empty without Opening.Statistics.
func (db *DB) Tickers() map[string]int64 {
	text := db.statistics.Property(db.db, "rocksdb.options-statistics")
	defer db.c.Free(unsafe.Pointer(text))
	tickers := map[string]int64{}
	for line := range strings.Lines(unix.BytePtrToString(text)) {
		// A histogram's line has a count too, but not straight after its name.
		if words := strings.Fields(line); len(words) == 4 && words[1] == "COUNT" {
			tickers[words[0]], _ = strconv.ParseInt(words[3], 10, 64)
		}
	}
	return tickers
}
