package register

import (
	"cmp"
	"slices"
	"sort"
)

// group is a write with the reads that only it can explain. With w its write's
// call, f its earliest return and r its latest start, putting group u before v
// is impossible if w(u) > f(v), and otherwise needs u's reads to start
// r(u) - f(v) earlier. A key passes if, and only if, each pair of its groups
// can be put in some order.
type group struct {
	f int64
	// first and last are the reads that give f and r, and lastOf[s] is the last
	// with suspicion s or less; each is -1 if there is none.
	first, last int32
	lastOf      [Suspect]int32
	// soonest is the group with the least f, among this group and those whose writes were called later.
	soonest int32
}

// rival is a group that is concurrent with another, yet fits on neither side of it.
type rival struct {
	group int32
	cost  int64 // of the cheaper order
}

type ranked struct {
	rank  int64
	group int32
}

type scratch struct {
	byF, bySum  []ranked
	place, next []int32
}

// Conflict is a read that starts Lag too late.
type Conflict struct {
	Read int
	Lag  int64
	// Overwritten is when the read's value was certainly no longer current,
	// unless Contested.
	Overwritten int64
	// Contested says that the two writes overlap, and that the read conflicts
	// with a read of the other one.
	Contested bool
	// Certain says that the read is stale even if no such other read is right.
	Certain bool
	newer   int32
}

// Conflicts visits reads that exceed the allowance, in O(n log n). If k.Direct,
// the greatest Lag is exactly how much earlier all reads must start for the
// key to pass. Otherwise it is a lower bound.
func (k *Key) Conflicts(p Allowance, visit func(Conflict)) {
	k.group(p)
	rivals := k.rivals(p)
	source, newer := int32(-1), int32(-1)
	for i := range k.Reads {
		r := &k.Reads[i]
		if r.Ignored {
			continue
		}
		if !r.OneSource {
			source, newer = -1, k.after(r.Source, k.Writes[r.Source].Return)
		} else if r.Source != source {
			source, newer = r.Source, k.after(r.Source, k.groups[r.Source].f)
		}
		start := p.Start(r)
		var c Conflict
		if newer >= 0 && start > k.groups[newer].f {
			c = Conflict{Read: i, Lag: start - k.groups[newer].f, Overwritten: k.groups[newer].f, Certain: true, newer: newer}
		}
		if v, found := rivals[r.Source]; found && r.OneSource {
			f := k.groups[v.group].f
			if lag := min(start-f, v.cost); lag > c.Lag {
				c = Conflict{Read: i, Lag: lag, Overwritten: f, Contested: true, Certain: c.Certain, newer: v.group}
			}
		}
		if c.Lag > 0 {
			visit(c)
		}
	}
}

func (k *Key) group(p Allowance) {
	k.groups = sized(k.groups, len(k.Writes))
	for i := range k.Writes {
		k.groups[i] = group{f: k.Writes[i].Return, first: -1, last: -1, lastOf: [Suspect]int32{-1, -1}}
	}
	for i := range k.Reads {
		r := &k.Reads[i]
		if r.Ignored || !r.OneSource {
			continue
		}
		g, start := &k.groups[r.Source], p.Start(r)
		if r.Return < g.f {
			g.f, g.first = r.Return, int32(i)
		}
		if start > k.start(p, g.last) {
			g.last = int32(i)
		}
		for s := r.Suspicion; s < Suspect; s++ {
			if start > k.start(p, g.lastOf[s]) {
				g.lastOf[s] = int32(i)
			}
		}
	}
	soonest := int32(len(k.groups) - 1)
	for i := soonest; i >= 0; i-- {
		if k.groups[i].f <= k.groups[soonest].f {
			soonest = i
		}
		k.groups[i].soonest = soonest
	}
}

// start is Allowance.Start of a read by its index, or BeforeAll for -1.
func (k *Key) start(p Allowance, read int32) int64 {
	if read < 0 {
		return BeforeAll
	}
	return p.Start(&k.Reads[read])
}

// after returns the group with the least f among those called after t, or -1.
// Write from was called no later than t.
func (k *Key) after(from int32, t int64) int32 {
	rest := k.Writes[from:]
	i := searchNearStart(len(rest), func(i int) bool { return rest[i].Call > t })
	if i == len(rest) {
		return -1
	}
	return k.groups[int(from)+i].soonest
}

