// Package fault says what a fault is that no agent injects, and has the kind that the user's own
// commands make, in an attach file or a system file.
package fault

import (
	"context"
	"fmt"
	"time"

	"github.com/stalemate-dev/stalemate/internal/pace"
)

const proofInterval = 100 * time.Millisecond

// Fault is one way to strike one node.
type Fault interface {
	// Describe says what Inject would do now, or fails if it would refuse.
	Describe(ctx context.Context) (string, error)
	Inject(ctx context.Context) (proof string, err error)
	// Undo may be called though the fault is not in force.
	Undo(ctx context.Context) (proof string, err error)
}

// UntouchedError is the failure of a fault that has changed nothing.
type UntouchedError struct{ error }

// Untouched returns err as an UntouchedError.
func Untouched(err error) error { return UntouchedError{err} }

// Until tries until that works or ctx ends.
func Until(ctx context.Context, try func() error) (last error) {
	for {
		err := try()
		if err == nil {
			return nil
		} else if last == nil || ctx.Err() == nil {
			last = err
		}
		if ended := pace.Sleep(ctx, proofInterval); ended != nil {
			return fmt.Errorf("%w: %w", ended, last)
		}
	}
}
