package hugegraph

import (
	"fmt"
	"testing"
)

func TestAStoresTickersAreAddedUp(t *testing.T) {
	const page = `rocks_stats_bytes_written{graph="00000",} 10.0
rocks_stats_bytes_written{graph="00001",} 20.0
rocks_stats_flush_write_bytes{graph="00000",} 4.0
rocks_stats_compact_write_bytes{graph="00000",} 3.0
rocks_stats_block_cache_data_hit{graph="00000",} 9.0
rocks_stats_block_cache_data_miss{graph="00000",} 1.0
rocks_stats_stall_micros{graph="00000",} 2.0
`
	const want = "[{bytes_received 30} {bytes_stored 7} {cache_hits 9} {cache_misses 1} {stall_ns 2000}]"
	if got := fmt.Sprint(statisticsIn(page)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if got := statisticsIn(""); got != nil {
		t.Errorf("a Store that did not answer gave %v", got)
	}
}
