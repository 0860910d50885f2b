package workloads

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// register overwrites a few keys, k0 and up, and gets them.
var register = readWrite{
	name: "register", writes: []history.Kind{history.Put}, read: history.Get,
	help:   "overwrite a few keys, and get them",
	params: []cluster.Param{distributionParam, insertParam, insideParam},
	letter: "k", keys: 10,
}

// readModifyWrite is register, but each writer gets its key before it puts it.
var readModifyWrite = readWrite{
	name: "read-modify-write", writes: []history.Kind{history.Put}, read: history.Get, readFirst: true,
	help:   "get one of register's keys, then overwrite it",
	params: []cluster.Param{distributionParam, insideParam},
	letter: register.letter, keys: register.keys,
}
