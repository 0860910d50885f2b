package workloads

import (
	"context"
	"math"
	"sort"
	"strconv"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/keys"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

// stream is one verb on one node. Each has its own workers, so that a hung node
// does not take the load off the others.
type stream struct {
	call Call
	pick picker
	// keys is set if pick is its method one.
	keys *keyspace
	// width is about how many keys an operation reads or writes, if more than one.
	width int
	// The streams of one verb take turns: this one has operations index,
	// index+of, and so on, at rate a second between them all.
	index, of int
	rate      float64
}

func (s stream) closedLoop() bool { return math.IsInf(s.rate, 1) }

// length returns how many operations the picker has, or maxOperations if it never ends.
func (s stream) length() int {
	return sort.Search(maxOperations, func(n int) bool {
		_, more := s.pick(draw{n: n})
		return !more
	})
}

// run is what the streams of a started workload share. As a pace.Clock it counts only the time
// in which the harness ran, so a suspension moves the schedule and leaves no backlog.
type run struct {
	*Workload
	client *Client
	// ctx is for the operations. issuing ends earlier, at the stop.
	ctx, issuing context.Context
	// wrote is told of each finished operation.
	wrote func(history.Op)
	// warm is when the warm-up ends.
	warm              int64
	stopped, inserted atomic.Int64
}

func (r *run) Ran() int64 {
	ran, _ := r.client.Recorder.Running()
	return ran
}

func (r *run) Stopped() int64 {
	if r.ctx.Err() != nil {
		return -pace.NotStopped
	}
	return r.stopped.Load()
}

// runningStream issues a stream's operations.
type runningStream struct {
	stream
	*run
	schedule pace.Schedule
	seed     uint64
}

func (r *runningStream) issueAll() {
	began := r.client.Recorder.Now()
	r.schedule.Run(r.issuing, r.run, r.work)
	if r.closedLoop() {
		r.describe(began)
	} else {
		r.recordUnsent()
	}
}

func (r *runningStream) work(take func() (int, bool)) {
	id, call := r.client.NewID(), r.call
	for n, more := take(); more; n, more = take() {
		call.Args, _ = r.pick(draw{n, r.seed, int(r.inserted.Load())})
		ran, lost := r.client.Recorder.Running()
		var due *int64
		if !r.closedLoop() {
			ran = r.schedule.Due(n)
			due = new(ran + lost)
		}
		call.warmup = ran < r.warm
		op := r.client.do(r.ctx, id, call, due)
		if r.finished(n, &op); r.closedLoop() && op.Outcome != history.OK && op.Kind != history.CAS {
			_ = pace.Sleep(r.issuing, pace.AfterFailure)
		}
	}
}

func (r *runningStream) finished(n int, op *history.Op) {
	if op.Outcome == history.OK && r.keys != nil && r.keys.picker.Distribution == keys.New {
		for old := r.inserted.Load(); old <= int64(n) && !r.inserted.CompareAndSwap(old, int64(n)+1); {
			old = r.inserted.Load()
		}
	}
	r.wrote(*op)
}

// describe writes a line on how the stream ran, which its operations cannot tell.
func (r *runningStream) describe(began int64) {
	args := []string{r.call.Verb.Name, history.ClosedLoop}
	if r.schedule.Next >= r.schedule.Limit && r.schedule.Limit < r.length() {
		args = append(args, history.StoppedAt+strconv.Itoa(r.schedule.Limit))
	}
	line := history.Op{Node: r.call.Node, Kind: history.Workload, Outcome: history.OK, Args: args}
	r.client.Recorder.Span(line, began, r.client.Recorder.Now())
}

// recordUnsent writes one line for the operations that fell due, after the
// warm-up, and were never sent. To drop them would hide the worst latencies.
func (r *runningStream) recordUnsent() {
	s, stopped := &r.schedule, r.stopped.Load()
	if s.Next >= s.Limit || stopped == pace.NotStopped {
		return
	}
	due := func(i int) int64 { return s.Due(s.Next + i*s.Stride) }
	left := (s.Limit - s.Next + s.Stride - 1) / s.Stride
	first := sort.Search(left, func(i int) bool { return due(i) >= r.warm })
	end := sort.Search(left, func(i int) bool { return due(i) > stopped })
	if first >= end || stopped-due(first) < pace.StopGrace {
		return
	}
	_, lost := r.client.Recorder.Running()
	r.client.Recorder.Span(history.Op{
		Node: r.call.Node, Kind: history.Unsent, Outcome: history.Fail,
		Args: []string{r.call.Verb.Name, strconv.Itoa(end - first)}, Due: new(due(first) + lost),
	}, stopped+lost, stopped+lost)
}
