package hugegraph

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
)

// upgrade is what a step names after release= and build=. role is empty if any node may be picked.
type upgrade struct{ role, release, build string }

// firstSource returns what the nodes start on, given what is under test.
func (s *settings) firstSource(tested jvm.Source) (first jvm.Source, err error) {
	switch {
	case s.UpgradeFrom == "":
		return tested, nil
	case filepath.IsAbs(s.UpgradeFrom):
		return jvm.Source{Build: s.UpgradeFrom}, nil
	}
	first.Release, err = fetch.ParseRelease(s.UpgradeFrom, defaultRelease)
	return first, err
}

// sourceOf gives "new" and "old" their meaning once the plan is prepared.
func (p *plan) sourceOf(u upgrade) (source jvm.Source, err error) {
	tested := jvm.Source{Release: p.software.Release, Build: p.software.Build}
	switch {
	case u.build != "":
		return jvm.Source{Build: u.build}, nil
	case u.release == "new":
		return tested, nil
	case u.release == "old" && p.settings.UpgradeFrom == "":
		return source, errors.New("release=old needs cluster.upgrade-from")
	case u.release == "old":
		return p.settings.firstSource(tested)
	}
	source.Release, err = fetch.ParseRelease(u.release, defaultRelease)
	return source, err
}

func (p *plan) admitUpgrade(req cluster.Request) error {
	u := upgrade{p.role(req.Node), req.Params.Text("release", ""), req.Params.Text("build", "")}
	if u.release+u.build == "" {
		return nil
	}
	_, err := p.sourceOf(u)
	if err == nil && !slices.Contains(p.upgrades, u) {
		p.upgrades, p.exclusive = append(p.upgrades, u), true
	}
	return err
}

func (p *plan) prepareUpgrades(ctx context.Context, l *jvm.Launcher, progress cluster.Progress) error {
	for _, u := range p.upgrades {
		source, _ := p.sourceOf(u) // admitUpgrade has tried it
		for _, r := range p.settings.roles() {
			if u.role != "" && u.role != r.name {
				continue
			}
			if err := l.PrepareUpgrade(ctx, r.name, source, progress); err != nil {
				return err
			}
		}
	}
	return nil
}

// StartOn implements cluster.Upgrader.
func (r *running) StartOn(ctx context.Context, node, release, build string) error {
	source, err := r.plan.sourceOf(upgrade{release: release, build: build})
	if err != nil {
		return err
	}
	launcher, ok := r.plan.launcher.(*jvm.Launcher)
	if !ok {
		return cluster.Unsupported("only HugeGraph's own nodes can restart on other software")
	}
	return launcher.StartOn(ctx, node, source)
}
