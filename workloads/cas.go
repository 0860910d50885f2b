package workloads

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// cas reads one of a few keys, x0 and up, and then sets it if it still holds what was read.
var cas = readWrite{
	name: "cas", writes: []history.Kind{history.CAS}, read: history.Get, readFirst: true,
	help:   "get a key, then compare-and-set it from the value that was read",
	params: []cluster.Param{distributionParam},
	letter: "x", keys: 3,
}