// rivals finds the pairs of groups that may come in either order, and cost
// something in both. Putting u before v is the cheaper exactly when r+f is less
// for u. So it takes groups in that order, and pairs each with the least f
// among the remaining ones that may follow it.
func (k *Key) rivals(p Allowance) map[int32]rival {
	s := &k.scratch
	k.rank(p)
	var found map[int32]rival
	for _, entry := range s.bySum {
		u := entry.group
		at := int(s.place[u])
		s.next[at] = int32(at + 1)
		from := at + 1 - searchNearStart(at+1, func(back int) bool { return s.byF[at-back].rank < k.Writes[u].Call })
		if from = s.remaining(from); from == len(s.byF) {
			continue
		}
		v := s.byF[from].group
		cost := k.start(p, k.groups[u].last) - k.groups[v].f
		if cost <= 0 || k.Writes[v].Call > k.groups[u].f {
			continue
		}
		if k.blameScore(p, v, u) > k.blameScore(p, u, v) {
			u, v = v, u
		}
		if found == nil {
			found = map[int32]rival{}
		}
		if cost > found[u].cost {
			found[u] = rival{v, cost}
		}
	}
	return found
}

func (k *Key) rank(p Allowance) {
	s := &k.scratch
	read := 0
	for i := 1; i < len(k.groups); i++ {
		if k.groups[i].last >= 0 {
			read++
		}
	}
	s.byF, s.bySum = sized(s.byF, read)[:0], sized(s.bySum, read)[:0]
	for i := 1; i < len(k.groups); i++ {
		if g := &k.groups[i]; g.last >= 0 {
			s.byF = append(s.byF, ranked{g.f, int32(i)})
			s.bySum = append(s.bySum, ranked{g.f + k.start(p, g.last), int32(i)})
		}
	}
	sortRanked(s.byF)
	sortRanked(s.bySum)
	s.place, s.next = sized(s.place, len(k.groups)), sized(s.next, read+1)
	for i, entry := range s.byF {
		s.place[entry.group], s.next[i] = int32(i), int32(i)
	}
	s.next[read] = int32(read)
}

// remaining returns the first place in byF, from i on, that was not yet taken.
func (s *scratch) remaining(i int) int {
	for int(s.next[i]) != i {
		s.next[i] = s.next[s.next[i]]
		i = int(s.next[i])
	}
	return i
}

// blameScore says how likely u's reads, and not its rival v's, are the stale
// ones. It is higher for a higher suspicion, and if the reads went on past a later write.
func (k *Key) blameScore(p Allowance, u, v int32) (score int) {
	g := &k.groups[u]
	for _, last := range g.lastOf {
		if k.start(p, last) <= k.groups[v].f {
			score += 2
		}
	}
	if newer := k.after(u, g.f); newer >= 0 && k.start(p, g.last) > k.groups[newer].f {
		score++
	}
	return score
}

// Witness is a few operations that exceed an allowance by themselves.
type Witness struct {
	History
	// Blamed is the Op of the read, or compare-and-set, that cannot be explained.
	Blamed int32
	// Newer is the write that it should have seen, if there is one such.
	Newer *Write
	// Partial says that there were too many operations to list.
	Partial bool
	// proof has all the operations that a partial witness needs.
	proof History
}

// Newer returns the write that a conflict's read should have seen.
func (k *Key) Newer(c Conflict) *Write { return &k.Writes[c.newer] }

// Witness proves a conflict that the last call of Conflicts visited.
func (k *Key) Witness(c Conflict) Witness {
	r := k.Reads[c.Read]
	older, newer := &k.groups[r.Source], &k.groups[c.newer]
	reads := []int32{int32(c.Read), newer.first}
	if r.OneSource {
		reads = append(reads, older.first)
	}
	if c.Contested {
		reads = append(reads, newer.last)
	}
	w := Witness{Blamed: r.Op, Newer: new(k.Writes[c.newer])}
	for _, i := range distinct([]int32{0, r.Source, c.newer}) {
		write := k.Writes[i]
		write.CAS = false // what it required is no part of this proof
		w.Writes = append(w.Writes, write)
	}
	for _, i := range distinct(reads) {
		read := k.Reads[i]
		read.Ignored = false // as it was when Conflicts began
		w.Reads = append(w.Reads, read)
	}
	return w
}

// distinct sorts indexes, and drops repeats and -1.
func distinct(list []int32) []int32 {
	slices.Sort(list)
	return slices.DeleteFunc(slices.Compact(list), func(i int32) bool { return i < 0 })
}

func sized[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }

// searchNearStart is sort.Search for an answer that is likely to be near 0.
func searchNearStart(n int, reached func(int) bool) int {
	lo, hi := 0, 1
	for hi < n && !reached(hi) {
		lo, hi = hi+1, 2*hi
	}
	return lo + sort.Search(min(hi, n)-min(lo, n), func(i int) bool { return reached(lo + i) })
}

// sortRanked is linear on a list that is nearly in order, as most are.
func sortRanked(list []ranked) {
	moves := 0
	for i := 1; i < len(list); i++ {
		entry, j := list[i], i
		for ; j > 0 && list[j-1].rank > entry.rank; j-- {
			list[j] = list[j-1]
		}
		list[j] = entry
		moves += i - j
		if moves > 16*len(list) {
			slices.SortFunc(list, func(a, b ranked) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.group, b.group)) })
			return
		}
	}
}
