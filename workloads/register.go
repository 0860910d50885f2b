package workloads

import (
	"github.com/stalemate-dev/stalemate/history"
)

// register overwrites a few keys, k0 and up, and gets them.
var register = readWrite{
	name: "register", writes: []history.Kind{history.Put}, read: history.Get,
	help:   "overwrite a few keys, and get them",
	letter: "k", keys: 10, pickWrite: keyspace.one,
}
