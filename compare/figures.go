package compare

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

// leastSamples makes a series a measurement.
const leastSamples = 100

// maxFigures is the most rows in a table.
const maxFigures = 200

// Topic is a group of figures on which a side can win.
type Topic string

// The topics. The empty one is of a figure that only explains the others.
const (
	Size      Topic = "size"
	P99       Topic = "p99"
	P50       Topic = "p50"
	Rate      Topic = "rate"
	Staleness Topic = "staleness"
	CPU       Topic = "CPU"
)

// Unit is what a figure is counted in.
type Unit int

// The units. A Share is a fraction of a whole, and a Ratio is any other plain number.
const (
	Duration Unit = iota
	Bytes
	PerSecond
	Share
	Ratio
)

// Figure is a number that each run gives once.
type Figure struct {
	// Name has the names of operations and nodes as the history gave them, so a view must escape it.
	Name  string
	Topic Topic
	Unit  Unit

	higherIsBetter bool
	// of returns nil if the run does not give the figure.
	of func(*checker.Result) *float64
	// tooFew, if set, reports whether the run had too few samples to fix the figure.
	tooFew func(checker.Result) bool
}

// Loaded reports whether a series has enough samples for its percentiles to be compared.
func Loaded(l checker.Latency) bool { return l.Count >= leastSamples }

// figuresOf lists those that are worth a row for some runs.
func figuresOf(runs []checker.Result) (all []Figure) {
	series, nodes := map[latency.Series]bool{}, map[string]bool{}
	for _, r := range runs {
		for _, l := range r.Latency {
			if Loaded(l) {
				series[latency.Series{Op: l.Op, Node: l.Node}] = true
			}
		}
		for _, s := range r.Staleness {
			nodes[s.Node] = true
		}
	}
	byName := func(a, b latency.Series) int { return cmp.Or(cmp.Compare(a.Op, b.Op), cmp.Compare(a.Node, b.Node)) }
	for _, key := range slices.SortedFunc(maps.Keys(series), byName) {
		all = append(all, seriesFigures(key, runs)...)
	}
	all = append(all, Figure{Name: "worst staleness", Topic: Staleness, of: func(r *checker.Result) *float64 {
		if len(r.Staleness) == 0 {
			return nil
		}
		return asFloat(r.StalenessNS)
	}})
	for _, node := range slices.Sorted(maps.Keys(nodes)) {
		all = appendUnlessZero(all, stalenessOn(node), runs)
	}
	all = slices.Concat(all, benchmarkFigures(runs), costFigures(runs))
	all = slices.DeleteFunc(all, func(f Figure) bool { return f.values(runs) == nil })
	return all[:min(len(all), maxFigures)]
}

func (f Figure) values(runs []checker.Result) (values []float64) {
	for i := range runs {
		if v := f.of(&runs[i]); v != nil {
			values = append(values, *v)
		}
	}
	return values
}

// rounds has the Round of each of the figure's values.
func (f Figure) rounds(runs []checker.Result) (rounds []string) {
	for i := range runs {
		if f.of(&runs[i]) != nil {
			rounds = append(rounds, runs[i].Round)
		}
	}
	return rounds
}

func appendUnlessZero(list []Figure, f Figure, runs []checker.Result) []Figure {
	if slices.ContainsFunc(f.values(runs), func(v float64) bool { return v != 0 }) {
		return append(list, f)
	}
	return list
}

func asFloat(n *int64) *float64 {
	if n == nil {
		return nil
	}
	return new(float64(*n))
}

// latencyOf returns nil if the run has no such series.
func latencyOf(r *checker.Result, key latency.Series) *checker.Latency {
	if i := slices.IndexFunc(r.Latency, func(l checker.Latency) bool { return l.Op == key.Op && l.Node == key.Node }); i >= 0 {
		return &r.Latency[i]
	}
	return nil
}

