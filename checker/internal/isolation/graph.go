package isolation

// graph has a node for each transaction, and after those the junctions, which only pass edges on.
type graph struct {
	// latest has, for each node, the index of the last arc that leaves it. Index 0 stands for none.
	latest []int32
	arcs   []arc
}

type arc struct {
	Edge
	// earlier is the index of the previous arc that leaves the same node.
	earlier int32
}

// newGraph has room for the usual number of arcs: under two for a step, and three for a transaction's times.
func newGraph(txns, steps int) graph {
	return graph{latest: make([]int32, txns, 2*txns), arcs: make([]arc, 1, 1+2*steps+3*txns)}
}

func (g *graph) addJunction() Ref {
	g.latest = append(g.latest, 0)
	return Ref{Txn: int32(len(g.latest) - 1)}
}

// join adds an edge, unless both steps are in one transaction. It reports whether it did.
func (g *graph) join(from, to Ref, kind Dependency) bool {
	if from.Txn == to.Txn {
		return false
	}
	g.arcs = append(g.arcs, arc{Edge{from, to, kind}, g.latest[from.Txn]})
	g.latest[from.Txn] = int32(len(g.arcs) - 1)
	return true
}

// vertex is twice a node's index. It is one more if a walk may not take a ReadWrite edge next.
type vertex = int32

// walk says which edges may be taken.
type walk struct {
	kinds Dependency
	// apart forbids two ReadWrite edges in a row. Snapshot isolation allows just the cycles that have such a pair.
	apart bool
}

// next returns where an edge leads from a vertex, and whether the walk may take it.
func (w walk) next(from vertex, e *Edge) (to vertex, allowed bool) {
	switch to = 2 * e.To.Txn; {
	case e.Kind == onward:
		return to | from&1, true
	case e.Kind == ReadWrite && w.apart:
		return to | 1, from&1 == 0
	}
	return to, e.Kind&w.kinds != 0
}

// rank fills ranks with a number below 0 for each vertex that the roots lead to. No walk leads to a
// lower number, and vertices that lead to each other have the same. It reports whether there are any of those.
//
// This is Tarjan's algorithm. gonum's recurses, and keeps maps of every node, which a history of millions cannot afford.
func (g *graph) rank(w walk, roots func(yield func(node int32) bool), ranks []int32) (cyclic bool) {
	type frame struct{ vertex, arc, low int32 }
	var path []frame
	// open has the vertices with no rank yet. Until then, ranks has their places in it, from 1.
	var open []vertex
	var rank int32
	enter := func(v vertex) {
		open = append(open, v)
		ranks[v] = int32(len(open))
		path = append(path, frame{v, g.latest[v/2], ranks[v]})
	}
	clear(ranks)
	for root := range roots {
		if ranks[2*root] == 0 {
			enter(2 * root)
		}
		for len(path) > 0 {
			f := &path[len(path)-1]
			if f.arc != 0 {
				a := &g.arcs[f.arc]
				f.arc = a.earlier
				if to, allowed := w.next(f.vertex, &a.Edge); allowed && ranks[to] == 0 {
					enter(to)
				} else if allowed && ranks[to] > 0 {
					f.low = min(f.low, ranks[to])
				}
				continue
			}
			path = path[:len(path)-1]
			if f.low < ranks[f.vertex] {
				path[len(path)-1].low, cyclic = min(path[len(path)-1].low, f.low), true
				continue
			}
			rank--
			for _, v := range open[f.low-1:] {
				ranks[v] = rank
			}
			open = open[:f.low-1]
		}
	}
	return cyclic
}
