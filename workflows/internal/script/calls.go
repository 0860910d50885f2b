package script

import (
	"sync"

	"github.com/stalemate-dev/stalemate/workloads"
)

// Calls keeps each scripted operation as its step wrote it, since a history has no
// parameters. It is safe for concurrent use, and a nil Calls keeps nothing.
type Calls struct{ byID sync.Map }

func (c *Calls) keep(id int64, call workloads.Call) {
	if c != nil {
		c.byID.Store(id, call)
	}
}

// Of returns the call of the operation with that id.
func (c *Calls) Of(id int64) (call workloads.Call, found bool) {
	kept, found := c.byID.Load(id)
	call, _ = kept.(workloads.Call)
	return call, found
}
