package machinecode

import (
	"cmp"
	"slices"
)

// referenceDepth is how far a function without a name is told from its twins by those that it refers to.
const referenceDepth = 3

// pairing finds, for each of our functions, one of theirs that has its name, if any, and its shape.
type pairing struct {
	ours, theirs []digest
	// partner has the index of each of our functions' partners, or -1. taken is by their indexes.
	partner []int
	taken   []bool
	// twins lists their functions by key.
	twins map[key][]int
}

// key is what two functions must share to be paired. after is the name of the nearest named function before them.
type key struct {
	name, after      string
	shape, constants uint64
}

func (d digest) key(withConstants bool) key {
	if withConstants {
		return key{name: d.name, shape: d.shape, constants: d.constants}
	}
	return key{name: d.name, shape: d.shape}
}

// pair goes from the surest evidence to the least sure, since a library has many twins without names.
func pair(ours, theirs []digest) *pairing {
	p := &pairing{ours: ours, theirs: theirs, partner: slices.Repeat([]int{-1}, len(ours)), taken: make([]bool, len(theirs)), twins: map[key][]int{}}
	for i, d := range theirs {
		p.twins[d.key(false)] = append(p.twins[d.key(false)], i)
	}
	for i, d := range ours {
		if namesakes := p.twins[d.key(false)]; d.name != "" && namesakes != nil {
			p.partner[i], p.taken[namesakes[0]] = namesakes[0], true
		}
	}
	for _, withConstants := range []bool{true, false} {
		for i := range ours {
			p.followReferences(i, withConstants)
		}
		p.pairByKey(withConstants, true)
		p.pairByKey(withConstants, false)
	}
	return p
}

// followReferences pairs the functions that one of ours and its partner refer to in the same place.
func (p *pairing) followReferences(i int, withConstants bool) {
	if p.partner[i] < 0 {
		return
	}
	for n, ours := range p.ours[i].unnamed {
		theirs := p.theirs[p.partner[i]].unnamed[n]
		if p.partner[ours] < 0 && !p.taken[theirs] && p.ours[ours].key(withConstants) == p.theirs[theirs].key(withConstants) {
			p.partner[ours], p.taken[theirs] = theirs, true
			p.followReferences(ours, withConstants)
		}
	}
}

// pairByKey pairs the functions that are left, in order.
func (p *pairing) pairByKey(withConstants, byPlace bool) {
	keys := func(digests []digest) (all []key) {
		var after string
		for _, d := range digests {
			k := d.key(withConstants)
			after = cmp.Or(d.name, after)
			if byPlace {
				k.after = after
			}
			all = append(all, k)
		}
		return all
	}
	free := map[key][]int{}
	for i, k := range keys(p.theirs) {
		if !p.taken[i] {
			free[k] = append(free[k], i)
		}
	}
	for i, k := range keys(p.ours) {
		if twins := free[k]; p.partner[i] < 0 && len(twins) > 0 {
			p.partner[i], p.taken[twins[0]], free[k] = twins[0], true, twins[1:]
		}
	}
}

// sameCode reports whether one of our functions has the instructions of its partner, or of a twin of that, and refers to the same functions.
func (p *pairing) sameCode(i int) bool {
	refersAlike := func(theirs int) bool { return p.refersAlike(i, theirs, referenceDepth) }
	return p.partner[i] >= 0 && (refersAlike(p.partner[i]) || slices.ContainsFunc(p.twins[p.ours[i].key(false)], refersAlike))
}

// refersAlike compares the references of two functions of one shape. A reference to a function that has itself
// changed fits any. Otherwise the callers of a changed function would look changed too, and running them would count.
func (p *pairing) refersAlike(ours, theirs, depth int) bool {
	for n, a := range p.ours[ours].unnamed {
		b := p.theirs[theirs].unnamed[n]
		if p.partner[a] < 0 || p.partner[a] == b {
			continue
		}
		if p.ours[a].key(true) != p.theirs[b].key(true) || depth > 0 && !p.refersAlike(a, b, depth-1) {
			return false
		}
	}
	return true
}
