package latency

import (
	"strconv"

	"github.com/stalemate-dev/stalemate/history"
)

const (
	// maxUnsentSamples is how many groups a backlog is timed in, and maxUnsent
	// is more than any workload can leave.
	maxUnsentSamples = 2000
	maxUnsent        = 1 << 30
)

// Series is the operations of one kind on one node.
type Series struct{ Op, Node string }

// Sample is one operation, or a group of those that were never sent.
type Sample struct {
	// Series counts from 0, in order of first appearance.
	Series int
	// Index is the line's position in the history.
	Index int
	Row   *history.Row
	// Start is when it was due. End is its return, or for unsent operations the
	// moment when they were given up. An operation that never returned lasts until
	// the run's end, or has history.NoTime if the history marks no end.
	Start, End int64
	// Unanswered says that it was sent, and got an error or nothing. Failing is often quick,
	// so it is timed as a client that tried again would see it: until the next answer in its
	// series, or until the run's end if there is none.
	Unanswered bool
	// Service is like NS, but counts from the call. Both leave out the time in which the
	// harness was suspended.
	Service int64
	ns      int64
	// Count is 1 unless Unsent.
	Count  int
	Unsent bool
}

// Timed reports whether the sample counts for percentiles.
func (s *Sample) Timed() bool { return s.End != history.NoTime && !s.Row.Warmup() }

// NS is the latency. It counts from Start, so that queueing shows.
func (s *Sample) NS() int64 { return s.ns }

// Each visits the clients' operations in order of call, and returns the series
// that they fell into. visit may not keep the sample.
func Each(h *history.History, visit func(*Sample)) []Series { return SuspensionsOf(h).Each(h, visit) }

// Each is the function Each, for a caller that has the history's suspensions already.
func (list Suspensions) Each(h *history.History, visit func(*Sample)) []Series {
	t := table{h: h, suspensions: list}
	end := endOf(h)
	var s Sample
	for i := range h.Len() {
		r, kind := h.Row(i), h.Kind(i)
		switch {
		case kind == history.Unsent:
			t.eachUnsent(i, visit)
		case isTimed(r, kind):
			s = Sample{Series: t.find(kind, r.Node), Index: i, Row: r, Start: start(r), End: r.Return, Count: 1}
			if s.End == history.NoTime && end >= r.Call {
				s.End = end
			}
			if s.End != history.NoTime {
				until := s.End
				s.Unanswered = !t.answered(i)
				if s.Unanswered {
					until = max(until, t.nextAnswer(i, end))
				}
				s.ns, s.Service = t.suspensions.Ran(s.Start, until), t.suspensions.Ran(r.Call, until)
			}
			visit(&s)
		}
	}
	return t.series
}

func isTimed(r *history.Row, kind history.Kind) bool {
	return !r.Fault() && !r.Part() && !r.Audit() && !kind.IsMark() && kind != history.Unsent
}

// endOf returns when a run's steps ended, or history.NoTime. Only marks follow its end.
func endOf(h *history.History) int64 {
	if audit := h.StepsLen(); audit < h.Len() {
		return h.Row(audit).Call
	}
	for i := h.Len() - 1; i >= 0 && h.Kind(i).IsMark(); i-- {
		if h.Kind(i) == history.End {
			return h.Row(i).Call
		}
	}
	return history.NoTime
}

func start(r *history.Row) int64 {
	if r.Due == history.NoTime {
		return r.Call
	}
	return min(r.Due, r.Call)
}

// table numbers the series. Its cache spares nearly every operation the map.
type table struct {
	h           *history.History
	suspensions Suspensions
	series      []Series
	places      map[seriesKey]int
	// recoveries is nil until some operation was not answered.
	recoveries map[seriesKey][]int
	// faults is nil until it is needed. Each ends as late as any that began before it.
	faults []Window
	cache  [64]struct {
		seriesKey
		next int // one more than the place
	}
}

type seriesKey struct {
	node history.Symbol
	kind history.Kind
}

func (t *table) find(kind history.Kind, node history.Symbol) int {
	key, hash := seriesKey{node, kind}, uint(node)*7
	if kind != "" {
		hash += uint(kind[0])
	}
	cached := &t.cache[hash%uint(len(t.cache))]
	if cached.next > 0 && cached.seriesKey == key {
		return cached.next - 1
	}
	place, found := t.places[key]
	if !found {
		if t.places == nil {
			t.places = map[seriesKey]int{}
		}
		place = len(t.series)
		t.places[key], t.series = place, append(t.series, Series{string(kind), t.h.Text(node)})
	}
	cached.seriesKey, cached.next = key, place+1
	return place
}

// eachUnsent spreads a backlog evenly over the time in which it fell due.
func (t *table) eachUnsent(i int, visit func(*Sample)) {
	r, args := t.h.Row(i), t.h.Op(i).Args
	if len(args) != 2 {
		return
	}
	count, err := strconv.Atoi(args[1])
	if err != nil || count < 1 || count > maxUnsent {
		return
	}
	s := Sample{Series: t.find(history.Kind(args[0]), r.Node), Index: i, Row: r, End: r.Call, Unsent: true}
	groups := min(count, maxUnsentSamples)
	for g := range groups {
		s.Start, s.Count = start(r)+(r.Call-start(r))/int64(groups)*int64(g), count*(g+1)/groups-count*g/groups
		s.ns = t.suspensions.Ran(s.Start, s.End)
		visit(&s)
	}
}
