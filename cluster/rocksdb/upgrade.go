package rocksdb

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
)

// Besides a number, "restart NODE release=" takes these words.
const (
	// oldRelease is what upgrade-from names.
	oldRelease = "old"
	// newRelease is the release or build under test.
	newRelease = "new"
)

// software is a release or a build, as a scenario names it.
type software struct{ release, build string }

// upgrade is a node as it is once a restart has put it on other software.
type upgrade struct {
	to software
	// member is nil until Prepare.
	member *member
}

// upgradeFrom is the software on which the nodes start, if not that under test.
func (p *plan) upgradeFrom() software {
	if strings.Contains(p.UpgradeFrom, "/") {
		return software{build: p.UpgradeFrom}
	}
	return software{release: p.UpgradeFrom}
}

func (p *plan) checkUpgradeFrom() (err error) {
	if from := p.upgradeFrom(); from.release != "" {
		_, err = parseRelease(from.release)
	} else if from.build != "" && !filepath.IsAbs(from.build) {
		err = errors.New("upgrade-from takes a release, or the absolute path of a build")
	}
	if err != nil {
		return mistake(err, "upgrade-from")
	}
	return nil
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
		if _, err := parseRelease(to.release); err != nil {
			return fmt.Errorf("%w; %q and %q work too", err, oldRelease, newRelease)
		}
	}
	for _, m := range p.members {
		if m.Name == req.Node && m.upgradeTo(to) == nil {
			m.upgrades = append(m.upgrades, &upgrade{to: to})
		}
	}
	return nil
}

func (m *member) upgradeTo(to software) *upgrade {
	if i := slices.IndexFunc(m.upgrades, func(u *upgrade) bool { return u.to == to }); i >= 0 {
		return m.upgrades[i]
	}
	return nil
}

// findLibraries gives a node the library that it starts on, and those that it restarts on.
func (p *plan) findLibraries(ctx context.Context, m *member, progress cluster.Progress) (err error) {
	find := func(s software, setting ...string) (library, error) {
		switch strings.ToLower(s.release) {
		case oldRelease:
			s, setting = p.upgradeFrom(), []string{"upgrade-from"}
		case newRelease:
			s = software{}
		}
		if s == (software{}) {
			return p.shared, nil
		}
		l, err := findLibrary(ctx, s.release, s.build, progress)
		if input, ok := errors.AsType[*cluster.InputError](err); ok {
			input.Setting = setting
		}
		return l, err
	}
	first := software{m.nodeSettings.Release, string(m.nodeSettings.Build)}
	if first == (software{}) {
		first.release = oldRelease
	}
	if m.library, err = find(first, "nodes", m.setting); err != nil {
		return err
	}
	m.Release = m.library.release
	for _, u := range m.upgrades {
		later := *m
		if later.library, err = find(u.to); err != nil {
			return err
		}
		later.omitted, u.member = maps.Clone(m.omitted), &later
	}
	return nil
}

// lives returns the node on each library that it will have, the first one first.
func (m *member) lives() []*member {
	all := []*member{m}
	for _, u := range m.upgrades {
		all = append(all, u.member)
	}
	return all
}

// lives returns those of every node.
func (p *plan) lives() (all []*member) {
	for _, m := range p.members {
		all = append(all, m.lives()...)
	}
	return all
}

// StartOn gives the node that library's own options, since each may have had others left out.
func (r *running) StartOn(ctx context.Context, name, release, build string) error {
	in := r.instance(name)
	u := in.upgradeTo(software{release, build})
	if u == nil {
		return cluster.Unsupported("%s can restart only on software that the scenario's own steps name for it", name)
	}
	config := r.plan.nodeConfig(u.member, r.env.Dir)
	in.config.Options, in.config.Families = config.Options, config.Families
	cmd, err := in.command(u.member.library)
	if err != nil {
		return err
	}
	return in.node.Start(ctx, cmd)
}
