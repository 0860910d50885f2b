// Package pace waits for time to pass, without outlasting a context, and gives out
// operations to workers on a Schedule.
package pace

import (
	"context"
	"time"
)

// Sleep waits for d, or returns the reason why ctx ended.
func Sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return context.Cause(ctx)
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
