package workflows

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// CleanSite removes the keys and faults that runs left on an attached cluster, and describes each thing.
func CleanSite(ctx context.Context, site cluster.Attached, systems []cluster.System, progress cluster.Progress) (removed []string, err error) {
	find := func(nameOrFile string) (cluster.System, error) { return scenario.FindSystem(nameOrFile, systems) }
	return site.CleanSite(ctx, find, progress)
}
