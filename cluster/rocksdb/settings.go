package rocksdb

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/capi"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

const (
	maxNodes       = 32
	defaultTimeout = 5 * time.Second
)

// settings is what a scenario may have under "cluster:".
type settings struct {
	Secondaries int                     `yaml:"secondaries"`
	Followers   int                     `yaml:"followers"`
	Readers     int                     `yaml:"readers"`
	OptionsFile cluster.File            `yaml:"options-file"`
	Options     optionSet               `yaml:"options"`
	Families    map[string]optionSet    `yaml:"families"`
	Nodes       map[string]nodeSettings `yaml:"nodes"`
	// Data is a folder of the user's, from a copy of which the primary starts.
	Data cluster.Path `yaml:"data"`
	// UpgradeFrom is a release, or the path of a build, on which the nodes start.
	UpgradeFrom string `yaml:"upgrade-from"`
	// An option that would be refused is left out, or kept if the library takes it.
	OmitUnsupported  bool `yaml:"omit-unsupported"`
	AllowUnsupported bool `yaml:"allow-unsupported"`
}

type nodeSettings struct {
	Release  string               `yaml:"release"`
	Build    cluster.Path         `yaml:"build"`
	Options  optionSet            `yaml:"options"`
	Families map[string]optionSet `yaml:"families"`
}

// plan is a scenario's cluster, before it starts.
type plan struct {
	settings
	file     optionsFile
	data     dataFolder
	members  []*member
	families families
	// needs are the features that the steps ask of the primary.
	needs    map[capi.Feature]bool
	prepared map[string]bool
	// nodeNeeds are those that they ask of any node, by its name.
	nodeNeeds map[string][]capi.Feature
	steps     *stepRecord
	// durabilities are the ways in which the steps write.
	durabilities []capi.Durability
	// corruptsTables says that a fault may zero an SST.
	corruptsTables bool
	// losesWrites says that a fault may cut the power, or fail a write to the WAL.
	losesWrites bool
	load        loadUses
	// shared is the library of the nodes that name none of their own.
	shared library
	probes *probes
	// caveats say which options were left out, or kept though unsupported.
	caveats []string
}

// member is one node of a plan.
type member struct {
	history.Node
	nodeSettings nodeSettings
	// setting is the node's name as the scenario spelt it under "nodes:".
	setting string
	library library
	// stepOptions are those that steps give it later.
	stepOptions options
	// omitted maps the text of each option that was left out to the parts of it that stay.
	omitted map[string]options
	// upgrades are the other software that steps restart it on.
	upgrades []*upgrade
}

func mistake(err error, setting ...string) error {
	return &cluster.InputError{Setting: setting, Err: err}
}

func (s system) Configure(decode func(any) error) (cluster.Plan, error) {
	p := &plan{settings: settings{Secondaries: 1}, needs: map[capi.Feature]bool{}, prepared: map[string]bool{}, probes: s.probes}
	p.steps, p.nodeNeeds = newStepRecord(), map[string][]capi.Feature{}
	if err := decode(&p.settings); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.addMembers(), p.checkUpgradeFrom()); err != nil {
		return nil, err
	}
	if p.Data != "" {
		if err := p.readDataFolder(); err != nil {
			return nil, mistake(err, "data")
		}
	}
	if p.OptionsFile != "" {
		var err error
		if p.file, err = readOptionsFile(string(p.OptionsFile)); err != nil {
			return nil, mistake(err, "options-file")
		}
	}
	if err := p.declareFamilies(); err != nil {
		return nil, err
	}
	return p, p.checkOptions()
}

func (p *plan) addMembers() error {
	p.members = []*member{{Node: history.Node{Name: primary, Role: primary}}}
	for _, group := range []struct {
		setting, role string
		count         int
	}{{"secondaries", secondary, p.Secondaries}, {"followers", follower, p.Followers}, {"readers", reader, p.Readers}} {
		if group.count < 0 || group.count > maxNodes-len(p.members) {
			return mistake(fmt.Errorf("%s is %d; the limit is 1 to %d nodes in all", group.setting, group.count, maxNodes), group.setting)
		}
		for i := range group.count {
			p.members = append(p.members, &member{Node: history.Node{
				Name: fmt.Sprintf("%s-%d", group.role, i), Role: group.role, SelfRefreshing: group.role == follower,
			}})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(p.Nodes)) {
		m, err := spell.Find("node", name, p.members, func(m *member) string { return m.Name })
		if err != nil {
			return mistake(err, "nodes", name)
		}
		m.nodeSettings, m.setting = p.Nodes[name], name
		if release := m.nodeSettings.Release; release != "" {
			if m.nodeSettings.Build != "" {
				return mistake(errors.New("a node takes a release or a build, not both"), "nodes", name, "build")
			}
			if _, err := parseRelease(release); err != nil {
				return mistake(err, "nodes", name, "release")
			}
		}
	}
	return nil
}

func (p *plan) declareFamilies() error {
	p.families = families{{name: capi.DefaultFamily, exists: true}}
	declare := func(names []string, setting ...string) error {
		for _, name := range names {
			if _, err := p.families.mention(name); err != nil {
				return mistake(err, append(setting, name)...)
			}
		}
		return nil
	}
	err := errors.Join(
		declare(p.data.families, "data"),
		declare(slices.Sorted(maps.Keys(p.file.families)), "options-file"),
		declare(slices.Sorted(maps.Keys(p.Families)), "families"))
	for _, m := range p.members {
		err = errors.Join(err, declare(slices.Sorted(maps.Keys(m.nodeSettings.Families)), "nodes", m.setting, "families"))
	}
	return err
}

func (p *plan) Layout() cluster.Layout {
	writers := map[string]string{}
	for _, m := range p.members[1:] {
		writers[m.Name] = primary
	}
	// No node waits for another. What a fault on a shared file excuses, the promises say call by call.
	reach := map[string][]string{}
	for _, m := range p.members {
		reach[m.Name] = []string{}
	}
	return cluster.Layout{
		Nodes: p.nodes(), Timeout: defaultTimeout + p.data.extraTime, FileParams: []cluster.Param{{Name: "family"}}, DiskWriters: writers, Upgrades: true,
		Reinstalls: p.Data == "" && p.UpgradeFrom == "",
		Reach:      reach, Recovery: cluster.NoRecovery,
	}
}

func (p *plan) nodes() []history.Node {
	nodes := make([]history.Node, len(p.members))
	for i, m := range p.members {
		nodes[i] = m.Node
	}
	return nodes
}
