package workloads

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// maxOperations ends a lane that nobody stopped.
	maxOperations = 100_000_000
	// samples is how many of a lane's calls a plan is shown.
	samples = 64
)

// Workload is load that is planned but not started.
type Workload struct {
	lanes   []lane
	workers int
	// polls are gets that are repeated after each write, for at most within.
	polls  []Call
	within time.Duration
}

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
	wrote, stopPollers := w.startPollers(ctx, c)
	start := c.Recorder.Now()
	for i, l := range w.lanes {
		r := &runningLane{lane: l, client: c, done: wrote, start: start, idle: w.workers, random: rand.New(rand.NewPCG(seed, uint64(i)))}
		running.Go(func() { r.run(ctx, issuing) })
	}
	return sync.OnceFunc(func() {
		cancel()
		running.Wait()
		stopPollers()
	})
}

type runningLane struct {
	lane
	client *Client
	done   func(history.Op)
	start  int64
	random *rand.Rand
	// idle is how many more workers may be started.
	idle    int
	workers sync.WaitGroup
}

type ticket struct {
	args []string
	due  int64
}

// run is open-loop: an operation is due at a time fixed in advance, however long
// earlier ones take, and one that waits for a worker is late by that much.
func (r *runningLane) run(ctx, issuing context.Context) {
	tickets := make(chan ticket)
	defer r.workers.Wait()
	defer close(tickets)
	for n := r.index; n < maxOperations; n += r.of {
		args, more := r.pick(n, r.random)
		if !more {
			return
		}
		t := ticket{args: args, due: r.due(n)}
		if pace.Sleep(issuing, time.Duration(t.due-r.client.Recorder.Now())) != nil || !r.hand(ctx, issuing, tickets, t) {
			r.countUnsent(t.due)
			return
		}
	}
}

func (r *runningLane) due(n int) int64 {
	return r.start + int64(min(float64(n)/r.rate*float64(time.Second), 1<<62))
}

func (r *runningLane) hand(ctx, issuing context.Context, tickets chan ticket, t ticket) bool {
	select {
	case tickets <- t:
		return true
	default:
	}
	if r.idle > 0 {
		r.idle--
		r.workers.Go(func() {
			id, call := r.client.NewID(), r.call
			for t := range tickets {
				call.Args = t.args
				r.done(r.client.do(ctx, id, call, &t.due))
			}
		})
	}
	select {
	case tickets <- t:
		return true
	case <-issuing.Done():
		return false
	}
}

// countUnsent records the backlog of a lane that was stopped while behind.
func (r *runningLane) countUnsent(nextDue int64) {
	behind := time.Duration(r.client.Recorder.Now() - nextDue)
	if unsent := int64(behind.Seconds() * r.rate / float64(r.of)); unsent > 0 && behind > 10*time.Millisecond {
		r.client.Recorder.Mark(history.Op{Node: r.call.Node, Kind: history.Counters, Outcome: history.OK,
			Counters: []history.Counter{{Name: "unsent_" + r.call.Verb.Name, Value: unsent}}})
	}
}
