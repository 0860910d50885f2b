package isolation

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

const (
	anyData = WriteWrite | WriteRead | ReadWrite | Update
	// A hunt looks at this many arcs, and one more for each transaction, before it settles for the cycles that it has.
	leastEffort = 1 << 18
)

// hunt looks for the cycles that begin with an edge of some kind, and walk back from there.
// What it finds may have a graver name than the one that it is for.
type hunt struct {
	name  Name
	first Dependency
	back  walk
}

// All hunts but that for G-single walk back by edges like their first. So the ranks say which edges are
// in a cycle, the first try finds one, and no level is left in doubt. The hunt for G-nonadjacent covers G-single.
var (
	g0Hunt          = hunt{G0, WriteWrite, walk{kinds: WriteWrite}}
	g1cHunt         = hunt{G1c, WriteRead, walk{kinds: WriteWrite | WriteRead}}
	singleHunt      = hunt{GSingle, ReadWrite | Update, walk{kinds: WriteWrite | WriteRead | Update}}
	nonadjacentHunt = hunt{GNonadjacent, ReadWrite | Update, walk{kinds: anyData, apart: true}}
	g2Hunt          = hunt{G2Item, ReadWrite, walk{kinds: anyData}}
	realTimeHunt    = hunt{GSingle + RealTimeSuffix, anyData | RealTime, walk{kinds: anyData | RealTime}}
)

// hunter has what the hunts share.
type hunter struct {
	*analysis
	// dataNodes counts the nodes that are not there for real time.
	dataNodes int32
	ranks     []int32
	// reached has how the current search came to each vertex. visited lists those, so that it can be cleared.
	reached             []arrival
	visited, near, next []vertex
	cycle               []Edge
	effort              int
}

type arrival struct {
	from vertex
	arc  int32
}

// findCycles goes from the widest walk to the narrowest, since a graph with no cycle has none in a part of it.
func (a *analysis) findCycles() {
	h := &hunter{analysis: a, dataNodes: int32(len(a.latest))}
	if !h.hunt(g2Hunt) {
		if a.Keeps >= Serializable {
			a.drawRealTime()
			h.hunt(realTimeHunt)
		}
		return
	}
	if !h.hunt(nonadjacentHunt) {
		return
	}
	cyclic := h.prepare(singleHunt.back)
	h.search(singleHunt)
	if cyclic && h.hunt(g1cHunt) {
		h.hunt(g0Hunt)
	}
}

// hunt reports whether the walk has any cycle, and if so searches.
func (h *hunter) hunt(hunt hunt) (cyclic bool) {
	if cyclic = h.prepare(hunt.back); cyclic {
		h.search(hunt)
	}
	return cyclic
}

// prepare ranks the vertices, and reports whether the walk has any cycle.
func (h *hunter) prepare(w walk) (cyclic bool) {
	if vertices := 2 * len(h.latest); len(h.ranks) < vertices {
		h.ranks = make([]int32, vertices)
	}
	return h.rank(w, h.roots, h.ranks)
}

// drawRealTime adds a chain of junctions, in the order in which transactions began. Each leads to
// its transaction and to the next junction, so one edge into it stands for an edge to all that began later.
func (a *analysis) drawRealTime() {
	order := make([]int32, len(a.txns))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(x, y int32) int { return cmp.Compare(a.txns[x].Begin, a.txns[y].Begin) })
	first := int32(len(a.latest))
	for i, txn := range order {
		junction := a.addJunction()
		a.join(junction, Ref{Txn: txn}, onward)
		if i > 0 {
			a.join(Ref{Txn: junction.Txn - 1}, junction, onward)
		}
	}
	for i, at := range order {
		txn := &a.txns[at]
		if txn.Outcome != Committed || txn.Revocable {
			continue
		}
		// Most transactions are short, so the search begins with those that began soon after.
		beganLater, reach := func(j int) bool { return a.txns[order[i+j]].Begin > txn.End }, 16
		for i+reach < len(order) && !beganLater(reach) {
			reach *= 2
		}
		if later := i + sort.Search(min(reach, len(order)-i), beganLater); later < len(order) {
			a.join(Ref{Txn: at}, Ref{Txn: first + int32(later)}, RealTime)
		}
	}
}

// roots has the latest transaction first. The ranks then follow time wherever the edges
// allow, which keeps the search for a way back near the transactions that it joins.
func (h *hunter) roots(yield func(int32) bool) {
	txns := int32(len(h.txns))
	for i := range h.dataNodes {
		if i < txns {
			i = txns - 1 - i
		}
		if !yield(i) {
			return
		}
	}
}

func (h *hunter) isJunction(node int32) bool { return int(node) >= len(h.txns) }

