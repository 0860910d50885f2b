package workloads

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/keys"
	"github.com/stalemate-dev/stalemate/internal/pace"
	"github.com/stalemate-dev/stalemate/internal/values"
)

const (
	// maxOperations limits each verb of a workload, and ends a stream that nobody stopped.
	maxOperations = 100_000_000
	// closedLoopKeys is the default for operations=, counted in keys. That many take seconds to judge.
	closedLoopKeys = 5_000_000
	// samplesPerStream is how many of a stream's calls Samples returns.
	samplesPerStream = 64
)

// Workload is load that is planned but not started.
type Workload struct {
	streams []stream
	// workers is workers=, or 0.
	workers   int
	placement placement
	warmup    time.Duration
	// operations is operations=, or 0.
	operations int
	// polls are gets that are repeated after each write, for at most within.
	polls  []Call
	within time.Duration
	// periodic says that the workload repeats one of the system's own verbs.
	periodic bool
}

// Periodic reports whether the workload repeats one of the system's own verbs,
// such as a catch-up. Readers depend on those, so it should be stopped after them.
func (w *Workload) Periodic() bool { return w.periodic }

// Measures reports whether the workload warms up or runs a closed loop, as only a benchmark's does.
func (w *Workload) Measures() bool {
	return w.warmup > 0 || slices.ContainsFunc(w.streams, stream.closedLoop)
}

// addStreams shares a stream's rate among the nodes.
func (w *Workload) addStreams(s stream, nodes []string) {
	for i, node := range nodes {
		s.call.Node, s.index, s.of = node, i, len(nodes)
		if s.rate > 0 {
			w.streams = append(w.streams, s)
		}
	}
}

// CheckLength fails if the workload would issue too many operations of one verb
// in that time.
func (w *Workload) CheckLength(length time.Duration) error {
	due := map[string]float64{}
	for _, s := range w.streams {
		if !s.closedLoop() && s.length() == maxOperations {
			due[s.call.Verb.Name] += s.rate / float64(s.of) * length.Seconds()
		}
	}
	for _, verb := range slices.Sorted(maps.Keys(due)) {
		if math.Round(due[verb]) > maxOperations {
			return fmt.Errorf("%s would be issued %.0f times in %s; the limit is %d, so lower the rate or stop sooner",
				verb, due[verb], length, maxOperations)
		}
	}
	return nil
}

// Size returns what the workload's schedule has in that time. A closed loop has no schedule.
func (w *Workload) Size(length time.Duration) (size history.Size) {
	for _, s := range w.streams {
		if s.closedLoop() {
			continue
		}
		n := int64(min(s.rate*length.Seconds(), float64(s.length())) / float64(s.of))
		size.Operations += n
		if s.call.Verb.Operands == cluster.KeyValue {
			size.Writes += n
		}
		if s.keys != nil && s.keys.picker.Distribution != keys.New {
			size.Busiest += n / int64(s.keys.Size)
		}
	}
	return size
}

// Calls returns one call for each verb and node of the workload, without its arguments. A node may be a selector.
func (w *Workload) Calls() []Call {
	calls := slices.Clone(w.polls)
	for _, s := range w.streams {
		calls = append(calls, s.call)
	}
	return calls
}

// Samples returns the first requests of each stream, for a plan to admit. Their Due is
// set, which tells them from a step's.
func (w *Workload) Samples() (requests []cluster.Request, err error) {
	for _, s := range w.streams {
		for n := range samplesPerStream {
			call, more := s.callFor(draw{n: n})
			if !more {
				break
			}
			req, err := call.Check()
			if err != nil {
				return nil, err
			}
			req.Due = new(int64)
			requests = append(requests, req)
		}
	}
	return requests, nil
}

// Start begins the load. stop issues no more, and waits for those in flight.
func (w *Workload) Start(ctx context.Context, c *Client, seed uint64) (stop func()) {
	issuing, cancel := context.WithCancel(ctx)
	wrote, stopPollers := w.startPollers(ctx, c)
	r := &run{Workload: w, client: c, ctx: ctx, issuing: issuing, wrote: wrote}
	r.stopped.Store(pace.NotStopped)
	streams, start := make([]*runningStream, len(w.streams)), r.Ran()
	for i, s := range w.streams {
		c.use(c.locate(s.call.Node))
		streams[i] = &runningStream{stream: s, run: r, seed: values.Mix(seed + uint64(i))}
		streams[i].findHost()
		if streams[i].host != nil && !s.closedLoop() {
			start = r.Ran() + int64(handOverTime)
		}
	}
	r.warm = start + int64(w.warmup)
	var running sync.WaitGroup
	for _, s := range streams {
		s.schedule = pace.Schedule{Start: start, Rate: s.rate, Burst: s.burst, Next: s.index, Stride: s.of, Limit: w.limit(s.stream)}
		running.Go(s.issueAll)
	}
	return sync.OnceFunc(func() {
		r.stopped.Store(r.Ran())
		cancel()
		running.Wait()
		stopPollers()
	})
}

// limit returns how many operations a stream and those that take turns with it may have.
func (w *Workload) limit(s stream) int {
	switch {
	case !s.closedLoop():
		return s.length()
	case w.operations > 0:
		return min(s.length(), w.operations)
	}
	return min(s.length(), max(1, closedLoopKeys/max(1, s.width)))
}
