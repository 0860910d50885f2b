package node

import (
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

// statistics is what a node keeps beside RocksDB's own tickers, from one open to the next.
type statistics struct {
	firstRead sync.Once
	// atFirstRead has the tickers as they stood then.
	atFirstRead map[string]int64
}

// noteRead starts the count of cache hits. Before the first read, only the compactions of a load
// look in the cache, and always miss. The caller holds s.mu.
func (s *server) noteRead() {
	if s.Config.Statistics && s.DB != nil {
		s.statistics.firstRead.Do(func() { s.statistics.atFirstRead = s.DB.Tickers() })
	}
}

// counters returns the figures of a benchmark, by the names that the checker knows.
func (s *server) counters() []history.Counter {
	now, before := s.DB.Tickers(), s.statistics.atFirstRead
	const hits, misses = "rocksdb.block.cache.hit", "rocksdb.block.cache.miss"
	counters := []history.Counter{{Name: "cache_hits", Value: now[hits] - before[hits]}, {Name: "cache_misses", Value: now[misses] - before[misses]}}
	if !s.Config.Mode.Primary() {
		return counters
	}
	return append(counters, []history.Counter{
		{Name: "block_cache_bytes", Value: s.DB.BlockCacheSize()},
		{Name: "disk_bytes", Value: s.DB.Property("rocksdb.live-sst-files-size") + s.DB.Property("rocksdb.live-blob-file-size")},
		{Name: "bytes_received", Value: now["rocksdb.bytes.written"]},
		{Name: "bytes_stored", Value: now["rocksdb.flush.write.bytes"] + now["rocksdb.compact.write.bytes"]},
		{Name: "stall_ns", Value: now["rocksdb.stall.micros"] * int64(time.Microsecond)},
	}...)
}
