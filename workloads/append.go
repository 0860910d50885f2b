package workloads

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// appends has all writers add to one key at once, going round a0 and up, and gets them.
var appends = readWrite{
	name: "append", writes: []history.Kind{history.Append}, read: history.Get, contended: true,
	help:   "all writers append to the same key at once, and readers get the keys",
	params: []cluster.Param{clientsParam},
	letter: "a", keys: 3, pickWrite: keyspace.inTurn,
}
