package workflows

import (
	"context"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
	"github.com/stalemate-dev/stalemate/workflows/internal/explore"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/suite"
)

// RequiredFiles checks and fetches all that Run or Sweep would, and returns what a cluster.Remote needs
// in order to run them. An error is a mistake in the input.
func (r *Runner) RequiredFiles(ctx context.Context, sources []Source) (cluster.RequiredFiles, error) {
	return requiredFiles(r.inner().Plan(ctx, sources))
}

// SearchFiles is RequiredFiles for Explore.
func (r *Runner) SearchFiles(ctx context.Context, search Search) (cluster.RequiredFiles, error) {
	return requiredFiles(explore.Jobs(ctx, r.inner(), search))
}

func requiredFiles(jobs []*suite.Job, err error) (all cluster.RequiredFiles, _ error) {
	for _, j := range jobs {
		all = all.With(j.RequiredFiles())
		if j.Other != nil {
			all = all.With(j.Other.RequiredFiles())
		}
	}
	return all, err
}

// MergeSearches joins the parts of a search on one release, in a new folder under Out. Each of
// missing says why a part is not there.
func (r *Runner) MergeSearches(parts []reports.Exploration, missing []string) (reports.Exploration, error) {
	return explore.Merge(r.Out, parts, missing, r.Judge.Strict)
}

// MissingShare is the result that stands for the scenarios of a worker that was lost.
func MissingShare(suite, why string) reports.Run { return rundir.Inconclusive(suite, why) }
