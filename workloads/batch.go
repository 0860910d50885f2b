package workloads

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// batch overwrites width= neighbouring keys at once, among b0 and up, and scans them all.
var batch = readWrite{
	name: "batch", writes: []history.Kind{history.Batch}, read: history.Scan,
	help:   "overwrite several keys in each batch, and scan them all",
	params: []cluster.Param{{Name: "width", Help: "keys in each batch", Type: cluster.Count, Min: 1, Max: 1000}, distributionParam},
	letter: "b", keys: 10, pickWrite: keyspace.neighbours,
}
