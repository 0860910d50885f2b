package rocksdb

import (
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/admission"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/library"
	"github.com/stalemate-dev/stalemate/cluster/rocksdb/internal/options"
	"github.com/stalemate-dev/stalemate/history"
)

// settings is what a scenario may have under "cluster:".
type settings struct {
	Secondaries int                     `yaml:"secondaries"`
	Followers   int                     `yaml:"followers"`
	Readers     int                     `yaml:"readers"`
	OptionsFile cluster.File            `yaml:"options-file"`
	Options     options.Set             `yaml:"options"`
	Families    map[string]options.Set  `yaml:"families"`
	Nodes       map[string]nodeSettings `yaml:"nodes"`
	// TransactionOptions are the fields of TransactionDBOptions, such as write_policy.
	TransactionOptions options.Set `yaml:"transaction-options"`
	// Objects are the fields of DBOptions that an application fills in code, such as sst_file_manager.
	Objects options.Set `yaml:"objects"`
	// Data is a folder of the user's, from a copy of which the primary starts.
	Data cluster.Path `yaml:"data"`
	// UpgradeFrom is a release, or the path of a build, on which the nodes start.
	UpgradeFrom string `yaml:"upgrade-from"`
	// Unpin leaves to the releases each value of the options file whose default changes with the upgrade.
	Unpin bool `yaml:"unpin"`
	// An option that would be refused is left out, or kept if the library takes it.
	OmitUnsupported  bool `yaml:"omit-unsupported"`
	AllowUnsupported bool `yaml:"allow-unsupported"`
}

type nodeSettings struct {
	Release  string                 `yaml:"release"`
	Build    cluster.Path           `yaml:"build"`
	Options  options.Set            `yaml:"options"`
	Families map[string]options.Set `yaml:"families"`
}

// plan is a scenario's cluster, before it starts.
type plan struct {
	settings
	options *options.Plan
	data    dataFolder
	members []*member
	steps   *admission.Ledger
	load    loadUses
	// features are the optional ones that the steps use.
	features []string
	// shared is the library of the nodes that name none of their own.
	shared library.Library
}

// software is a release or a build, as a scenario names it.
type software struct{ release, build string }

// loadUses is what a plan has learned of the scenario's load.
type loadUses struct {
	// any says that there is a workload or a load step, and reopens that a node may open a second time.
	any, reopens bool
}

func (u *loadUses) note(req cluster.Request) {
	u.any = u.any || req.Due != nil
	u.reopens = u.reopens || req.Opens || slices.Contains([]history.Kind{"kill", "shutdown", "restart"}, req.Kind)
}

// member is one node of a plan.
type member struct {
	history.Node
	// software is the node's own, if the scenario names any. options are on the library that it starts on.
	software software
	options  *options.Node
	// upgrades has the other software that steps restart the node on. Prepare fills in the options.
	upgrades map[software]*options.Node
}

func mistake(err error, setting ...string) error {
	return &cluster.InputError{Setting: setting, Err: err}
}

func (p *plan) openTimeout() time.Duration { return time.Minute + p.data.extraTime }

func (p *plan) member(name string) *member {
	return p.members[slices.IndexFunc(p.members, func(m *member) bool { return m.Name == name })]
}

func (p *plan) nodes() []history.Node {
	nodes := make([]history.Node, len(p.members))
	for i, m := range p.members {
		nodes[i] = m.Node
	}
	return nodes
}
