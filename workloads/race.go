package workloads

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

var clientsParam = cluster.Param{Name: "clients", Help: "writers on each node", Type: cluster.Count, Min: 1, Max: 64}

// In a race all writers go for each new key at once: c0 and up, or p0 and up.
var (
	createRace = race("create-race", history.Create, "c")
	putRace    = race("put-race", history.Put, "p")
)

func race(name string, write history.Kind, letter string) readWrite {
	return readWrite{
		name: name, writes: []history.Kind{write}, read: history.Scan, contended: true,
		help:   "all writers " + string(write) + " each new key at once, and readers scan the keys",
		params: []cluster.Param{clientsParam},
		letter: letter, keys: 100, pickWrite: keyspace.each,
	}
}
