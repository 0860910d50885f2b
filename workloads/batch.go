package workloads

import (
	"fmt"
	"math/rand/v2"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

// batch overwrites width= neighbouring keys at once, among b0 and up, and scans them all.
var batch = kind{
	name: "batch", writes: []history.Kind{history.Batch}, read: history.Scan,
	help:   "overwrite several keys in each batch, and scan them all",
	params: []cluster.Param{{Name: "width", Help: "keys in each batch", Type: cluster.Count, Min: 1, Max: 1000}},
	operands: func(params cluster.Params) (write, read picker, err error) {
		keys := newKeyspace(params, "b", 10)
		width := params.Int("width", min(3, keys.size))
		if width > keys.size {
			return nil, nil, fmt.Errorf("width is %d, but there are only %d keys", width, keys.size)
		}
		return func(_ int, random *rand.Rand) (args []string, more bool) {
			first := random.IntN(keys.size)
			for i := range width {
				args = append(args, keys.key((first+i)%keys.size))
			}
			return args, true
		}, keys.all, nil
	},
}
