package workflows

import (
	"context"
	"io"

	"github.com/stalemate-dev/stalemate/workflows/internal/up"
)

// Endpoint says where a running node is.
type Endpoint = up.Endpoint

// Up starts a system's cluster and takes steps, one a line, until ctx ends or a
// line says "quit". The run's folder gets the history, its result, and the steps as a
// scenario. err is a mistake in the input, and means that nothing was started;
// failure is what went wrong after that.
func (r *Runner) Up(ctx context.Context, name string, steps io.Reader, console up.Console) (failure, err error) {
	return up.Run(ctx, r.inner(), name, steps, console)
}
