package reports

import (
	"fmt"
	"maps"
	"slices"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

// The topics on which a headline names winners, in its order.
const (
	topicSize      = "size"
	topicP99       = "p99"
	topicP50       = "p50"
	topicRate      = "rate"
	topicStaleness = "staleness"
)

var topics = []string{topicSize, topicP99, topicP50, topicRate, topicStaleness}

// measure is a figure that each run gives once: a row of a table of sides.
type measure struct {
	name string
	// topic is empty for a measure that only explains the others.
	topic string
	// of returns nil if the run does not give the figure.
	of     func(Run) *float64
	format func(float64) string
	// share says that it is a fraction, whose changes are in points.
	share, higherIsBetter bool
	// tooFew, if set, reports whether the run had too few samples to fix the figure.
	tooFew func(Run) bool
}

// measuresOf lists those that are worth a row for some runs.
func measuresOf(runs []Run) (all []measure) {
	series, nodes := map[latency.Series]bool{}, map[string]bool{}
	for _, r := range runs {
		for _, l := range r.Latency {
			if l.Count >= leastCompared {
				series[latency.Series{Op: l.Op, Node: l.Node}] = true
			}
		}
		for _, s := range r.Staleness {
			nodes[s.Node] = true
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(series), compareSeries) {
		all = append(all, seriesMeasures(key, runs)...)
	}
	all = append(all, measure{name: "worst staleness", topic: topicStaleness, format: length, of: func(r Run) *float64 {
		if len(r.Staleness) == 0 {
			return nil
		}
		return asFloat(r.StalenessNS)
	}})
	for _, node := range slices.Sorted(maps.Keys(nodes)) {
		all = appendUnlessZero(all, stalenessOn(node), runs)
	}
	all = append(all, benchmarkMeasures(runs)...)
	all = slices.DeleteFunc(all, func(m measure) bool { return m.values(runs) == nil })
	return all[:min(len(all), maxRows)]
}

func (m measure) values(runs []Run) (values []float64) {
	for _, r := range runs {
		if v := m.of(r); v != nil {
			values = append(values, *v)
		}
	}
	return values
}

func appendUnlessZero(list []measure, m measure, runs []Run) []measure {
	if slices.ContainsFunc(m.values(runs), func(v float64) bool { return v != 0 }) {
		return append(list, m)
	}
	return list
}

func asFloat(n *int64) *float64 {
	if n == nil {
		return nil
	}
	return new(float64(*n))
}

func (r Run) series(key latency.Series) *checker.Latency {
	if i := slices.IndexFunc(r.Latency, func(l checker.Latency) bool { return l.Op == key.Op && l.Node == key.Node }); i >= 0 {
		return &r.Latency[i]
	}
	return nil
}

func seriesMeasures(key latency.Series, runs []Run) []measure {
	row := func(name, topic string, of func(*checker.Latency) *float64) measure {
		return measure{name: name + " of " + seriesName(key), topic: topic, format: length, of: func(r Run) *float64 {
			if l := r.series(key); l != nil && l.Count > 0 {
				return of(l)
			}
			return nil
		}}
	}
	p50 := row("p50", topicP50, func(l *checker.Latency) *float64 { return asFloat(&l.P50NS) })
	p99 := row("p99", topicP99, func(l *checker.Latency) *float64 { return asFloat(&l.P99NS) })
	p99.tooFew = func(r Run) bool { return r.series(key) != nil && slices.Contains(r.series(key).TooFew, "p99") }
	all := []measure{p50, p99}

	// In a closed loop inside a node, these would repeat the two above.
	if slices.ContainsFunc(runs, func(r Run) bool { l := r.series(key); return l != nil && l.Inside != nil && l.Inside.P50NS != l.P50NS }) {
		inside := func(name string, of func(*checker.Percentiles) int64) measure {
			return row("inside "+name, name, func(l *checker.Latency) *float64 {
				if l.Inside == nil {
					return nil
				}
				return new(float64(of(l.Inside)))
			})
		}
		tail := inside(topicP99, func(p *checker.Percentiles) int64 { return p.P99NS })
		tail.tooFew = p99.tooFew
		all = append(all, inside(topicP50, func(p *checker.Percentiles) int64 { return p.P50NS }), tail)
	}

	speed := row("rate", topicRate, func(l *checker.Latency) *float64 { return &l.PerSecond })
	speed.format, speed.higherIsBetter = rate, true
	rates := speed.values(runs)
	differ := slices.Max(rates) > slices.Min(rates)*(1+leastChange)
	if slices.ContainsFunc(runs, func(r Run) bool { return r.closedLoop() || differ && r.rateIsResult(key) }) {
		all = append(all, speed)
	}
	failures := row("failures", "", func(l *checker.Latency) *float64 {
		return new(float64(notOK(l)) / float64(l.Count))
	})
	failures.format, failures.share = share, true
	return appendUnlessZero(all, failures, runs)
}

func notOK(l *checker.Latency) int { return l.Failed + l.Refused + l.Unknown + l.Unsent }

// rateIsResult is false for a paced load that was answered in full and on time, whose rate is
// only the one that the scenario asked for.
func (r Run) rateIsResult(key latency.Series) bool {
	if l := r.series(key); l != nil && (l.Service == nil || notOK(l) > 0) {
		return true
	}
	return r.Generator != nil && r.Generator.Behind || r.Benchmark != nil && len(r.Benchmark.Searches) > 0
}

func (r Run) closedLoop() bool {
	return r.Benchmark != nil && slices.ContainsFunc(r.Benchmark.Caveats, func(c checker.Caveat) bool { return c.Kind == "closed-loop" })
}

func stalenessOn(node string) measure {
	return measure{name: "p99 of staleness on " + label(node), topic: topicStaleness, format: length, of: func(r Run) *float64 {
		if i := slices.IndexFunc(r.Staleness, func(s checker.NodeStaleness) bool { return s.Node == node }); i >= 0 {
			return asFloat(&r.Staleness[i].P99NS)
		}
		return nil
	}}
}

func benchmarkMeasures(runs []Run) []measure {
	from := func(figure func(*checker.Benchmark) *float64) func(Run) *float64 {
		return func(r Run) *float64 {
			if r.Benchmark == nil {
				return nil
			}
			return figure(r.Benchmark)
		}
	}
	hundredths := func(v float64) string { return fmt.Sprintf("%.2f", v) }
	return appendUnlessZero([]measure{
		{name: "size on disk", topic: topicSize, format: size, of: from(func(b *checker.Benchmark) *float64 { return asFloat(b.DiskBytes) })},
		{name: "write amplification", format: hundredths, of: from(func(b *checker.Benchmark) *float64 { return b.WriteAmplification })},
		{name: "hit rate", format: share, share: true, higherIsBetter: true, of: from(func(b *checker.Benchmark) *float64 { return b.HitRate })},
		{name: "cache hits", format: share, share: true, higherIsBetter: true, of: from(func(b *checker.Benchmark) *float64 { return b.CacheHitRate })},
	}, measure{name: "stalls", format: length, of: from(func(b *checker.Benchmark) *float64 { return asFloat(b.StallNS) })}, runs)
}
