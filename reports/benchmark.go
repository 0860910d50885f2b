package reports

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/stalemate-dev/stalemate/reports/internal/chart"
)

// caveats names what is doubtful about a benchmark's numbers, as in "mostly missed, never
// flushed", or returns "". It goes wherever those numbers are quoted.
func (r Run) caveats() string {
	if r.Benchmark == nil {
		return ""
	}
	var names []string
	for _, c := range r.Benchmark.Caveats {
		names = append(names, strings.ReplaceAll(c.Kind, "-", " "))
	}
	return strings.Join(names, ", ")
}

// statistics lists the figures of a benchmark, other than its latencies.
func (r Run) statistics() (facts []fact) {
	b := r.Benchmark
	if b == nil {
		return nil
	}
	for _, s := range b.Searches[:min(len(b.Searches), maxSearchesShown)] {
		facts = append(facts, fact{"Highest rate", highestRate(s)})
	}
	if b.HitRate != nil {
		facts = append(facts, fact{"Hit rate", share(*b.HitRate)})
	}
	if b.DiskBytes != nil {
		facts = append(facts, fact{"On disk", size(float64(*b.DiskBytes))})
	}
	if b.WriteAmplification != nil {
		facts = append(facts, fact{"Write amplification", fmt.Sprintf("%.2f", *b.WriteAmplification)})
	}
	if b.BlockCacheBytes != nil && *b.BlockCacheBytes == 0 {
		facts = append(facts, fact{"Block cache", "none"})
	} else if b.BlockCacheBytes != nil {
		facts = append(facts, fact{"Block cache", humanize.IBytes(uint64(*b.BlockCacheBytes))})
	}
	if b.RateLimit != nil {
		facts = append(facts, fact{"Rate limit", humanize.IBytes(uint64(*b.RateLimit)) + "/s"})
	}
	if b.CacheHitRate != nil {
		facts = append(facts, fact{"Cache hits", share(*b.CacheHitRate)})
	}
	if b.StallNS != nil {
		facts = append(facts, fact{"Stalls", span(*b.StallNS)})
	}
	for _, c := range r.Costs[:min(len(r.Costs), chart.Styles)] {
		facts = append(facts, fact{"Cost on " + label(c.Node), length(float64(c.CPUPerOperationNS)) + " of CPU an operation, in " + size(float64(c.PeakBytes))})
	}
	return facts
}

// share writes a fraction as a percentage. It is 0 or 100 only if the fraction is exactly so.
func share(fraction float64) string {
	switch {
	case fraction > 0 && fraction < 0.001:
		return "under 0.1%"
	case fraction > 0.999 && fraction < 1:
		return "over 99.9%"
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*fraction), ".0") + "%"
}

func (t Terminal) benchmark(r Run) {
	if r.Benchmark == nil {
		return
	}
	var figures []string
	for _, f := range r.statistics() {
		figures = append(figures, strings.ToLower(f.Name)+" "+f.Value)
	}
	if figures != nil {
		t.printf("  data\t%s\n", strings.Join(figures, ", "))
	}
	for _, c := range r.Benchmark.Caveats {
		t.printf("  caveat\t%s\n", c.Text)
	}
}
