package hugegraph

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
)

// Releases lists the versions of the Server's artifact. Prepare rejects a release
// that has no PD or Store.
func (system) Releases(ctx context.Context, progress cluster.Progress) ([]string, error) {
	return jvm.Releases(ctx, progress)
}
