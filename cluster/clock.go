package cluster

import (
	"context"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/internal/agent/vdso"
)

// Skewer is a Node whose wall clock can be moved, if its NodeSpec.Intercept asked for that.
// The clock is that of all the node's processes, and outlasts them.
type Skewer interface {
	// Skew sets the clock that far from the machine's, in place of any earlier skew, and returns the skew's id.
	Skew(ctx context.Context, offset time.Duration) (id int, err error)
	// Unskew ends a skew, and gives the node the machine's clock unless a later skew has replaced that
	// one. It returns the first reading that the node took under the skew, which is zero if it took none.
	Unskew(ctx context.Context, id int) (ClockReading, error)
}

// ClockReading is a time that one of a node's processes read.
type ClockReading struct {
	// Node is what the process was told, and Machine is the true time at which its agent heard of that.
	Node, Machine time.Time
}

// CanSkew returns nil if the runtime can move a node's clock, or else an *UnsupportedError.
func (w Want) CanSkew(ctx context.Context) error {
	err := w.CanIntercept(ctx)
	if err == nil {
		err = vdso.Probe()
	}
	if err != nil {
		return Unsupported("a node's clock cannot be moved: %v", err)
	}
	return nil
}
