package workloads

import (
	"github.com/stalemate-dev/stalemate/history"
)

// set adds new keys, s0 and up, each once, and lists them.
var set = readWrite{
	name: "set", writes: []history.Kind{history.Create, history.Put}, read: history.Scan,
	help:   "add new keys, each once, and scan them all",
	letter: "s", keys: 1000, pickWrite: keyspace.each,
}
