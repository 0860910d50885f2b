package hugegraph

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
)

// Releases goes by the Server's artifact. One that has no PD or Store to go with
// it is turned down when it is prepared.
func (system) Releases(ctx context.Context, progress cluster.Progress) ([]string, error) {
	return jvm.Releases(ctx, progress)
}
