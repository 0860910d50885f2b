package hugegraph

import (
	"context"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
)

// upgrade is software that a step restarts a node on. role is empty if any node may be picked.
type upgrade struct {
	role   string
	source jvm.Source
}

func sourceOf(release, build string) (source jvm.Source, err error) {
	source.Build = build
	if build == "" {
		source.Release, err = fetch.ParseRelease(release, defaultRelease)
	}
	return source, err
}

func (p *plan) admitUpgrade(req cluster.Request) error {
	release, build := req.Params.Text("release", ""), req.Params.Text("build", "")
	if release+build == "" {
		return nil
	}
	source, err := sourceOf(release, build)
	if u := (upgrade{p.role(req.Node), source}); err == nil && !slices.Contains(p.upgrades, u) {
		p.upgrades, p.exclusive = append(p.upgrades, u), true
	}
	return err
}

func (p *plan) prepareUpgrades(ctx context.Context, l *jvm.Launcher, progress cluster.Progress) error {
	for _, u := range p.upgrades {
		for _, r := range p.settings.roles() {
			if u.role != "" && u.role != r.name {
				continue
			}
			if err := l.PrepareUpgrade(ctx, r.name, u.source, progress); err != nil {
				return err
			}
		}
	}
	return nil
}

// StartOn implements cluster.Upgrader.
func (r *running) StartOn(ctx context.Context, node, release, build string) error {
	source, err := sourceOf(release, build)
	if err != nil {
		return err
	}
	launcher, ok := r.plan.launcher.(*jvm.Launcher)
	if !ok {
		return cluster.Unsupported("only HugeGraph's own nodes can restart on other software")
	}
	return launcher.StartOn(ctx, node, source)
}
