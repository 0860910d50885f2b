package register

import (
	"cmp"
	"slices"
	"sort"
)

const (
	// maxCore is the most reads, and the most other writes, that a witness lists.
	maxCore = 8
	// stepsPerProbe keeps one hard subset from using up the budget.
	stepsPerProbe = 2_000_000
)

// claim is something that an operation says of the key's value: a read's
// result, or the condition of a compare-and-set. Without any of its claims a
// history can only be easier to explain.
type claim struct {
	read, write int // one is -1
	op          int32
	start, ret  int64
	value       Value
	suspicion   Suspicion
}

// Explain cuts a history that Decide found illegal down to a witness.
func (s *Solver) Explain(h History, p Allowance) Witness {
	if h.Size() > s.windowSize() {
		_, near := s.search(h, p)
		h = s.narrow(h, p, near)
	}
	return s.explain(h, p)
}

// NextWitness is Decide and then Explain, for a history from which the read that an earlier
// witness blamed has been hidden. Violations come in bursts, so it looks near that one first.
func (s *Solver) NextWitness(h History, p Allowance, earlier Witness) (Witness, Answer) {
	if n := len(earlier.Reads); n > 0 && h.Size() > 16*s.windowSize() {
		if part := h.around(earlier.Reads[n-1].Call, 16*s.windowSize(), p); s.fails(part, p) {
			return s.Explain(part, p), Illegal
		}
	}
	answer, near := s.search(h, p)
	if answer != Illegal {
		return Witness{}, answer
	}
	return s.explain(s.narrow(h, p, near), p), Illegal
}

// explain blames the first claim, by suspicion and then by return, that cannot
// join those before it.
func (s *Solver) explain(h History, p Allowance) Witness {
	claims := claimsOf(h, p, BeforeAll, Never)
	fails := func(kept []claim) bool { return s.fails(h.only(kept), p) }
	n := sort.Search(len(claims)-1, func(i int) bool { return fails(claims[:i+1]) })
	blamed := claims[n]
	proof := h.only(claims[:n+1])
	slices.Reverse(claims[:n]) // the nearest make the clearest witness
	var whole bool
	s.within(2*stepsPerProbe+8*stepsPerOp*int64(proof.Size()), func() { claims, whole = core([]claim{blamed}, claims[:n], fails) })

	needed, optional := splitWrites(h, claims)
	with := func(writes []int) History {
		kept := make([]bool, len(h.Writes))
		for _, i := range writes {
			kept[i] = true
		}
		return subset(h, claims, func(i int) bool { return kept[i] })
	}
	if whole {
		needed, whole = core(needed, optional, func(writes []int) bool { return s.fails(with(writes), p) })
	}
	w := Witness{History: with(needed), Blamed: blamed.op, Partial: !whole, proof: proof}
	if extra := len(w.Writes) - 1 - 3*maxCore; extra > 0 {
		w.Writes, w.Partial = slices.Delete(w.Writes, 1, 1+extra), true
	}
	for i := range w.Writes[1:] {
		if write := &w.Writes[i+1]; write.Return < blamed.start {
			w.Newer = write
		}
	}
	if w.Newer != nil && w.Newer.Value == blamed.value {
		w.Newer = nil
	}
	return w
}

// fails reports whether a small share of the budget shows that h is illegal.
func (s *Solver) fails(h History, p Allowance) bool {
	answer, size := Unknown, int64(h.Size())
	if !s.Fast || size <= maxInFlight {
		s.within(stepsPerProbe+8*stepsPerOp*size, func() { answer, _ = s.search(h, p) })
	} else if s.spend(size) { // porcupine seldom finishes what the sweep could not
		s.within(stepsPerWindow+stepsPerOp*size, func() { answer, _ = s.sweep(prepare(h, p)) })
	}
	return answer == Illegal
}

