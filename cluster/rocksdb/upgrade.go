package rocksdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
)

// Besides a number, "restart NODE release=" takes these words.
const (
	// oldRelease is what upgrade-from names.
	oldRelease = "old"
	// newRelease is the release or build under test.
	newRelease = "new"
)

// upgradeFrom is the software on which the nodes start, if not that under test.
func (p *plan) upgradeFrom() software {
	if strings.Contains(p.UpgradeFrom, "/") {
		return software{build: p.UpgradeFrom}
	}
	return software{release: p.UpgradeFrom}
}

func (p *plan) checkUpgradeFrom() (err error) {
	if from := p.upgradeFrom(); from.release != "" {
		_, err = library.ParseRelease(from.release)
	} else if from.build != "" && !filepath.IsAbs(from.build) {
		err = errors.New("upgrade-from takes a release, or the absolute path of a build")
	}
	if err != nil {
		return mistake(err, "upgrade-from")
	}
	return nil
}

// unpin skips a scenario that has nothing to unpin, since it would only repeat the one that leaves all pinned.
func (p *plan) unpin(ctx context.Context) (err error) {
	if !p.Unpin {
		return nil
	}
	if p.OptionsFile != "" {
		err = p.options.Unpin(ctx, p.options.Primary().Library, p.shared)
	}
	if err == nil && len(p.options.Unpinned) == 0 {
		return cluster.Unsupported("no options file pins a value whose default changes with this upgrade")
	}
	return err
}

// admitRestart notes the software that a restart names, so that Prepare fetches it.
func (p *plan) admitRestart(req cluster.Request) error {
	to := software{req.Params.Text("release", ""), req.Params.Text("build", "")}
	switch word := strings.ToLower(to.release); {
	case to == software{}:
		return nil
	case word == oldRelease && p.UpgradeFrom == "":
		return errors.New("release=old needs cluster.upgrade-from")
	case word != "" && word != oldRelease && word != newRelease:
		if _, err := library.ParseRelease(to.release); err != nil {
			return fmt.Errorf("%w; %q and %q work too", err, oldRelease, newRelease)
		}
	}
	for _, m := range p.members {
		if _, named := m.upgrades[to]; m.Name == req.Node && !named {
			m.upgrades[to] = nil
		}
	}
	return nil
}

// findLibraries gives a node the library that it starts on, and those that it restarts on.
func (p *plan) findLibraries(ctx context.Context, m *member, progress cluster.Progress) (err error) {
	find := func(s software, setting ...string) (library.Library, error) {
		switch strings.ToLower(s.release) {
		case oldRelease:
			s, setting = p.upgradeFrom(), []string{"upgrade-from"}
		case newRelease:
			s = software{}
		}
		if s == (software{}) {
			return p.shared, nil
		}
		l, err := library.Find(ctx, s.release, s.build, progress)
		if input, ok := errors.AsType[*cluster.InputError](err); ok {
			input.Setting = setting
		}
		return l, err
	}
	first := cmp.Or(m.software, software{release: oldRelease})
	if m.options.Library, err = find(first, "nodes", m.options.Setting); err != nil {
		return err
	}
	m.Release = m.options.Library.Release
	byName := func(a, b software) int { return strings.Compare(a.release+a.build, b.release+b.build) }
	for _, to := range slices.SortedFunc(maps.Keys(m.upgrades), byName) {
		l, err := find(to)
		if err != nil {
			return err
		}
		m.upgrades[to] = m.options.Upgrade(l)
	}
	return nil
}

// StartOn gives the node that library's own options, since each may have had others left out.
func (r *running) StartOn(ctx context.Context, name, release, build string) error {
	in := r.Instance(name)
	upgraded := r.plan.member(name).upgrades[software{release, build}]
	if upgraded == nil {
		return cluster.Unsupported("%s can restart only on software that the scenario's own steps name for it", name)
	}
	opening := upgraded.Opening()
	in.Config.Options, in.Config.Families = opening.Options, opening.Families
	cmd, err := command(r.env, in, upgraded.Library)
	if err != nil {
		return err
	}
	return in.Node.Start(ctx, cmd)
}
