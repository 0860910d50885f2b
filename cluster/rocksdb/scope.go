package rocksdb

import (
	"context"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/verbs"
)

// noteFeatures keeps the optional features that a step uses.
func (p *plan) noteFeatures(req cluster.Request) {
	add := func(feature string, used bool) {
		if used && !slices.Contains(p.features, feature) {
			p.features = append(p.features, feature)
		}
	}
	feature := verbs.FeatureOf(req.Kind)
	add(feature, feature != "")
	add("writes that skip the WAL", !req.Params.Bool("wal", true))
	add("single deletes", req.Params.Bool("single", false))
	add("cache-only reads", req.Params.Bool("cache-only", false))
}

// Scope implements cluster.Scoped.
func (p *plan) Scope(ctx context.Context) (cluster.Scope, error) {
	turnedOn, err := p.options.TurnedOn(ctx)
	return cluster.Scope{
		Features: p.features, Options: turnedOn, Unpinned: p.options.Unpinned,
		Roles: map[string]string{role.Secondary: "secondaries", role.Follower: "followers", role.Reader: "read-only opens"},
	}, err
}
