package register

// maxRaises limits tighten on a history that grows ever more stale.
const maxRaises = 12

// Bound returns the smallest bound, from least on, under which a key passes, or Never if there is
// none. If the budget runs out, it returns the smallest that is not known to fail.
func (s *Solver) Bound(k *Key, least int64) (bound int64, exact bool) {
	if answer := s.Decide(k, Allowance{Bound: least}); answer != Illegal {
		return least, answer == Legal
	}
	switch s.Decide(k, Allowance{Bound: Never}) {
	case Illegal:
		return Never, true
	case Unknown:
		return least + 1, false
	}
	// A bound that reaches back to the first write is as good as any longer one.
	fails, passes := least, k.Reads[len(k.Reads)-1].Call-k.Writes[1].Call
	if !s.IsDirect(k) {
		fails, passes = s.tighten(k.History, fails, passes)
	}
	for passes-fails > 1 {
		middle := fails + (passes-fails)/2
		switch s.Decide(k, Allowance{Bound: middle}) {
		case Legal:
			passes = middle
		case Illegal:
			fails = middle
		default:
			return fails + 1, false
		}
	}
	return passes, true
}

// tighten takes a bound under which h fails and one under which it passes, and brings them
// closer. It bisects only the window that fails, so it goes over all of h just a few times.
func (s *Solver) tighten(h History, fails, passes int64) (int64, int64) {
	for round := 0; round < maxRaises && passes-fails > 1 && h.Size() > s.windowSize(); round++ {
		p := Allowance{Bound: fails + 1}
		answer, near := s.search(h, p)
		if answer == Legal {
			return fails, fails + 1
		}
		size := s.failingSize(h, p, near)
		if answer == Unknown || size == 0 {
			break
		}
		fails = p.Bound + int64(searchNearStart(int(passes-p.Bound-1), func(more int) bool {
			wider := Allowance{Bound: p.Bound + 1 + int64(more)}
			return !s.fails(h.around(near, size, wider), wider)
		}))
	}
	return fails, passes
}

// Blame returns an operation that needs all of the bound that Bound found.
func (s *Solver) Blame(k *Key, bound int64) (op int32) {
	p := Allowance{Bound: bound}
	if bound != Never {
		p.Bound--
	}
	if !s.IsDirect(k) {
		return s.Explain(k.History, p).Blamed
	}
	k.Conflicts(p, func(c Conflict) { op = k.Reads[c.Read].Op })
	return op
}
