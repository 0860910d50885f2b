package rocksdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/family"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/role"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/space"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/verbs"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

const (
	maxNodes       = 32
	defaultTimeout = 5 * time.Second
)

func (s system) Configure(decode func(any) error) (cluster.Plan, error) {
	p := &plan{settings: settings{Secondaries: 1}}
	if err := decode(&p.settings); err != nil {
		return nil, err
	}
	p.options = &options.Plan{
		Common: options.Written{Options: p.Options, Families: p.Families}, Omit: p.OmitUnsupported, Allow: p.AllowUnsupported, Probes: s.probes,
	}
	p.steps = admission.NewLedger(p.options, p.Data != "")
	if err := cmp.Or(p.addMembers(), p.checkUpgradeFrom()); err != nil {
		return nil, err
	}
	if p.Data != "" {
		if err := p.data.read(string(p.Data)); err != nil {
			return nil, mistake(err, "data")
		}
		p.OptionsFile = cmp.Or(p.OptionsFile, p.data.optionsFile)
	}
	if p.OptionsFile != "" {
		var err error
		if p.options.File, err = options.ReadFile(string(p.OptionsFile)); err != nil {
			return nil, mistake(err, "options-file")
		}
	}
	if err := p.declareFamilies(); err != nil {
		return nil, err
	}
	var err error
	if p.options.Transactions, err = p.TransactionOptions.Fields(capi.TransactionDBOptions); err != nil {
		return nil, mistake(err, "transaction-options")
	}
	if p.options.Objects, err = p.Objects.Fields(capi.Objects); err != nil {
		return nil, mistake(err, "objects")
	}
	if err := p.steps.Configured(); err != nil {
		return nil, mistake(err)
	}
	return p, p.options.Check()
}

func (p *plan) addMembers() error {
	add := func(name, nodeRole string) {
		node := history.Node{Name: name, Role: nodeRole, SelfRefreshing: nodeRole == role.Follower}
		p.members = append(p.members, &member{Node: node, options: p.options.Add(name, nodeRole), upgrades: map[software]*options.Node{}})
	}
	add(role.Primary, role.Primary)
	for _, group := range []struct {
		setting, role string
		count         int
	}{{"secondaries", role.Secondary, p.Secondaries}, {"followers", role.Follower, p.Followers}, {"readers", role.Reader, p.Readers}} {
		if group.count < 0 || group.count > maxNodes-len(p.members) {
			return mistake(fmt.Errorf("%s is %d; the limit is 1 to %d nodes in all", group.setting, group.count, maxNodes), group.setting)
		}
		for i := range group.count {
			add(fmt.Sprintf("%s-%d", group.role, i), group.role)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Nodes)) {
		m, err := spell.Find("node", name, p.members, func(m *member) string { return m.Name })
		if err != nil {
			return mistake(err, "nodes", name)
		}
		own := p.Nodes[name]
		m.options.Own, m.options.Setting = options.Written{Options: own.Options, Families: own.Families}, name
		m.software = software{own.Release, string(own.Build)}
		if release := own.Release; release != "" {
			if own.Build != "" {
				return mistake(errors.New("a node takes a release or a build, not both"), "nodes", name, "build")
			}
			if _, err := library.ParseRelease(release); err != nil {
				return mistake(err, "nodes", name, "release")
			}
		}
	}
	return nil
}

func (p *plan) declareFamilies() error {
	p.options.Families = family.List{{Name: family.Default, Exists: true}}
	declare := func(names []string, setting ...string) error {
		for _, name := range names {
			if _, err := p.options.Families.Mention(name); err != nil {
				return mistake(err, append(setting, name)...)
			}
		}
		return nil
	}
	err := errors.Join(
		declare(p.data.families, "data"),
		declare(p.options.File.Families(), "options-file"),
		declare(slices.Sorted(maps.Keys(p.Families)), "families"))
	for _, m := range p.members {
		err = errors.Join(err, declare(slices.Sorted(maps.Keys(m.options.Own.Families)), "nodes", m.options.Setting, "families"))
	}
	return err
}

func (p *plan) Layout() cluster.Layout {
	writers := map[string]string{}
	for _, m := range p.members[1:] {
		writers[m.Name] = role.Primary
	}
	// No node waits for another. What a fault on a shared file excuses, the promises say call by call.
	reach := map[string][]string{}
	for _, m := range p.members {
		reach[m.Name] = []string{}
	}
	prefixes := []string{""}
	for _, f := range p.options.Families[1:] {
		prefixes = append(prefixes, f.Name+":")
	}
	var promise []string
	if p.steps.Isolation != "" {
		promise = []string{"staleness=catch-up", "isolation=" + p.steps.Isolation}
	}
	return cluster.Layout{
		FamilyPrefixes: prefixes, Promise: promise,
		Nodes: p.nodes(), Timeout: defaultTimeout + p.data.extraTime, FileParams: []cluster.Param{{Name: "family"}}, DiskWriters: writers, Upgrades: true,
		Reinstalls: p.Data == "" && p.UpgradeFrom == "",
		Freezable:  !slices.ContainsFunc(p.members, (*member).hasTimers),
		Reach:      reach, Recovery: cluster.NoRecovery,
	}
}

// hasTimers reports whether a node goes by the clock, so that being frozen would give it more catch-ups or bytes to write.
func (m *member) hasTimers() bool {
	limit, _ := options.Number(m.options.DB().Value(options.RateLimit))
	return m.SelfRefreshing || limit > 0
}

func (p *plan) Admit(req cluster.Request) error {
	p.load.note(req)
	p.noteFeatures(req)
	p.steps.HasSteps = true
	switch {
	case req.Fault && req.Kind == "restart":
		return p.admitRestart(req)
	case req.Fault:
		return p.steps.Fault(req)
	}
	return verbs.Admit(p.steps, req)
}

func (p *plan) Space(want cluster.Want) cluster.Space {
	ctx := context.Background()
	return space.New(ctx, verbs.Moves(), p.options, p.shared, want.CanIntercept(ctx) == nil)
}
