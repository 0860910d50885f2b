package workloads

import (
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// register overwrites a few keys, k0 and up, and gets them.
var register = kind{
	name: "register", writes: []history.Kind{history.Put}, read: history.Get,
	help: "overwrite a few keys, and get them",
	operands: func(params cluster.Params) (write, read picker, err error) {
		keys := newKeyspace(params, "k", 10)
		return keys.one, keys.one, nil
	},
}
