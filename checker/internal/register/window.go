package register

import (
	"cmp"
	"sort"
)

// A window is the claims of a stretch of time, with every write that can bear on them.
// It is easier to explain than the whole history, so a violation in it is one of the whole.

// stepsPerWindow keeps one hard window from using up the budget.
const stepsPerWindow = 200_000

func (s *Solver) windowSize() int { return cmp.Or(s.window, 256) }

// slideWindows looks for a violation in each short window, half a window apart. It answers
// Illegal, with the middle of that window, or Unknown.
func (s *Solver) slideWindows(h History, p Allowance) (answer Answer, near int64) {
	// Cutting a window costs a look at all earlier writes, so short ones are cut from long ones.
	size := s.windowSize()
	long := 64 * size
	for _, at := range h.callsEvery(long / 2) {
		part := h
		if h.Size() > long {
			part = h.around(at, long, p)
		}
		for _, near := range part.callsEvery(max(1, size/2)) {
			if !s.spend(int64(len(part.Writes)) / 16) {
				return Unknown, Never
			}
			s.within(stepsPerWindow, func() { answer, _ = s.decideWhole(part.around(near, size, p), p) })
			if answer == Illegal {
				return Illegal, near
			}
		}
		if h.Size() <= long {
			break
		}
	}
	return Unknown, Never
}

// narrow returns the shortest window around a time that fails, or h, which must fail.
func (s *Solver) narrow(h History, p Allowance, near int64) History {
	if size := s.failingSize(h, p, near); size > 0 {
		return h.around(near, size, p)
	}
	return h
}

// failingSize returns the size of the shortest window around a time that fails, or 0.
func (s *Solver) failingSize(h History, p Allowance, near int64) int {
	for size := s.windowSize(); near != Never && size < h.Size(); size *= 4 {
		if s.fails(h.around(near, size, p), p) {
			return size
		}
	}
	return 0
}

// maxRaises limits TightenBounds on a history that grows ever more stale.
const maxRaises = 12

// TightenBounds takes a bound under which h fails and one under which it passes, and brings them
// closer. It bisects only the window that fails, so it goes over all of h just a few times.
func (s *Solver) TightenBounds(h History, fails, passes int64) (int64, int64) {
	for round := 0; round < maxRaises && passes-fails > 1 && h.Size() > s.windowSize(); round++ {
		p := Allowance{Bound: fails + 1}
		answer, near := s.decide(h, p)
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

// callsEvery returns the call of every nth operation.
func (h History) callsEvery(n int) (calls []int64) {
	for w, r := 1, 0; w < len(h.Writes) || r < len(h.Reads); {
		var call int64
		if r == len(h.Reads) || w < len(h.Writes) && h.Writes[w].Call < h.Reads[r].Call {
			call, w = h.Writes[w].Call, w+1
		} else {
			call, r = h.Reads[r].Call, r+1
		}
		if (w+r-2)%n == 0 {
			calls = append(calls, call)
		}
	}
	return calls
}

// around returns the window that reaches up to size/2 reads, and as many writes, to each side of a time.
func (h History) around(t int64, size int, p Allowance) History {
	from, to := BeforeAll, Never
	w, r := h.firstWrite(t), h.firstRead(t)
	if i := w - size/2; i > 0 {
		from = h.Writes[i].Call
	}
	if i := r - size/2; i > 0 {
		from = max(from, h.Reads[i].Call)
	}
	if i := w + size/2; i < len(h.Writes) {
		to = h.Writes[i].Call
	}
	if i := r + size/2; i < len(h.Reads) {
		to = min(to, h.Reads[i].Call)
	}
	return h.only(claimsOf(h, p, from, to))
}

func (h History) firstWrite(t int64) int {
	return sort.Search(len(h.Writes), func(i int) bool { return h.Writes[i].Call >= t })
}

func (h History) firstRead(t int64) int {
	return sort.Search(len(h.Reads), func(i int) bool { return h.Reads[i].Call >= t })
}

// only returns h with no claims but these, and without the writes that cannot bear on them.
func (h History) only(claims []claim) History {
	matters := h.mattersTo(claims)
	return subset(h, claims, func(i int) bool { return matters[i] })
}

// mattersTo says of each write whether it can bear on some claims. One that was certainly
// overwritten before the first of them starts cannot. Of the earlier writes whose outcome is
// unknown, each claim can use only one, and all of a value are alike.
func (h History) mattersTo(claims []claim) []bool {
	start, uses := Never, map[Value]int{}
	for _, c := range claims {
		start = min(start, c.start)
		uses[c.value]++
	}
	matters := make([]bool, len(h.Writes))
	overwritten := BeforeAll
	for i := len(h.Writes) - 1; i > 0; i-- {
		switch w := &h.Writes[i]; {
		case w.Return < start:
			matters[i], overwritten = w.Return >= overwritten, max(overwritten, w.Call)
		case w.Return != Never || w.Call >= start:
			matters[i] = true
		case uses[w.Value] > 0:
			matters[i] = true
			uses[w.Value]--
		}
	}
	return matters
}
