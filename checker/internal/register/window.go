package register

import (
	"cmp"
	"sort"
)

// A window is the claims of a stretch of time, with every write that can bear on them.
// It is easier to explain than the whole history, so a violation in it is one of the whole.
// Windows decide nothing: they keep the search for a witness, or for a bound, near a known violation.

// stepsPerWindow keeps one hard window from using up the budget.
const stepsPerWindow = 200_000

func (s *Solver) windowSize() int { return cmp.Or(s.window, 256) }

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