// claimsOf lists the claims of the operations called from one time to another.
func claimsOf(h History, p Allowance, from, to int64) []claim {
	var claims []claim
	for i := h.firstWrite(from); i < len(h.Writes) && h.Writes[i].Call <= to; i++ {
		if w := &h.Writes[i]; w.CAS {
			claims = append(claims, claim{-1, i, w.Op, w.Call, w.Return, w.From, Trusted})
		}
	}
	for i := h.firstRead(from); i < len(h.Reads) && h.Reads[i].Call <= to; i++ {
		if r := &h.Reads[i]; !r.Ignored {
			claims = append(claims, claim{i, -1, r.Op, p.Start(r), r.Return, r.Value, r.Suspicion})
		}
	}
	rank := func(c claim) int {
		if c.ret == Never {
			return -1 // these fail only along with others
		}
		return int(c.suspicion)
	}
	slices.SortStableFunc(claims, func(a, b claim) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.ret, b.ret)) })
	return claims
}

// subset is h with only those claims, and those writes that are wanted and
// called in time to matter.
func subset(h History, claims []claim, wanted func(write int) bool) History {
	var sub History
	horizon, conditional := BeforeAll, map[int]bool{}
	for _, c := range claims {
		if c.ret != Never {
			horizon = max(horizon, c.ret)
		}
		if c.read >= 0 {
			sub.Reads = append(sub.Reads, h.Reads[c.read])
		} else {
			conditional[c.write] = true
		}
	}
	slices.SortFunc(sub.Reads, func(a, b Read) int { return cmp.Compare(a.Op, b.Op) })
	for i, w := range h.Writes {
		if w.Call > horizon {
			break
		}
		if w.CAS = conditional[i]; i == 0 || w.CAS || wanted(i) {
			sub.Writes = append(sub.Writes, w)
		}
	}
	return sub
}

// splitWrites separates the writes that may explain a claim, which a fair
// witness must show, from the rest, which it lists latest first.
func splitWrites(h History, claims []claim) (needed, optional []int) {
	// A write is no use to a claim if another of its value came between them.
	superseded := make([]int64, len(claims))
	for j, c := range claims {
		superseded[j] = BeforeAll
		for _, w := range h.Writes {
			if w.Value == c.value && w.Return < c.start {
				superseded[j] = w.Call
			}
		}
	}
	matters := h.mattersTo(claims)
	for i := len(h.Writes) - 1; i > 0; i-- {
		w, useful := &h.Writes[i], false
		if w.Return == Never && !matters[i] {
			continue
		}
		for j, c := range claims {
			useful = useful || w.Value == c.value && w.Call <= c.ret && w.Return >= superseded[j]
		}
		if useful {
			needed = append(needed, i)
		} else {
			optional = append(optional, i)
		}
	}
	return needed, optional
}

// core adds to kept the few candidates that are needed for a failure. With all the candidates,
// kept must fail. It prefers early candidates, and reports whether it found enough.
func core[T any](kept, candidates []T, fails func([]T) bool) ([]T, bool) {
	for range maxCore {
		if len(candidates) == 0 || fails(kept) {
			return kept, true
		}
		n := searchNearStart(len(candidates)-1, func(i int) bool { return fails(slices.Concat(kept, candidates[:i+1])) })
		kept, candidates = append(kept, candidates[n]), candidates[:n]
	}
	return kept, len(candidates) == 0 || fails(kept)
}

// Confirm has porcupine judge a witness, and drops from it the reads that it
// does not need. For a partial witness it judges the operations that it was cut from.
func (s *Solver) Confirm(w *Witness, p Allowance) Answer {
	if w.Partial {
		return s.Decide(w.proof, p)
	}
	answer := s.Decide(w.History, p)
	for i := len(w.Reads) - 1; i >= 0 && answer == Illegal; i-- {
		fewer := History{w.Writes, slices.Delete(slices.Clone(w.Reads), i, i+1)}
		if w.Reads[i].Op != w.Blamed && s.Decide(fewer, p) == Illegal {
			w.History = fewer
		}
	}
	return answer
}
