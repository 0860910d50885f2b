package testbed

import (
	"context"
	"errors"

	"github.com/stalemate-dev/stalemate/cluster"
)

// Clean removes what dead runs left in the runtimes that answer, and in the
// temporary folder, and describes each thing. It leaves live runs alone.
func Clean(ctx context.Context, runtimes ...cluster.Runtime) (removed []string, err error) {
	for _, runtime := range runtimes {
		if runtime.Available(ctx) == nil {
			things, failed := runtime.Clean(ctx)
			removed, err = append(removed, things...), errors.Join(err, failed)
		}
	}
	folders, failed := cluster.SweepWorkspaces()
	for _, folder := range folders {
		removed = append(removed, "folder "+folder)
	}
	return removed, errors.Join(err, failed)
}
