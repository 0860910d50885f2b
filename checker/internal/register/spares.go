package register

import "slices"

// A spare is a write whose outcome is unknown, and which no claim is known to have seen.
// It may take effect at any later time, so the sweep only counts those of each sort.
func (e *event) spare() bool { return e.action == offers || e.ret == Never }

type spareSort struct {
	value, from Value
	conditional bool
}

// pools counts the spares that have been called, and that some situation has not used.
type pools struct {
	numbers map[spareSort]int32
	left    []int
	// conditions lists, for a value, what the conditional spares that write it require.
	conditions map[Value][]Value
}

func (p *pools) add(value, from Value, conditional bool) {
	if p.numbers == nil {
		p.numbers, p.conditions = map[spareSort]int32{}, map[Value][]Value{}
	}
	if !conditional {
		from = Absent
	}
	sort := spareSort{value, from, conditional}
	pool, found := p.numbers[sort]
	if !found {
		pool = int32(len(p.left))
		p.numbers[sort], p.left = pool, append(p.left, 0)
		if conditional {
			p.conditions[value] = append(p.conditions[value], from)
		}
	}
	p.left[pool]++
}

// find returns the pool of a sort if it has a spare beyond those used, or else -1.
func (p *pools) find(value, from Value, conditional bool, used spares) int32 {
	pool, found := p.numbers[spareSort{value, from, conditional}]
	if !found {
		return -1
	}
	first, _ := slices.BinarySearch(used, pool)
	end, _ := slices.BinarySearch(used, pool+1)
	if end-first >= p.left[pool] {
		return -1
	}
	return pool
}

// deductCommon takes the spares that every situation has used out of the pools, to keep their lists short.
func (p *pools) deductCommon(list []situation) {
	if len(list) == 0 {
		return
	}
	common := list[0].used
	for i := 1; i < len(list) && len(common) > 0; i++ {
		common = common.common(list[i].used)
	}
	if len(common) == 0 {
		return
	}
	for _, pool := range common {
		p.left[pool]--
	}
	for i := range list {
		list[i].used, _ = list[i].used.split(common)
	}
}

// spares is a sorted list with the pool of each spare used. Situations share one, so it never changes.
type spares []int32

func (s spares) with(pool int32) spares {
	at, _ := slices.BinarySearch(s, pool)
	return slices.Insert(slices.Clip(s), at, pool)
}

// within reports whether other has at least as many from each pool.
func (s spares) within(other spares) bool {
	for _, pool := range other {
		if len(s) > 0 && s[0] == pool {
			s = s[1:]
		}
	}
	return len(s) == 0
}

func (s spares) common(other spares) spares {
	_, both := s.split(other)
	return both
}

// split parts s into what other lacks and what it has too.
func (s spares) split(other spares) (own, both spares) {
	for _, pool := range s {
		for len(other) > 0 && other[0] < pool {
			other = other[1:]
		}
		if len(other) > 0 && other[0] == pool {
			both, other = append(both, pool), other[1:]
		} else {
			own = append(own, pool)
		}
	}
	return own, both
}