func (h *hunter) search(hunt hunt) {
	if h.reached == nil {
		h.reached = make([]arrival, len(h.ranks))
	}
	h.effort = leastEffort + len(h.txns)
	for node := int32(0); !h.isJunction(node) && h.effort > 0; node++ {
		for at := h.latest[node]; at != 0 && h.effort > 0; at = h.arcs[at].earlier {
			if !h.mayBegin(hunt, &h.arcs[at].Edge) {
				continue
			}
			longest := math.MaxInt
			if best := h.anomaly(hunt.name); best != nil {
				longest = len(best.Cycle)
			}
			if cycle := h.shortestCycle(hunt.back, at, longest); cycle != nil {
				h.note(classify(cycle))
			}
		}
	}
}

func (h *hunter) mayBegin(hunt hunt, e *Edge) bool {
	// Every cycle has an edge that goes back in the history, and with real time few others are in a short one.
	if e.Kind&hunt.first == 0 || hunt == realTimeHunt && e.To.Txn > e.From.Txn && (e.Kind == RealTime || !h.isJunction(e.To.Txn)) {
		return false
	}
	to, _ := hunt.back.next(2*e.From.Txn, e)
	return h.ranks[to] <= h.ranks[2*e.From.Txn]
}

// shortestCycle returns one that begins with an arc and has at most so many transactions, or nil. It is valid until the next call.
func (h *hunter) shortestCycle(back walk, first int32, longest int) []Edge {
	goal := 2 * h.arcs[first].From.Txn
	start, _ := back.next(goal, &h.arcs[first].Edge)
	for _, v := range h.visited {
		h.reached[v] = arrival{}
	}
	h.visited, h.near, h.next = h.visited[:0], h.near[:0], h.next[:0]
	h.reach(start, arrival{goal, first})
	// The search goes breadth first, and a junction adds nothing to the distance.
	for length := 1; length <= longest && len(h.near)+len(h.next) > 0; length++ {
		for i := 0; i < len(h.near); i++ {
			from := h.near[i]
			for at := h.latest[from/2]; at != 0; at = h.arcs[at].earlier {
				h.effort--
				to, allowed := back.next(from, &h.arcs[at].Edge)
				if !allowed || h.ranks[to] > h.ranks[goal] || h.reached[to].arc != 0 {
					continue
				}
				h.reach(to, arrival{from, at})
				if to == goal {
					return h.trace(goal, back.apart)
				}
			}
		}
		h.near, h.next = h.next, h.near[:0]
	}
	return nil
}

func (h *hunter) reach(v vertex, by arrival) {
	h.reached[v], h.visited = by, append(h.visited, v)
	if h.isJunction(v / 2) {
		h.near = append(h.near, v)
	} else {
		h.next = append(h.next, v)
	}
}

// trace follows the search back from its goal, and makes one edge of each passage through junctions.
func (h *hunter) trace(goal vertex, apart bool) []Edge {
	h.cycle = h.cycle[:0]
	for v := goal; v != goal || len(h.cycle) == 0; v = h.reached[v].from {
		e := h.arcs[h.reached[v].arc].Edge
		if h.isJunction(e.To.Txn) {
			passage := &h.cycle[len(h.cycle)-1]
			passage.From, passage.Kind = e.From, e.Kind
		} else {
			h.cycle = append(h.cycle, e)
		}
	}
	slices.Reverse(h.cycle)
	if apart {
		return withoutRepeats(h.cycle)
	}
	return h.cycle
}

// withoutRepeats returns a part of a cycle that passes no transaction twice. A shortest walk comes
// back to one only to put another edge between two ReadWrite edges, so that detour keeps them apart too.
func withoutRepeats(cycle []Edge) []Edge {
	left := map[int32]int{}
	for i, e := range cycle {
		if from, again := left[e.From.Txn]; again && from > 0 {
			return cycle[from:i]
		} else if again {
			return withoutRepeats(cycle[i:])
		}
		left[e.From.Txn] = i
	}
	return cycle
}

// classify names a cycle by its edges.
func classify(cycle []Edge) Anomaly {
	var kinds Dependency
	misses, adjacent := 0, false
	for i, e := range cycle {
		kinds |= e.Kind
		if e.Kind == ReadWrite {
			misses, adjacent = misses+1, adjacent || cycle[(i+1)%len(cycle)].Kind == ReadWrite
		}
	}
	if at := slices.IndexFunc(cycle, func(e Edge) bool { return e.Kind == Update }); misses == 0 && at >= 0 {
		cycle[at].Kind, misses = ReadWrite, 1 // read committed allows the other order of the two appends
	}
	// A cycle is found from each of its edges, and counts once, for its latest transaction.
	latest := slices.MaxFunc(cycle, func(a, b Edge) int { return cmp.Compare(a.From.Txn, b.From.Txn) })
	a := Anomaly{Name: G0, Breaks: ReadCommitted, At: latest.From, Cycle: cycle}
	switch {
	case adjacent:
		a.Name, a.Breaks = G2Item, Serializable
	case misses > 1:
		a.Name, a.Breaks = GNonadjacent, Snapshot
	case misses == 1:
		a.Name, a.Breaks = GSingle, Snapshot
	case kinds&WriteRead != 0:
		a.Name = G1c
	}
	if kinds&RealTime != 0 {
		a.Name, a.Breaks = a.Name+RealTimeSuffix, StrictSerializable
	}
	return a
}
