package timing

import (
	"fmt"
	"time"

	"github.com/stalemate-dev/stalemate/internal/words"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

const (
	// lateness is the delay past which an operation was not sent on time.
	lateness = int64(10 * time.Millisecond)
	// maxWorkerID is past any id that a run gives out to its workers.
	maxWorkerID = 1 << 22
)

// Generator says how well paced load kept to its schedule, after the warm-up.
type Generator struct {
	// Lag is the generator's own delay: from when an operation was due and its
	// worker free, until its call.
	Lag Percentiles `json:"lag"`
	// Queued counts the operations that waited over 10 ms for a free worker, and
	// Unsent those still waiting when their workload stopped.
	Queued int `json:"queued"`
	Unsent int `json:"unsent"`
	// Behind says that some were unsent, or over 1% were queued or lagged 10 ms.
	Behind bool `json:"behind"`
}

type generatorStats struct {
	Generator
	lag         latency.Distribution
	suspensions latency.Suspensions
	// freed is when each worker's last operation returned.
	freed []int64
}

func (g *generatorStats) add(s *latency.Sample) {
	r := s.Row
	if r.Due == history.NoTime && g.freed == nil {
		return
	}
	if s.Unsent {
		if !r.Warmup() {
			g.Unsent += s.Count
		}
		return
	}
	ready := s.Start
	if id := r.Client(); id >= 0 && id < maxWorkerID {
		for len(g.freed) <= id {
			g.freed = append(g.freed, history.NoTime)
		}
		ready, g.freed[id] = max(ready, min(g.freed[id], r.Call)), r.Return
	}
	if r.Due == history.NoTime || r.Warmup() {
		return
	}
	g.lag.Add(g.suspensions.Ran(ready, r.Call), 1)
	if g.suspensions.Ran(s.Start, ready) > lateness {
		g.Queued++
	}
}

func (g *generatorStats) report(sum *Summary) {
	if lag := summarize(&g.lag); lag != nil {
		g.Lag = *lag
	} else if g.Unsent == 0 {
		return
	}
	warn := func(format string, args ...any) {
		g.Behind, sum.Warnings = true, append(sum.Warnings, "the generator fell behind: "+fmt.Sprintf(format, args...))
	}
	if g.Lag.P99NS > lateness {
		warn("its own delay has a p99 of %s, which the latencies include; the machine is busy", words.Duration(g.Lag.P99NS))
	}
	if g.Queued > g.Lag.Count/100 {
		warn("%d of %d operations waited for a free worker, which their latency includes", g.Queued, g.Lag.Count)
	}
	if g.Unsent > 0 {
		warn("%d operations were due and never sent; they count as having taken until the stop", g.Unsent)
	}
	sum.Generator = new(g.Generator)
}
