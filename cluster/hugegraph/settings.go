package hugegraph

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/jvm"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/launch"
	"github.com/stalemate-dev/stalemate/cluster/hugegraph/internal/topology"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
)

const maxPerRole = 9

// settings are what a scenario has under "cluster:".
type settings struct {
	PDs     int          `yaml:"pds"`
	Stores  int          `yaml:"stores"`
	Servers int          `yaml:"servers"`
	JVM     jvm.Tuning   `yaml:"jvm"`
	Java    cluster.Path `yaml:"java"`
	// Gremlin gives the Servers a script engine even if no step is known to need one.
	Gremlin bool `yaml:"gremlin"`
	// Auth turns authentication on in releases that need it to create a graph, even if no step is known to.
	Auth bool `yaml:"auth"`
	// UpgradeFrom is a release, or the absolute path of a build, on which the nodes start.
	UpgradeFrom string `yaml:"upgrade-from"`

	launch.Protocol `yaml:",inline"`

	PD     nodeSettings            `yaml:"pd"`
	Store  nodeSettings            `yaml:"store"`
	Server nodeSettings            `yaml:"server"`
	Nodes  map[string]nodeSettings `yaml:"nodes"`
}

// nodeSettings are those of a role, or of one node, which add to its role's.
type nodeSettings struct {
	Release string       `yaml:"release"`
	Build   cluster.Path `yaml:"build"`
	Flags   []string     `yaml:"flags"`
	Config  tree         `yaml:"config"`
	Graph   tree         `yaml:"graph"`
	// Gremlin's values are YAML, as text.
	Gremlin map[string]string `yaml:"gremlin"`
	// Counters and Gauges name Prometheus metrics, each by a metrics.Selector.
	Counters map[string]string `yaml:"counters"`
	Gauges   map[string]string `yaml:"gauges"`
	// Version is for a stand-in's PD.
	Version string `yaml:"version"`
}

type role struct {
	name     string
	count    int
	settings nodeSettings
}

func (s *settings) roles() []role {
	return []role{{topology.PD, s.PDs, s.PD}, {topology.Store, s.Stores, s.Store}, {topology.Server, s.Servers, s.Server}}
}

func (s *settings) nodes() (nodes []history.Node) {
	for _, r := range s.roles() {
		for i := range r.count {
			nodes = append(nodes, history.Node{Name: fmt.Sprintf("%s-%d", r.name, i), Role: r.name, SelfRefreshing: true})
		}
	}
	return nodes
}

func invalid(err error, setting ...string) error {
	return &cluster.InputError{Setting: setting, Err: err}
}

// check validates the settings, and gives names their proper spelling.
func (s *settings) check() (err error) {
	for _, r := range s.roles() {
		if r.count < 1 || r.count > maxPerRole {
			return invalid(fmt.Errorf("%ss is %d; the limit is 1 to %d", r.name, r.count, maxPerRole), r.name+"s")
		}
		if err := r.settings.check(r.name, r.name); err != nil {
			return err
		}
	}
	if s.JVM, err = spell.Pick("value for jvm", string(s.JVM), jvm.Quick, jvm.Benchmark, jvm.Stock); err != nil {
		return invalid(err, "jvm")
	}
	if _, err := s.firstSource(jvm.Source{}); err != nil {
		return invalid(err, "upgrade-from")
	}
	own := map[string]nodeSettings{}
	for _, name := range slices.Sorted(maps.Keys(s.Nodes)) {
		n, err := spell.Find("node", name, s.nodes(), func(n history.Node) string { return n.Name })
		if err != nil {
			return invalid(err, "nodes", name)
		}
		if err := s.Nodes[name].check(n.Role, "nodes", name); err != nil {
			return err
		}
		own[n.Name] = s.Nodes[name]
	}
	s.Nodes = own
	return nil
}

func (n nodeSettings) check(role string, path ...string) error {
	at := func(setting string, err error) error { return invalid(err, append(path, setting)...) }
	switch {
	case n.Release != "" && n.Build != "":
		return at("build", errors.New("give a release or a build, not both"))
	case role != topology.PD && n.Version != "":
		return at("version", errors.New("only a PD has a version"))
	case role != topology.Server && n.Graph != nil:
		return at("graph", errors.New("only a Server has graph settings"))
	case role != topology.Server && n.Gremlin != nil:
		return at("gremlin", errors.New("only a Server has gremlin settings"))
	}
	if err := n.Config.flatten(map[string]string{}, ""); err != nil {
		return at("config", err)
	}
	if err := n.Graph.flatten(map[string]string{}, ""); err != nil {
		return at("graph", err)
	}
	if _, err := n.mappedCounters(path...); err != nil {
		return err
	}
	for _, flag := range n.Flags {
		if !strings.HasPrefix(flag, "-") {
			return at("flags", fmt.Errorf("%q is not a JVM flag; write each as one word, such as -Xmx1g", flag))
		}
	}
	if n.Release != "" {
		if _, err := fetch.ParseRelease(n.Release, defaultRelease); err != nil {
			return at("release", err)
		}
	}
	return nil
}

// layers returns the settings of a node's role, and then its own.
func (s *settings) layers(n history.Node) []nodeSettings {
	roles := s.roles()
	return []nodeSettings{roles[slices.IndexFunc(roles, func(r role) bool { return r.name == n.Role })].settings, s.Nodes[n.Name]}
}

// options returns a node's settings on top of its role's, and those on top of source.
func (s *settings) options(n history.Node, source jvm.Source) jvm.Options {
	o := jvm.Options{Node: n, Source: source, Config: map[string]string{}, Graph: map[string]string{}, Gremlin: map[string]string{}}
	o.Metrics = len(s.mappedCounters(n)) > 0 || s.keepsStatistics(n)
	for _, layer := range s.layers(n) {
		if layer.Release != "" || layer.Build != "" {
			o.Source = jvm.Source{Build: string(layer.Build)}
			o.Source.Release, _ = fetch.ParseRelease(layer.Release, defaultRelease) // check has tried it
		}
		o.Flags = append(o.Flags, layer.Flags...)
		_, _ = layer.Config.flatten(o.Config, ""), layer.Graph.flatten(o.Graph, "") // check has tried both
		maps.Copy(o.Gremlin, layer.Gremlin)
	}
	return o
}
