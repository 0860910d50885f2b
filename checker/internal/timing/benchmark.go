package timing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/history"
)

// leastForBenchmark is how many operations of workloads make a run without faults a benchmark.
const leastForBenchmark = 1000

// Benchmark is what a reader needs, beside the latencies, to judge a run under load. A figure
// is nil if the run does not give it. All but HitRate come from the nodes' own counters.
type Benchmark struct {
	// HitRate is the share of the workloads' gets, after the warm-up, that found their key.
	HitRate *float64 `json:"hit_rate,omitempty"`
	// DiskBytes is the size of the stored data at the end.
	DiskBytes *int64 `json:"disk_bytes,omitempty"`
	// WriteAmplification is the bytes that flushes and compactions wrote, for each byte that clients wrote.
	WriteAmplification *float64 `json:"write_amplification,omitempty"`
	CacheHitRate       *float64 `json:"cache_hit_rate,omitempty"`
	// BlockCacheBytes and RateLimit are the settings that were in force. The limit is on what
	// flushes and compactions write, in bytes a second.
	BlockCacheBytes *int64 `json:"block_cache_bytes,omitempty"`
	RateLimit       *int64 `json:"rate_limit,omitempty"`
	// StallNS is how long the system held writes back.
	StallNS *int64 `json:"stall_ns,omitempty"`
	// Searches has an entry for each search for the highest rate.
	Searches []RateSearch `json:"searches,omitempty"`
	Caveats  []Caveat     `json:"caveats"`
}

// Caveat is a reason why a benchmark's numbers may not mean what they seem to.
type Caveat struct {
	// Kind is mostly-missed, never-flushed, fell-behind, closed-loop, stopped-at-limit or not-inside.
	Kind string `json:"kind"`
	// Text is a sentence that gives the figures, and says what to do.
	Text string `json:"text"`
}

// loadTally is what a history's lines say of its load.
type loadTally struct {
	paced, gets, hits int
	// deliberate says that the scenario loaded keys, warmed up, or ran a closed loop.
	deliberate bool
	workloads  []history.Op
}

func (sum *Summary) tallyLoad() (t loadTally) {
	for i := range sum.h.Len() {
		switch r, kind := sum.h.Row(i), sum.h.Kind(i); {
		case kind == history.Workload:
			t.deliberate, t.workloads = true, append(t.workloads, sum.h.Op(i))
		case kind == history.LoadKeys || r.Warmup():
			t.deliberate = true
		case r.Client() > 0 && !r.Part():
			if r.Due != history.NoTime {
				t.paced++
			}
			if kind == history.Get && r.Outcome() == history.OK && sum.h.Own(i) == nil {
				t.gets++
				if r.Value != history.Null || r.HasMembers() {
					t.hits++
				}
			}
		}
	}
	return t
}

// Benchmark returns nil unless the load was large or deliberate. totals has the nodes' counters, each added up over the nodes.
func (sum *Summary) Benchmark(totals map[string]int64, hasFaults bool) *Benchmark {
	total := func(name string) *int64 {
		if value, found := totals[name]; found {
			return &value
		}
		return nil
	}
	t := sum.tallyLoad()
	if !t.deliberate && (t.paced < leastForBenchmark || hasFaults) {
		return nil
	}
	b := &Benchmark{
		HitRate: ratio(int64(t.hits), int64(t.gets)), DiskBytes: total("disk_bytes"), StallNS: total("stall_ns"), Caveats: []Caveat{},
		BlockCacheBytes: total("block_cache_bytes"), RateLimit: total("rate_limit"),
	}
	flushes, stored, received := total("flushes"), total("bytes_stored"), total("bytes_received")
	// A system may flush a few records of its own. No compression comes near this ratio.
	unflushed := stored != nil && received != nil && 100**stored < *received
	if stored != nil && received != nil && !unflushed {
		b.WriteAmplification = ratio(*stored, *received)
	}
	if hits, misses := total("cache_hits"), total("cache_misses"); hits != nil && misses != nil {
		b.CacheHitRate = ratio(*hits, *hits+*misses)
	}
	if 2*t.hits < t.gets {
		b.add("mostly-missed", "Only %d of %d gets found their key; fill the keys first, with a load step.", t.hits, t.gets)
	}
	if unflushed || flushes != nil && *flushes == 0 {
		b.add("never-flushed", "Next to nothing was flushed, so no file format, compression or cache was measured; load more, or add a flush step.")
	}
	if g := sum.Generator; g != nil && g.Behind {
		b.add("fell-behind", "The load fell behind its schedule, so the latencies include time spent waiting to be sent.")
	}
	for _, w := range t.workloads {
		b.addCaveatsOf(w)
	}
	b.Searches = sum.summarizeSearches(t.workloads)
	return b
}

func (b *Benchmark) addCaveatsOf(workload history.Op) {
	for _, word := range workload.Args[min(1, len(workload.Args)):] {
		what := words.Clip(workload.Args[0]) + " on " + words.Clip(workload.Node)
		if word == history.ClosedLoop {
			b.add("closed-loop", "A rate of max is a closed loop: while the system stalls nothing more is sent, so the percentiles understate stalls.")
		} else if limit, found := strings.CutPrefix(word, history.StoppedAt); found {
			b.add("stopped-at-limit", "The load of %s stopped early, at its limit of %s operations; operations= raises that.", what, words.Clip(limit))
		} else if why, found := strings.CutPrefix(word, history.Outside); found {
			b.add("not-inside", "Each %s took a round trip, and was not issued inside the node: %s.", what, words.Error(why))
		}
	}
}

// add keeps the first caveat of each kind.
func (b *Benchmark) add(kind, format string, args ...any) {
	if !slices.ContainsFunc(b.Caveats, func(c Caveat) bool { return c.Kind == kind }) {
		b.Caveats = append(b.Caveats, Caveat{kind, fmt.Sprintf(format, args...)})
	}
}

func ratio(part, whole int64) *float64 {
	if whole <= 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}
