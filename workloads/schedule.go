package workloads

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sort"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// maxOperations limits each verb of a workload, and ends a stream that nobody stopped.
	maxOperations = 100_000_000
	// samplesPerStream is how many of a stream's calls Samples returns.
	samplesPerStream = 64
	// stopGrace is how long a stopped stream goes on sending what was already due.
	stopGrace = int64(20 * time.Millisecond)
)

// Workload is load that is planned but not started.
type Workload struct {
	streams []stream
	workers int
	warmup  time.Duration
	// polls are gets that are repeated after each write, for at most within.
	polls  []Call
	within time.Duration
	// periodic says that the workload repeats one of the system's own verbs.
	periodic bool
}

// Periodic reports whether the workload repeats one of the system's own verbs,
// such as a catch-up. Readers depend on those, so it should be stopped after them.
func (w *Workload) Periodic() bool { return w.periodic }

// stream is one verb on one node. Each has its own workers, so that a hung node
// does not take the load off the others.
type stream struct {
	call Call
	pick picker
	// The streams of one verb take turns: this one has operations index,
	// index+of, and so on, at rate a second between them all.
	index, of int
	rate      float64
}

func (w *Workload) addStreams(call Call, nodes []string, rate float64, pick picker) {
	for i, node := range nodes {
		if call.Node = node; rate > 0 {
			w.streams = append(w.streams, stream{call: call, pick: pick, index: i, of: len(nodes), rate: rate})
		}
	}
}

// CheckLength fails if the workload would issue too many operations of one verb
// in that time.
func (w *Workload) CheckLength(length time.Duration) error {
	due := map[string]float64{}
	for _, l := range w.streams {
		if _, endless := l.pick(maxOperations, rand.New(rand.NewPCG(0, 0))); endless {
			due[l.call.Verb.Name] += l.rate / float64(l.of) * length.Seconds()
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

// Samples returns the first requests of each stream, for a plan to admit.
func (w *Workload) Samples() (requests []cluster.Request, err error) {
	for _, l := range w.streams {
		random := rand.New(rand.NewPCG(0, 0))
		for n := range samplesPerStream {
			var more bool
			if l.call.Args, more = l.pick(n, random); !more {
				break
			}
			req, err := l.call.Check()
			if err != nil {
				return nil, err
			}
			requests = append(requests, req)
		}
	}
	return requests, nil
}

// Start begins the load. stop issues no more, and waits for those in flight.
func (w *Workload) Start(ctx context.Context, c *Client, seed uint64) (stop func()) {
	issuing, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	var stopped atomic.Int64
	stopped.Store(math.MaxInt64)
	wrote, stopPollers := w.startPollers(ctx, c)
	start, _ := c.Recorder.Running()
	for i, l := range w.streams {
		r := &runningStream{
			stream: l, client: c, done: wrote, issuing: issuing, start: start, warm: start + int64(w.warmup), stopped: &stopped,
			turn: make(chan struct{}, 1), next: l.index, unstarted: w.workers - 1, random: rand.New(rand.NewPCG(seed, uint64(i))),
		}
		running.Go(func() { r.run(ctx) })
	}
	return sync.OnceFunc(func() {
		ran, _ := c.Recorder.Running()
		stopped.Store(ran)
		cancel()
		running.Wait()
		stopPollers()
	})
}

// runningStream issues a stream's operations open-loop: each is due at a time fixed in
// advance, however long earlier ones take. Free workers take turns to sleep until the next
// operation is due. The worker that wakes also sends, so no hand-over adds to the latency.
type runningStream struct {
	stream
	client  *Client
	done    func(history.Op)
	issuing context.Context
	// These count only the time in which the harness ran, so a suspension moves the
	// schedule and leaves no backlog. The warm-up ends at warm.
	start, warm int64
	stopped     *atomic.Int64
	workers     sync.WaitGroup
	// free counts the workers that have no operation.
	free atomic.Int32

	// turn is a lock. The worker that holds it owns the fields below.
	turn   chan struct{}
	timer  *pace.Timer
	random *rand.Rand
	// next is the operation to send, and unstarted how many more workers may start.
	next, unstarted int
	exhausted       bool
}

func (r *runningStream) run(ctx context.Context) {
	r.timer = pace.NewTimer()
	defer r.timer.Close()
	r.free.Add(1)
	r.work(ctx)
	r.workers.Wait()
	r.recordUnsent()
}

func (r *runningStream) work(ctx context.Context) {
	id, call := r.client.NewID(), r.call
	for {
		args, due, more := r.take(ctx)
		if !more {
			return
		}
		call.Args, call.warmup = args, due < r.warm
		_, lost := r.client.Recorder.Running()
		r.done(r.client.do(ctx, id, call, new(due+lost)))
		r.free.Add(1)
	}
}

// take waits until the next operation is due and returns it. It starts another worker if no
// other is free.
func (r *runningStream) take(ctx context.Context) (args []string, due int64, more bool) {
	r.turn <- struct{}{}
	defer func() { <-r.turn }()
	if !r.exhausted {
		args, more = r.pick(r.next, r.random)
	}
	if r.exhausted = !more || r.next >= maxOperations; r.exhausted {
		return nil, 0, false
	}
	due = r.due(r.next)
	now, _ := r.client.Recorder.Running()
	for ran := now; ran < due; ran, _ = r.client.Recorder.Running() {
		if r.timer.Sleep(r.issuing, time.Duration(due-ran)) != nil {
			return nil, 0, false
		}
	}
	if stopped := r.stopped.Load(); ctx.Err() != nil || due > stopped || now-stopGrace > stopped {
		return nil, 0, false
	}
	if r.next += r.of; r.free.Add(-1) == 0 && r.unstarted > 0 {
		r.unstarted--
		r.free.Add(1)
		r.workers.Go(func() { r.work(ctx) })
	}
	return args, due, true
}

func (r *runningStream) due(n int) int64 {
	return r.start + int64(min(float64(n)/r.rate*float64(time.Second), 1<<62))
}

// recordUnsent writes one line for the operations that fell due, after the
// warm-up, and were never sent. To drop them would hide the worst latencies.
func (r *runningStream) recordUnsent() {
	stopped := r.stopped.Load()
	if r.exhausted || stopped == math.MaxInt64 {
		return
	}
	nth := func(i int) int { return r.next + i*r.of }
	left := (maxOperations - r.next) / r.of
	first := sort.Search(left, func(i int) bool { return r.due(nth(i)) >= r.warm })
	end := sort.Search(left, func(i int) bool {
		_, more := r.pick(nth(i), r.random)
		return !more || r.due(nth(i)) > stopped
	})
	if first >= end || stopped-r.due(nth(first)) < stopGrace {
		return
	}
	_, lost := r.client.Recorder.Running()
	r.client.Recorder.Span(history.Op{
		Node: r.call.Node, Kind: history.Unsent, Outcome: history.Fail,
		Args: []string{r.call.Verb.Name, strconv.Itoa(end - first)}, Due: new(r.due(nth(first)) + lost),
	}, stopped+lost, stopped+lost)
}
