// Package checker judges a history.
package checker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/history"
)

const defaultHang = time.Second

// Check judges a history.
func Check(_ context.Context, h *history.History, _ Options) Result {
	return Result{Format: history.Format, Verdict: Inconclusive, Latency: latencies(h), Operations: h.Len(),
		Reasons: []string{"This build has no checks."}}
}

func isMark(k history.Kind) bool {
	return k == history.Exit || k == history.Abort || k == history.Counters || k == history.End
}

func sortedKeys[K cmp.Ordered, V any](m map[K]V) []K { return slices.Sorted(maps.Keys(m)) }
