package result

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/reports/internal/chart"
	"github.com/stalemate-dev/stalemate/reports/internal/show"
)

// CaveatNames names what is doubtful about a benchmark's numbers, as in "mostly missed, never
// flushed", or returns "". It goes wherever those numbers are quoted.
func (r Run) CaveatNames() string {
	if r.Benchmark == nil {
		return ""
	}
	var names []string
	for _, c := range r.Benchmark.Caveats {
		names = append(names, strings.ReplaceAll(c.Kind, "-", " "))
	}
	return strings.Join(names, ", ")
}

// Statistics lists the figures of a benchmark, other than its latencies.
func (r Run) Statistics() (facts []show.Fact) {
	b := r.Benchmark
	if b == nil {
		return nil
	}
	for _, s := range b.Searches[:min(len(b.Searches), MaxSearchesShown)] {
		facts = append(facts, show.Fact{Name: "Highest rate", Value: HighestRate(s)})
	}
	if b.HitRate != nil {
		facts = append(facts, show.Fact{Name: "Hit rate", Value: show.Share(*b.HitRate)})
	}
	if b.DiskBytes != nil {
		facts = append(facts, show.Fact{Name: "On disk", Value: show.Size(float64(*b.DiskBytes))})
	}
	if b.WriteAmplification != nil {
		facts = append(facts, show.Fact{Name: "Write amplification", Value: fmt.Sprintf("%.2f", *b.WriteAmplification)})
	}
	if b.BlockCacheBytes != nil && *b.BlockCacheBytes == 0 {
		facts = append(facts, show.Fact{Name: "Block cache", Value: "none"})
	} else if b.BlockCacheBytes != nil {
		facts = append(facts, show.Fact{Name: "Block cache", Value: humanize.IBytes(uint64(*b.BlockCacheBytes))})
	}
	if b.RateLimit != nil {
		facts = append(facts, show.Fact{Name: "Rate limit", Value: humanize.IBytes(uint64(*b.RateLimit)) + "/s"})
	}
	if b.CacheHitRate != nil {
		facts = append(facts, show.Fact{Name: "Cache hits", Value: show.Share(*b.CacheHitRate)})
	}
	if b.StallNS != nil {
		facts = append(facts, show.Fact{Name: "Stalls", Value: show.Span(*b.StallNS)})
	}
	for _, c := range r.Costs[:min(len(r.Costs), chart.Styles)] {
		facts = append(facts, show.Fact{Name: "Cost on " + show.Label(c.Node), Value: show.Length(float64(c.CPUPerOperationNS)) + " of CPU an operation, in " + show.Size(float64(c.PeakBytes))})
	}
	return facts
}

// MaxSearchesShown is how many searches for a rate a page draws.
const MaxSearchesShown = 8

// HighestRate is a search's answer, as in "41k/s with p99 within 2 ms".
func HighestRate(s checker.RateSearch) string {
	answer := "none"
	if s.AtLeast {
		answer = "at least " + show.Rate(*s.Rate)
	} else if s.Rate != nil {
		answer = show.Rate(*s.Rate)
	}
	return answer + " with p99 within " + show.Length(float64(s.P99LimitNS))
}

// Trouble counts the outcomes other than ok, or is empty.
func Trouble(l checker.Latency) string {
	var parts []string
	for i, n := range []int{l.Failed, l.Refused, l.Unknown, l.Unsent, l.Unfinished} {
		if n > 0 {
			parts = append(parts, show.Count(n)+" "+[]string{"failed", "refused", "unknown", "unsent", "unfinished"}[i])
		}
	}
	return strings.Join(parts, ", ")
}

// StalenessLine words the worst staleness of a run.
func StalenessLine(r Run) string {
	switch {
	case r.StalenessNS == nil:
		return "no bound would do"
	case r.StalenessAtLeast:
		return "at least " + show.Span(*r.StalenessNS)
	}
	return show.Span(*r.StalenessNS)
}
