package hugegraph

import (
	"github.com/stalemate-dev/stalemate/cluster"
)

// data is the base of the themes with vertices and edges. Each read must be right whichever way it goes.
func (s scale) data(weight, length int) cluster.Theme {
	t := s.base(weight, length, "checks.linearizable=true", "checks.lost-reads=true")
	t.Pools = append(t.Pools, pool("store", s.stores...), pool("name", "a", "b", "c", "d"), pool("end", "out", "in"), pool("size", "1", "2", "500"))
	return t
}

// replicas moves the partitions' leaders about, and stops and parts Stores, under writes and reads.
func (s scale) replicas(partitions bool) cluster.Theme {
	t := s.data(16, 8)
	brief := " expect=any timeout=" + s.of(0.25)
	t.Opening = []string{"batch {writer} vertex:a vertex:b vertex:c vertex:d expect=any", "batch {writer} edge:a.b edge:b.c expect=any"}
	t.Closing = []string{"heal", "await-replicas store expect=any timeout=1m", "get {server} vertex:{name} expect=any", "scan {server} vertex: expect=any"}
	t.Moves = []cluster.Move{
		{Step: "put {server} vertex:{name}" + brief, Weight: 25},
		{Step: "delete {server} vertex:{name}" + brief, Weight: 5, Share: 0.4},
		{Step: "get {server} vertex:{name}" + brief, Weight: 25},
		{Step: "scan {server} vertex:" + brief, Weight: 10, Share: 0.5},
		{Step: "put {server} edge:{name}.{other-name}" + brief, Weight: 10, Share: 0.5},
		{Step: "get {server} edge:a.b via={end}" + brief, Weight: 10, Share: 0.5},
		{Step: "transfer {store} expect=any", Weight: 15, Share: 0.5, Unless: "down"},
		{Step: "snapshot {store} expect=any", Weight: 6, Share: 0.4, Unless: "down"},
		{Step: "kill {store}", Weight: 10, Share: 0.3, Unless: "down", Gives: "down", Undo: []string{"restart {store}"}},
		{Step: "pause {store}", Weight: 10, Share: 0.3, Unless: "down", Gives: "down", Undo: []string{"resume {store}"}},
		{ // A partition that no packet meets has not landed, so the Server is made to need that Store.
			Step: "transfer {store} expect=any", Weight: 10, Share: 0.3, Unless: "down", Gives: "down",
			Then: []string{"partition {server} {store}", "put {server} vertex:{name}" + brief}, Undo: []string{"rejoin {server}"},
		},
	}
	if partitions { // raft's links go through no proxy
		t.Moves = append(t.Moves, cluster.Move{
			Step: "partition {store} store", Weight: 15, Share: 0.4, Unless: "down", Gives: "down", Then: []string{"sleep {lag}"}, Undo: []string{"rejoin {store}"},
		})
	}
	return t
}

// queries reads typed vertices and edges in every way, with no fault. Servers get the bound to hear of an index.
func (s scale) queries() cluster.Theme {
	t := s.data(8, 10)
	t.Pools = append(t.Pools, pool("index", "secondary", "range"), pool("many", "200", "500", "501"), pool("many-keys", "{000..519}"))
	// Each Server caches the label. In a wave another case's reload may do that, and the case would then not fail alone.
	t.Opening = []string{"put {server} typed:p.a expect=any", "put {writer} edge:a.b expect=any"}
	t.Closing = []string{"scan {server} typed:p. page={many} expect=any", "scan {server} edge: expect=any"}
	t.Moves = []cluster.Move{
		{Step: "put {server} typed:p.{name} expect=any", Weight: 20},
		{Step: "delete {server} typed:p.{name} expect=any", Weight: 6, Share: 0.5},
		{Step: "get {server} typed:p.{name} expect=any", Weight: 8},
		{Step: "create-index {server} p {index} expect=any", Weight: 20, Share: 0.4, Unless: "indexed", Gives: "indexed", Then: []string{"sleep " + s.of(1.1)}},
		{Step: "scan {server} typed:p. via={index} expect=any", Weight: 25, Needs: "indexed"},
		{Step: "scan {server} typed:p. via={index} page={many} expect=any", Weight: 15, Share: 0.6, Needs: "indexed"},
		{Step: "scan {server} typed:p. via={index} limit={many} expect=any", Weight: 15, Share: 0.6, Needs: "indexed"},
		{Step: "scan {server} typed:q. page={size} expect=any", Weight: 6, Share: 0.5},
		{Step: "batch {server} typed:q.a typed:q.b typed:q.c typed:q.d expect=any", Weight: 6, Share: 0.5},
		{Step: "delete {server} typed:q.{name} expect=any", Weight: 6, Share: 0.5},
		// A Server and a Store hand each other 500 elements at a time.
		{Step: "batch {server} typed:p.v{many-keys} expect=any timeout=1m", Weight: 10, Share: 0.1},
		{Step: "put {server} edge:{name}.{other-name} expect=any", Weight: 15, Share: 0.7},
		{Step: "delete {server} edge:a.{name} expect=any", Weight: 6, Share: 0.5},
		{Step: "get {server} edge:a.{name} via={end} expect=any", Weight: 12, Share: 0.7},
		{Step: "scan {server} edge:a. page={size} expect=any", Weight: 6, Share: 0.7},
	}
	return t
}
