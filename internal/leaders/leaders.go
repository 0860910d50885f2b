// Package leaders reads a history's changes of leader, for the check and the timeline.
package leaders

import "github.com/stalemate-dev/stalemate/history"

// Period is a time in which a group had one leader, or none.
type Period struct {
	Group string
	// Leader is empty if the group had none.
	Leader string
	// First is the position of the line that begins the period. Last is that of the line that
	// ends it or, if it is Open, of the last line that confirms it.
	First, Last int
	// Open says that the period was not over when the history ended.
	Open bool
	// Previous is the position of the line that began the group's period before, or -1.
	Previous int
}

// Periods returns those of every group, in order of their beginnings.
func Periods(h *history.History) (all []Period) {
	current := map[string]int{}
	for i := range h.Len() {
		if h.Kind(i) != history.LeaderChange || h.Row(i).Fault() {
			continue
		}
		op := h.Op(i)
		if len(op.Args) == 0 {
			continue
		}
		next := Period{Group: op.Args[0], Leader: op.Node, First: i, Last: i, Open: true, Previous: -1}
		if at, found := current[next.Group]; found {
			p := &all[at]
			if p.Last, p.Open = i, p.Leader == next.Leader; p.Open {
				continue
			}
			next.Previous = p.First
		}
		current[next.Group], all = len(all), append(all, next)
	}
	return all
}
