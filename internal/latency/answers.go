package latency

import (
	"math"
	"sort"

	"github.com/stalemate-dev/stalemate/history"
)

// answered reports whether the system did what operation i asked. A failure that a step asked for
// is an answer. So is a lost comparison or race, unless a fault may be what failed it.
func (t *table) answered(i int) bool {
	r, kind := t.h.Row(i), t.h.Kind(i)
	switch outcome := r.Outcome(); {
	case outcome == history.OK:
		return true
	case outcome == history.Unknown:
		return false
	case outcome == r.Expect():
		return true
	}
	return r.Outcome() == history.Fail && (kind == history.CAS || kind == history.Create) && !t.inFault(r)
}

func (t *table) inFault(r *history.Row) bool {
	if t.faults == nil {
		t.faults = append([]Window{{From: math.MinInt64, To: math.MinInt64}}, Windows(t.h)...)
		for i := 1; i < len(t.faults); i++ {
			if t.faults[i].To == history.NoTime {
				t.faults[i].To = math.MaxInt64
			}
			t.faults[i].To = max(t.faults[i].To, t.faults[i-1].To)
		}
	}
	begun := sort.Search(len(t.faults), func(i int) bool { return t.faults[i].From > r.Return })
	return t.faults[begun-1].To >= r.Call
}

// nextAnswer returns when the first answered operation after i in its series returned. If there
// is none it returns end, or the last call of a history that marks no end. i must grow from call to call.
func (t *table) nextAnswer(i int, end int64) int64 {
	if t.recoveries == nil {
		t.recoveries = t.findRecoveries()
	}
	key := seriesKey{t.h.Row(i).Node, t.h.Kind(i)}
	later := t.recoveries[key]
	for len(later) > 0 && later[0] < i {
		later = later[1:]
	}
	t.recoveries[key] = later
	switch {
	case len(later) > 0:
		return t.h.Row(later[0]).Return
	case end == history.NoTime:
		return t.h.Row(t.h.Len() - 1).Call
	}
	return end
}

// findRecoveries lists, for each series, the answered operations that follow one which was not.
// A load that follows a leader has also recovered once one of its clients is answered by another node.
func (t *table) findRecoveries() map[seriesKey][]int {
	recoveries, failing := map[seriesKey][]int{}, map[seriesKey]bool{}
	failedIn := map[int]seriesKey{} // by client
	for i := range t.h.Len() {
		r, kind := t.h.Row(i), t.h.Kind(i)
		if paced := r.Due != history.NoTime && t.h.Header.Scenario != "" && isTimed(r, kind); paced && !t.answered(i) {
			failedIn[r.Client()] = seriesKey{r.Node, kind}
		} else if left, failed := failedIn[r.Client()]; paced && failed {
			delete(failedIn, r.Client())
			if left.node != r.Node && failing[left] {
				recoveries[left] = append(recoveries[left], i)
				delete(failing, left)
			}
		}
		switch key := (seriesKey{r.Node, kind}); {
		case !isTimed(r, kind):
		case !t.answered(i):
			failing[key] = true
		case failing[key]:
			recoveries[key] = append(recoveries[key], i)
			delete(failing, key)
		}
	}
	return recoveries
}
