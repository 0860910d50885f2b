package workloads

import (
	"math/rand/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// appends has all writers add to one key at once, going round a0 and up, and gets them.
var appends = kind{
	name: "append", writes: []history.Kind{history.Append}, read: history.Get, contended: true,
	help:   "all writers append to the same key at once, and readers get the keys",
	params: []cluster.Param{clientsParam},
	operands: func(params cluster.Params) (write, read picker, err error) {
		keys := newKeyspace(params, "a", 3)
		return func(n int, random *rand.Rand) ([]string, bool) { return keys.each(n%keys.size, random) }, keys.one, nil
	},
}