func seriesFigures(key latency.Series, runs []checker.Result) []Figure {
	series := strings.TrimSuffix(key.Op+" on "+key.Node, " on ")
	row := func(name string, topic Topic, of func(*checker.Latency) *float64) Figure {
		return Figure{Name: name + " of " + series, Topic: topic, of: func(r *checker.Result) *float64 {
			if l := latencyOf(r, key); l != nil && l.Count > 0 {
				return of(l)
			}
			return nil
		}}
	}
	p50 := row("p50", P50, func(l *checker.Latency) *float64 { return asFloat(&l.P50NS) })
	p99 := row("p99", P99, func(l *checker.Latency) *float64 { return asFloat(&l.P99NS) })
	p99.tooFew = func(r checker.Result) bool {
		l := latencyOf(&r, key)
		return l != nil && slices.Contains(l.TooFew, "p99")
	}
	all := []Figure{p50, p99}

	// In a closed loop inside a node, these would repeat the two above.
	timedInside := func(r checker.Result) bool {
		l := latencyOf(&r, key)
		return l != nil && l.Inside != nil && l.Inside.P50NS != l.P50NS
	}
	if slices.ContainsFunc(runs, timedInside) {
		inside := func(topic Topic, of func(*checker.Percentiles) int64) Figure {
			return row("inside "+string(topic), topic, func(l *checker.Latency) *float64 {
				if l.Inside == nil {
					return nil
				}
				return new(float64(of(l.Inside)))
			})
		}
		tail := inside(P99, func(p *checker.Percentiles) int64 { return p.P99NS })
		tail.tooFew = p99.tooFew
		all = append(all, inside(P50, func(p *checker.Percentiles) int64 { return p.P50NS }), tail)
	}

	speed := row("rate", Rate, func(l *checker.Latency) *float64 { return &l.PerSecond })
	speed.Unit, speed.higherIsBetter = PerSecond, true
	rates := speed.values(runs)
	differ := slices.Max(rates) > slices.Min(rates)*(1+leastChange)
	asked := row("", "", func(l *checker.Latency) *float64 {
		return new(l.PerSecond * float64(l.Count) / float64(max(1, l.Count-notOK(l))))
	}).values(runs)
	askedAlike := slices.Max(asked) <= slices.Min(asked)*(1+leastChange)
	if slices.ContainsFunc(runs, func(r checker.Result) bool { return closedLoop(&r) || differ && rateIsResult(&r, key, askedAlike) }) {
		all = append(all, speed)
	}
	failures := row("failures", "", func(l *checker.Latency) *float64 {
		return new(float64(notOK(l)) / float64(l.Count))
	})
	failures.Unit = Share
	return appendUnlessZero(all, failures, runs)
}

func notOK(l *checker.Latency) int { return l.Failed + l.Refused + l.Unknown + l.Unsent }

// rateIsResult is false for a paced load that was answered all but in full, or whose sides asked for
// different rates. Its rate is then little more than the one that the scenario asked for.
func rateIsResult(r *checker.Result, key latency.Series, askedAlike bool) bool {
	if l := latencyOf(r, key); l != nil && (l.Service == nil || askedAlike && float64(notOK(l)) > ManyUnanswered*float64(l.Count)) {
		return true
	}
	return r.Benchmark != nil && len(r.Benchmark.Searches) > 0
}

func closedLoop(r *checker.Result) bool {
	return r.Benchmark != nil && slices.ContainsFunc(r.Benchmark.Caveats, func(c checker.Caveat) bool { return c.Kind == "closed-loop" })
}

func stalenessOn(node string) Figure {
	return Figure{Name: "p99 of staleness on " + node, Topic: Staleness, of: func(r *checker.Result) *float64 {
		if i := slices.IndexFunc(r.Staleness, func(s checker.NodeStaleness) bool { return s.Node == node }); i >= 0 {
			return asFloat(&r.Staleness[i].P99NS)
		}
		return nil
	}}
}

func benchmarkFigures(runs []checker.Result) []Figure {
	from := func(figure func(*checker.Benchmark) *float64) func(*checker.Result) *float64 {
		return func(r *checker.Result) *float64 {
			if r.Benchmark == nil {
				return nil
			}
			return figure(r.Benchmark)
		}
	}
	return appendUnlessZero([]Figure{
		{Name: "size on disk", Topic: Size, Unit: Bytes, of: from(func(b *checker.Benchmark) *float64 { return asFloat(b.DiskBytes) })},
		{Name: "write amplification", Unit: Ratio, of: from(func(b *checker.Benchmark) *float64 { return b.WriteAmplification })},
		{Name: "hit rate", Unit: Share, higherIsBetter: true, of: from(func(b *checker.Benchmark) *float64 { return b.HitRate })},
		{Name: "cache hits", Unit: Share, higherIsBetter: true, of: from(func(b *checker.Benchmark) *float64 { return b.CacheHitRate })},
	}, Figure{Name: "stalls", of: from(func(b *checker.Benchmark) *float64 { return asFloat(b.StallNS) })}, runs)
}

func costFigures(runs []checker.Result) (all []Figure) {
	nodes := map[string]bool{}
	for _, r := range runs {
		for _, c := range r.Costs {
			nodes[c.Node] = true
		}
	}
	for _, node := range slices.Sorted(maps.Keys(nodes)) {
		from := func(figure func(checker.Cost) int64) func(*checker.Result) *float64 {
			return func(r *checker.Result) *float64 {
				if i := slices.IndexFunc(r.Costs, func(c checker.Cost) bool { return c.Node == node }); i >= 0 {
					return new(float64(figure(r.Costs[i])))
				}
				return nil
			}
		}
		all = append(all,
			Figure{Name: "CPU per operation on " + node, Topic: CPU, of: from(func(c checker.Cost) int64 { return c.CPUPerOperationNS })},
			Figure{Name: "peak memory of " + node, Unit: Bytes, of: from(func(c checker.Cost) int64 { return c.PeakBytes })})
	}
	return all
}
