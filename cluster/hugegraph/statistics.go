package hugegraph

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/metrics"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/history"
)

// storeStatistics gives a Store's RocksDB tickers the names that the checker knows. It adds up
// those with one name.
var storeStatistics = []struct{ name, selector string }{
	{"bytes_received", "rocks_stats_bytes_written"},
	{"bytes_stored", "rocks_stats_flush_write_bytes"},
	{"bytes_stored", "rocks_stats_compact_write_bytes"},
	{"cache_hits", "rocks_stats_block_cache_data_hit"},
	{"cache_misses", "rocks_stats_block_cache_data_miss"},
	{"stall_ns", "rocks_stats_stall_micros * 1000"},
}

// keepsStatistics leaves out a Store whose metrics the user maps. Those are read at the start,
// and a Store repeats its tickers for 30 s after each reading.
func (s *settings) keepsStatistics(n history.Node) bool {
	return n.Role == topology.Store && s.JVM != jvm.Quick && len(s.mappedCounters(n)) == 0
}

// statistics returns a Store's figures for a benchmark, since its start, or none if it cannot answer.
func (r *running) statistics(ctx context.Context, store *topology.Member) []history.Counter {
	ctx, cancel := context.WithTimeout(ctx, metricsTimeout)
	defer cancel()
	// The first page only makes the Store register its tickers.
	_, _ = r.client.Metrics(ctx, store)
	page, _ := r.client.Metrics(ctx, store)
	return statisticsIn(page)
}

func statisticsIn(page string) (counters []history.Counter) {
	for _, s := range storeStatistics {
		selector, _ := metrics.Parse(s.selector) // a test has parsed each
		value, found := selector.Read(page)
		switch last := len(counters) - 1; {
		case !found:
		case last >= 0 && counters[last].Name == s.name:
			counters[last].Value += int64(value)
		default:
			counters = append(counters, history.Counter{Name: s.name, Value: int64(value)})
		}
	}
	return counters
}
