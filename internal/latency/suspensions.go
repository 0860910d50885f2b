package latency

import (
	"slices"
	"sort"

	"github.com/stalemate-dev/stalemate/history"
)

// Suspension is a span in which the harness itself did not run.
type Suspension struct {
	From, To int64
	// lostBefore is the length of all the earlier ones.
	lostBefore int64
}

// Suspensions are in order, and do not overlap.
type Suspensions []Suspension

// SuspensionsOf returns those that a history marks.
func SuspensionsOf(h *history.History) Suspensions {
	all, _ := SplitSuspensions(h)
	return all
}

// SplitSuspensions also returns those that were not another side's turn.
func SplitSuspensions(h *history.History) (all, unplanned Suspensions) {
	for i := range h.Len() {
		if h.Kind(i) != history.Suspended {
			continue
		}
		all = all.add(h.Row(i))
		if !slices.Contains(h.Op(i).Args, history.OthersTurn) {
			unplanned = unplanned.add(h.Row(i))
		}
	}
	return all, unplanned
}

// add takes Suspended rows in order of call.
func (list Suspensions) add(r *history.Row) Suspensions {
	switch last := len(list) - 1; {
	case r.Return <= r.Call:
	case last >= 0 && r.Call <= list[last].To:
		list[last].To = max(list[last].To, r.Return)
	default:
		list = append(list, Suspension{r.Call, r.Return, list.LostBefore(r.Call)})
	}
	return list
}

// LostBefore returns how long the harness had been suspended by time t.
func (list Suspensions) LostBefore(t int64) int64 {
	if len(list) == 0 {
		return 0
	}
	return list.search(t)
}

func (list Suspensions) search(t int64) int64 {
	i := sort.Search(len(list), func(i int) bool { return list[i].From >= t }) - 1
	if i < 0 {
		return 0
	}
	return list[i].lostBefore + min(t, list[i].To) - list[i].From
}

// Ran returns how long the harness ran between two times.
func (list Suspensions) Ran(from, to int64) int64 {
	if len(list) == 0 {
		return to - from
	}
	return to - from - (list.search(to) - list.search(from))
}
