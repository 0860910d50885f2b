package declared

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

// plan is a system file with one scenario's settings.
type plan struct {
	*system
	counts   map[string]int
	promises spec.Promises
	// values are the placeholders that all nodes share, but for {build}.
	values spec.Values
	nodes  []history.Node

	// partitions and upgrades are what the steps ask for.
	partitions  []cluster.Request
	upgrades    []choice
	usesOwnVerb bool
	// late are the nodes that join before any step can have made them leave. They do not start with the others.
	late []string
	// leavers are the nodes that steps make leave, with "" for one that a selector picks.
	leavers []string

	// These are set by Prepare.
	want     cluster.Want
	builds   map[source]string
	software cluster.Software
	// fetched are the cache's entries that hold them.
	fetched []string
}

var (
	_ cluster.Attachable = (*plan)(nil)
	_ cluster.Explorable = (*plan)(nil)
	_ cluster.Portable   = (*plan)(nil)
)

func (s *system) Configure(decode func(settings any) error) (cluster.Plan, error) {
	p := &plan{system: s, counts: map[string]int{}, promises: s.file.Promises, values: spec.Values{"here": s.here}}
	for _, r := range s.file.Roles {
		p.counts[r.Name] = *r.Count
	}
	for _, setting := range s.file.Settings {
		p.values["setting."+setting.Name] = setting.Default
	}
	var settings map[string]string
	if err := decode(&settings); err != nil {
		return nil, err
	}
	seen := map[string]bool{}
	for _, written := range slices.Sorted(maps.Keys(settings)) {
		name, err := spell.Pick("setting", written, p.settingNames()...)
		if err == nil && seen[name] {
			err = fmt.Errorf("%s is given twice", name)
		}
		seen[name] = true
		if err == nil {
			err = p.set(name, settings[written])
		}
		if err != nil {
			return nil, &cluster.InputError{Setting: []string{written}, Err: err}
		}
	}
	for _, r := range s.file.Roles {
		for i := range p.counts[r.Name] {
			p.nodes = append(p.nodes, history.Node{Name: fmt.Sprintf("%s-%d", r.Name, i), Role: r.Name, SelfRefreshing: true})
		}
	}
	if len(p.nodes) == 0 || len(p.nodes) > spec.MaxNodes {
		return nil, &cluster.InputError{Setting: []string{}, Err: fmt.Errorf("that makes %d nodes; the limit is 1 to %d", len(p.nodes), spec.MaxNodes)}
	}
	if led := s.file.Led(); led != nil && p.counts[led.Name] == 0 {
		return nil, &cluster.InputError{Setting: []string{}, Err: fmt.Errorf("%s needs a node, since only its leader takes %s", led.Name, led.LeaderOnly[0])}
	}
	if _, err := p.isolation(); err != nil {
		return nil, &cluster.InputError{Setting: []string{}, Err: err}
	}
	return p, nil
}

func (p *plan) settingNames() []string {
	return slices.Concat(p.file.Roles.Names(), p.file.Settings.Names(), []string{spec.SurviveKill, spec.SurvivePowerCut})
}

func (p *plan) set(name, text string) error {
	switch {
	case name == spec.SurviveKill:
		return p.promises.SurviveKill.UnmarshalText([]byte(text))
	case name == spec.SurvivePowerCut:
		return p.promises.SurvivePowerCut.UnmarshalText([]byte(text))
	case p.file.Roles.Find(name) == nil:
		p.values["setting."+name] = text
		return nil
	}
	count, err := strconv.Atoi(strings.TrimSpace(text))
	p.counts[name] = count
	if err != nil || count < 0 || count > spec.MaxNodes {
		return fmt.Errorf("%s is %.40q; write how many nodes have that role, from 0 to %d", name, text, spec.MaxNodes)
	}
	return nil
}

// roles lists those that have nodes.
func (p *plan) roles() spec.Ordered[*spec.Role] {
	return slices.DeleteFunc(slices.Clone(p.file.Roles), func(r *spec.Role) bool { return p.counts[r.Name] == 0 })
}

func (p *plan) Layout() cluster.Layout {
	layout := cluster.Layout{
		Nodes: p.nodes, Links: p.links(false), Timeout: p.file.Timeout, Upgrades: p.file.Build.Given(), Networked: len(p.nodes) > 1, Reinstalls: true, InheritsData: true,
		Reach: p.reach(), Recovery: p.recovery(), Promise: p.promisedChecks(),
	}
	for _, r := range p.roles() {
		// A node's second first start would lack the bootstrap.
		layout.Reinstalls = layout.Reinstalls && r.Bootstrap == nil
		if r.Join != nil {
			layout.Joins = append(layout.Joins, r.Name)
		}
		if r.Leave != nil {
			layout.Leaves = append(layout.Leaves, r.Name)
		}
	}
	for _, f := range p.file.Faults {
		own := cluster.OwnFault{Name: f.Name, Undo: f.UndoName()}
		for _, role := range f.Roles {
			own.Roles = append(own.Roles, string(role))
		}
		layout.Faults = append(layout.Faults, own)
	}
	for _, s := range p.selectors() {
		layout.Selectors = append(layout.Selectors, s.Selection)
	}
	return layout
}

// links lists the roles that are told each other's real addresses, or else the proxy's.
func (p *plan) links(direct bool) (links []cluster.Link) {
	for _, r := range p.roles() {
		for _, peers := range r.Peers {
			link, others := cluster.Link{From: r.Name, To: string(peers.Role)}, p.counts[string(peers.Role)]
			if link.From == link.To {
				others--
			}
			if peers.Direct == direct && others > 0 && !slices.Contains(links, link) {
				links = append(links, link)
			}
		}
	}
	return links
}

func (p *plan) Admit(req cluster.Request) error {
	if p.file.Client.Verbs.Find(string(req.Kind)) != nil {
		p.usesOwnVerb = p.usesOwnVerb || !p.isCommon(req.Kind)
		return nil
	}
	switch {
	case req.Kind == "partition":
		p.partitions = append(p.partitions, req)
	case req.Kind == "leave":
		p.leavers = append(p.leavers, req.Node)
	case req.Kind == "join" && req.Node != "" && !slices.Contains(p.leavers, req.Node) && !slices.Contains(p.leavers, ""):
		p.late = append(p.late, req.Node)
	}
	to := source{req.Params.Text("release", ""), req.Params.Text("build", "")}
	if to.release != "" && to.build != "" {
		return errors.New("a node comes back on a release or a build, not both")
	} else if to != (source{}) {
		p.upgrades = append(p.upgrades, choice{to, req.Node})
	}
	return nil
}

// checkPartitions is for a runtime in which only the proxy can part two nodes.
func (p *plan) checkPartitions() error {
	proxied, direct := p.links(false), p.links(true)
	for _, req := range p.partitions {
		for _, a := range p.nodes {
			for _, b := range p.nodes {
				parted := a != b && (req.Node == "" || req.Node == a.Name) && (req.Peer == "" || req.Peer == b.Name)
				if parted && (!joins(proxied, a.Role, b.Role) || joins(direct, a.Role, b.Role)) {
					return cluster.Unsupported("parting %s from %s needs containers, since no proxy stands between them: %s",
						a.Name, b.Name, cmp.Or(p.want.Abilities().NoPartitions, "processes share one network"))
				}
			}
		}
	}
	return nil
}

func joins(links []cluster.Link, a, b string) bool {
	return slices.Contains(links, cluster.Link{From: a, To: b}) || slices.Contains(links, cluster.Link{From: b, To: a})
}
