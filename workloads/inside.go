package workloads

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/inside"
	"github.com/stalemate-dev/stalemate/internal/pace"
)

const (
	// leastInsideRate is the rate from which round trips would cost a core.
	leastInsideRate = 5000
	// handOverTime is how long a node has to take a stream over, before the first operation is due.
	handOverTime = 20 * time.Millisecond
	// logInterval is how often a node's records are logged. Its rings hold tens of times as many.
	logInterval = 2 * time.Millisecond
	// downInterval is how much of a schedule the harness issues before it tries a dead node again.
	downInterval = 2 * time.Millisecond
)

var insideParam = cluster.Param{
	Name: "inside", Type: cluster.Bool,
	Help: "an embedded system's node issues the load itself; the default after a load step, and at max or from 5000/s",
}

// hoster is a Cluster whose nodes can issue load themselves.
type hoster interface {
	// Host is given a stream's requests for each stem of its keys. If the node cannot issue
	// them, the error says why.
	Host(samples []cluster.Request) (inside.Host, error)
}

// placement says who issues a workload's operations.
type placement int

const (
	byHarness placement = iota
	// byNodeIfBenchmark is the default where inside= is offered.
	byNodeIfBenchmark
	byNode
)

func placementOf(params cluster.Params) placement {
	switch {
	case !params.Has(insideParam.Name):
		return byNodeIfBenchmark
	case params.Bool(insideParam.Name, false):
		return byNode
	}
	return byHarness
}

func (r *run) isBenchmark() bool {
	var rate float64
	for _, s := range r.streams {
		rate += s.rate / float64(s.of)
	}
	r.client.mu.Lock()
	defer r.client.mu.Unlock()
	return rate >= leastInsideRate || len(r.client.loads) > 0
}

// findHost sets host or outside, if the stream is meant to be issued inside its node.
func (r *runningStream) findHost() {
	system, embedded := r.client.Cluster.(hoster)
	if r.placement == byNode && !embedded {
		r.outside = errors.New("this system's nodes cannot issue load")
	}
	if !embedded || r.placement == byHarness || r.placement == byNodeIfBenchmark && !r.isBenchmark() {
		return
	}
	var samples []cluster.Request
	for n := range r.keys.Stems {
		for call := &r.call; call != nil; call = call.readFirst {
			op := history.Op{Node: r.call.Node, Kind: history.Kind(call.Verb.Name), Key: r.keys.Name(n)}
			samples = append(samples, cluster.Request{Op: op, Params: call.Params})
		}
	}
	r.host, r.outside = system.Host(samples)
}

// issueInside has the node issue the stream, in each of its lives. Between them the harness
// does, so that the operations which find the node down are recorded too. If it returns an
// error, the node has refused, and the rest of the schedule is still to be issued.
func (r *runningStream) issueInside() error {
	// One thread is what an application would use. Handing over to another costs more than a get.
	r.schedule.Workers = cmp.Or(r.workers, 1)
	kind := history.Kind(r.call.Verb.Name)
	spec := inside.Spec{
		Origin: r.client.inside.origin(r.client.Recorder), Seed: r.seed, Keys: r.keys.Space, Picker: r.keys.picker,
		Gets: kind == history.Get || r.call.readFirst != nil, Puts: kind == history.Put, LongestScan: r.longestScan,
		Shape: shapeOf(r.call.Params), Options: r.host.Options(), ClockOffsets: inside.ClockOffsets(),
	}
	if spec.Puts {
		spec.FirstValue = r.client.values.Add(int64(r.schedule.Limit)) - int64(r.schedule.Limit) + 1
	}
	ids := make([]int, r.schedule.Workers)
	for i := range ids {
		ids[i] = r.client.NewID()
	}
	for r.issuing.Err() == nil && r.schedule.Next < r.schedule.Limit {
		conn, ended, down := r.host.Connect()
		if down != nil {
			r.issueWhileDown(ids[0])
			continue
		}
		spec.Schedule = r.schedule
		spec.Schedule.Early = true
		_, lost := r.client.Recorder.Running()
		session, err := r.client.sessions.start(conn, spec, lost)
		if err != nil {
			return err
		}
		if finished, err := newInsideLog(r, session, spec, ids, lost).follow(ended); err != nil {
			return err
		} else if finished {
			r.host.NoteFinished()
			return nil
		}
	}
	return nil
}

func (r *runningStream) issueWhileDown(id int) {
	part, count := r.schedule, 1
	if !r.closedLoop() {
		count += int(r.rate * downInterval.Seconds())
	}
	part.Workers, part.Limit = 1, min(part.Limit, part.Next+count)
	part.Run(r.issuing, r.run, func(take func() (int, bool)) { r.work(id, take) })
	r.schedule.Next = part.Next
}

// follow logs a session to its end. If the node has died, it returns once that is known, so
// that a crash is in the history before the run can end.
func (l *insideLog) follow(processEnded <-chan struct{}) (finished bool, refusal error) {
	writers := &l.client.inside
	if l.spec.Puts {
		writers.add(l)
	}
	why := l.logUntilEnd()
	l.client.sessions.remove(l.session)
	l.session.Abandon()
	l.logLast(why)
	writers.remove(l)
	if finished, refusal = l.session.Close(); !finished && refusal == nil && errors.Is(why, errNodeEnded) {
		select {
		case <-processEnded:
		case <-l.ctx.Done():
		}
	}
	return finished, refusal
}

var errNodeEnded = errors.New("the node ended")

// logUntilEnd returns why any operation that is still in flight has no answer.
func (l *insideLog) logUntilEnd() error {
	tick := time.NewTicker(logInterval)
	defer tick.Stop()
	stopping, giveUp := l.issuing.Done(), int64(pace.NotStopped)
	for {
		select {
		case <-l.session.Ended:
			return errNodeEnded
		case <-l.ctx.Done():
			return context.Cause(l.ctx)
		case <-stopping:
			l.session.Stop(l.Stopped())
			stopping, giveUp = nil, l.Ran()+int64(l.client.timeout(l.call))
		case <-tick.C:
			l.logFinished()
			if l.Ran() > giveUp {
				return errTimedOut
			}
		}
	}
}

// insideWriters are the streams whose puts a client's nodes are issuing. Any read may have seen
// one of those, so they are logged first. A history that is cut short then explains all its reads.
type insideWriters struct {
	mu sync.Mutex
	// all is replaced, never changed. It is nil until there has been a writer.
	all atomic.Pointer[[]*insideLog]

	measure sync.Once
	zero    int64
}

// origin is measured once, so that all streams keep exactly the same time.
func (w *insideWriters) origin(recorder *history.Recorder) int64 {
	w.measure.Do(func() { w.zero = inside.Origin(recorder.Now) })
	return w.zero
}

func (w *insideWriters) used() bool { return w.all.Load() != nil }

func (w *insideWriters) list() []*insideLog {
	if all := w.all.Load(); all != nil {
		return *all
	}
	return nil
}

func (w *insideWriters) add(l *insideLog) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.all.Store(new(append(slices.Clone(w.list()), l)))
}

func (w *insideWriters) remove(l *insideLog) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.used() {
		w.all.Store(new(slices.DeleteFunc(slices.Clone(w.list()), func(other *insideLog) bool { return other == l })))
	}
}

func (w *insideWriters) logPuts() {
	for _, l := range w.list() {
		l.logPuts()
	}
}
