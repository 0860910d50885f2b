package suite

import (
	"context"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/reports"
)

// upgradeOf says how a job bears on the step from the other side. It is nil unless the job's suite asks about that.
func (r *Runner) upgradeOf(ctx context.Context, j *Job) (*reports.Upgrade, error) {
	e := j.Source.Entry
	if r.Against == "" || !e.Asks() {
		return nil, nil
	}
	u := &reports.Upgrade{From: r.Against, Otherwise: e.Otherwise}
	if r.isRelease(r.Against) {
		u.From = r.Against[strings.Index(r.Against, "=")+1:]
	}
	scoped, ok := j.Plan.(cluster.Scoped)
	if prepared := j.Obstacle == nil; !ok || !prepared {
		return u, nil
	}
	scope, err := scoped.Scope(ctx)
	u.Features, u.Roles, u.Unpinned = scope.Features, scope.Roles, scope.Unpinned
	for _, option := range scope.Options {
		// What the command line sets is the user's own, and not the scenario's.
		path, _, _ := strings.Cut(option, "=")
		name := path[strings.LastIndex(path, ".")+1:]
		if !slices.ContainsFunc(r.Overrides, func(override string) bool { return strings.Contains(override, name) }) {
			u.Options = append(u.Options, option)
		}
	}
	return u, err
}
