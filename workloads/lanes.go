package workloads

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"runtime"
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
	// maxOperations limits each verb of a workload, and ends a lane that nobody stopped.
	maxOperations = 100_000_000
	// samples is how many of a lane's calls a plan is shown.
	samples = 64
	// A workload with a lane of ballastRate a second holds ballastSize.
	ballastRate, ballastSize = 1000, 32 << 20
	// grace is how long a stopped lane goes on sending what was already due.
	grace = int64(20 * time.Millisecond)
)

// Workload is load that is planned but not started.
type Workload struct {
	lanes   []lane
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

// lane is one verb on one node. Each has its own workers, so that a hung node
// does not take the load off the others.
type lane struct {
	call Call
	pick picker
	// The lanes of one verb take turns: this one has operations index,
	// index+of, and so on, at rate a second between them all.
	index, of int
	rate      float64
}

func (w *Workload) addLanes(call Call, nodes []string, rate float64, pick picker) {
	for i, node := range nodes {
		if call.Node = node; rate > 0 {
			w.lanes = append(w.lanes, lane{call: call, pick: pick, index: i, of: len(nodes), rate: rate})
		}
	}
}

// CheckLength fails if the workload would issue too many operations of one verb
// in that time.
func (w *Workload) CheckLength(length time.Duration) error {
	due := map[string]float64{}
	for _, l := range w.lanes {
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

// Samples returns the first requests of each lane, for a plan to admit.
func (w *Workload) Samples() (requests []cluster.Request, err error) {
	for _, l := range w.lanes {
		random := rand.New(rand.NewPCG(0, 0))
		for n := range samples {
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
	ballast := w.ballast()
	wrote, stopPollers := w.startPollers(ctx, c)
	start, _ := c.Recorder.Running()
	for i, l := range w.lanes {
		r := &runningLane{
			lane: l, client: c, done: wrote, issuing: issuing, start: start, warm: start + int64(w.warmup), stopped: &stopped,
			turn: make(chan struct{}, 1), next: l.index, spare: w.workers - 1, random: rand.New(rand.NewPCG(seed, uint64(i))),
		}
		running.Go(func() { r.run(ctx) })
	}
	return sync.OnceFunc(func() {
		ran, _ := c.Recorder.Running()
		stopped.Store(ran)
		cancel()
		running.Wait()
		stopPollers()
		runtime.KeepAlive(ballast)
	})
}

// ballast is memory for a fast workload to hold. The harness's own heap is so
// small that it would otherwise be collected many times a second, which takes
// CPU from the load and adds to the latencies.
func (w *Workload) ballast() []byte {
	if !slices.ContainsFunc(w.lanes, func(l lane) bool { return l.rate >= ballastRate }) {
		return nil
	}
	return make([]byte, ballastSize)
}

// runningLane is open-loop: an operation is due at a time fixed in advance,
// however long earlier ones take, and one that waits for a worker is late by
// that much. Free workers take turns to sleep until the next is due, so no
// hand-over lies between waking and sending.
type runningLane struct {
	lane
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

	// turn has room for one worker, which owns the fields below.
	turn   chan struct{}
	timer  *pace.Timer
	random *rand.Rand
	// next is the operation to send, and spare how many more workers may start.
	next, spare int
	exhausted   bool
}

func (r *runningLane) run(ctx context.Context) {
	r.timer = pace.NewTimer()
	defer r.timer.Close()
	r.free.Add(1)
	r.work(ctx)
	r.workers.Wait()
	r.recordUnsent()
}

func (r *runningLane) work(ctx context.Context) {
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

// take returns the next operation once it is due, and sees to it that another
// worker is there for the one after.
func (r *runningLane) take(ctx context.Context) (args []string, due int64, more bool) {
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
	if stopped := r.stopped.Load(); ctx.Err() != nil || due > stopped || now-grace > stopped {
		return nil, 0, false
	}
	if r.next += r.of; r.free.Add(-1) == 0 && r.spare > 0 {
		r.spare--
		r.free.Add(1)
		r.workers.Go(func() { r.work(ctx) })
	}
	return args, due, true
}

func (r *runningLane) due(n int) int64 {
	return r.start + int64(min(float64(n)/r.rate*float64(time.Second), 1<<62))
}

// recordUnsent writes one line for the operations that fell due, after the
// warm-up, and were never sent. To drop them would hide the worst latencies.
func (r *runningLane) recordUnsent() {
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
	if first >= end || stopped-r.due(nth(first)) < grace {
		return
	}
	_, lost := r.client.Recorder.Running()
	r.client.Recorder.Span(history.Op{
		Node: r.call.Node, Kind: history.Unsent, Outcome: history.Fail,
		Args: []string{r.call.Verb.Name, strconv.Itoa(end - first)}, Due: new(r.due(nth(first)) + lost),
	}, stopped+lost, stopped+lost)
}
