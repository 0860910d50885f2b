package workloads

import (
	"cmp"
	"context"
	"math"
	"sort"
	"strconv"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/inside"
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
	// burst is pace.Schedule's.
	burst int
	// share is the part of rate= that this verb has, or 0 if it has a rate of its own.
	share float64
	// longestScan, unless 0, makes each call a short scan.
	longestScan int
}

// callFor returns the call of one operation, or false when there are no more.
func (s stream) callFor(d draw) (call Call, more bool) {
	call = s.call
	call.Args, more = s.pick(d)
	if s.longestScan > 0 {
		call = s.shortScan(call, d)
	}
	return call, more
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
	// host is nil unless the node issues the stream. If it was meant to and cannot, outside says why.
	host    inside.Host
	outside error
}

func (r *runningStream) issueAll() {
	began := r.client.Recorder.Now()
	if r.host != nil {
		r.outside = r.issueInside()
	}
	if r.host == nil || r.outside != nil {
		r.schedule.Workers = cmp.Or(r.workers, defaultWorkers)
		r.schedule.Run(r.issuing, r.run, func(take func() (int, bool)) { r.work(r.client.NewID(), take) })
	}
	r.describe(began)
	if !r.closedLoop() {
		r.recordUnsent()
	}
}

func (r *runningStream) work(id int, take func() (int, bool)) {
	for n, more := take(); more; n, more = take() {
		// The verb's other nodes carry the load on. With none, the operations are sent, and their failure shows.
		if r.of > 1 && !cluster.IsMember(r.client.Cluster, r.client.locate(r.call.Node)) {
			if r.closedLoop() {
				_ = pace.Sleep(r.issuing, pace.AfterFailure)
			}
			continue
		}
		call, _ := r.callFor(draw{n, r.seed, int(r.inserted.Load())})
		ran, _ := r.client.Recorder.Running()
		var due *int64
		if !r.closedLoop() {
			ran = r.schedule.Due(n)
			due = new(r.client.Recorder.TimeOf(ran))
		}
		call.warmup = ran < r.warm
		op := r.client.do(r.ctx, id, call, due)
		r.noteInsert(n, op.Outcome)
		r.wrote(op)
		if r.closedLoop() && op.Outcome != history.OK && op.Kind != history.CAS {
			_ = pace.Sleep(r.issuing, pace.AfterFailure)
		}
	}
}

// noteInsert lets readers pick the key of operation n, if that added one.
func (r *runningStream) noteInsert(n int, outcome history.Outcome) {
	if outcome == history.OK && r.keys != nil && r.keys.picker.Distribution == keys.New {
		for old := r.inserted.Load(); old <= int64(n) && !r.inserted.CompareAndSwap(old, int64(n)+1); {
			old = r.inserted.Load()
		}
	}
}

// describe writes a line on how the stream ran, if there is something that its operations cannot tell.
func (r *runningStream) describe(began int64) {
	args := []string{r.call.Verb.Name}
	if r.closedLoop() {
		args = append(args, history.ClosedLoop)
		if r.schedule.Next >= r.schedule.Limit && r.schedule.Limit < r.length() {
			args = append(args, history.StoppedAt+strconv.Itoa(r.schedule.Limit))
		}
	}
	if r.outside != nil {
		args = append(args, history.Outside+r.outside.Error())
	} else if r.host != nil {
		args = append(args, history.Inside)
	}
	if len(args) == 1 {
		return
	}
	line := history.Op{Node: r.client.locate(r.call.Node), Kind: history.Workload, Outcome: history.OK, Args: args}
	r.client.Recorder.Span(line, began, r.client.Recorder.Now())
}

// recordUnsent writes one line for the operations that fell due, after the
// warm-up or in a search's trial, and were never sent. To drop them would hide the worst latencies.
func (r *runningStream) recordUnsent() {
	s, stopped := &r.schedule, r.stopped.Load()
	if s.Next >= s.Limit || stopped == pace.NotStopped {
		return
	}
	due := func(i int) int64 { return s.Due(s.Next + i*s.Stride) }
	left := (s.Limit - s.Next + s.Stride - 1) / s.Stride
	trial := r.warmup == endless
	first := sort.Search(left, func(i int) bool { return trial || due(i) >= r.warm })
	end := sort.Search(left, func(i int) bool { return due(i) > stopped })
	if first >= end || stopped-due(first) < pace.StopGrace {
		return
	}
	node := r.client.locate(r.call.Node)
	r.call.tally.count(series{history.Kind(r.call.Verb.Name), node}, end-first, true)
	_, lost := r.client.Recorder.Running()
	r.client.Recorder.Span(history.Op{
		Node: node, Kind: history.Unsent, Outcome: history.Fail, Warmup: trial,
		Args: []string{r.call.Verb.Name, strconv.Itoa(end - first)}, Due: new(r.client.Recorder.TimeOf(due(first))),
	}, stopped+lost, stopped+lost)
}
