package workloads

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// set adds new keys, s0 and up, each once, and lists them.
var set = kind{
	name: "set", writes: []history.Kind{history.Create, history.Put}, read: history.Scan,
	help: "add new keys, each once, and scan them all",
	operands: func(params cluster.Params) (write, read picker, err error) {
		keys := newKeyspace(params, "s", 1000)
		return keys.each, keys.all, nil
	},
}
