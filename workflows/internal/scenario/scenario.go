// Package scenario holds a scenario as a typed tree. Parse turns a Source into a
// Scenario, whose steps are split once into Steps. A Draft is the same in a form
// that can be edited and printed. Nothing here knows a system: package script
// checks the steps against one.
package scenario

import (
	"cmp"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/textfile"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

const (
	maxFileSize = 1 << 20
	maxTimeout  = time.Hour
	// checkLevels are those under "checks:": a check, its list of rules, and a rule.
	checkLevels = 3
)

// Source is the text of a scenario or suite, not yet checked.
type Source struct {
	// Name is a named scenario's name, or a file's path.
	Name, Text string
	// Dir is where its relative paths start. It is empty for a named scenario.
	Dir string
}

// ReadFile reads a source. A file of YCSB's properties becomes the scenario that they describe.
func ReadFile(file string) (Source, error) {
	text, err := textfile.Read(file, maxFileSize)
	if err == nil && ycsbMark.MatchString(text) && !strings.Contains(text, "steps:") {
		text, err = fromYCSB(file, text)
	}
	return Source{Name: file, Text: text, Dir: filepath.Dir(file)}, err
}

// Scenario is a parsed scenario file. docs/reference/scenarios.md describes the fields.
type Scenario struct {
	fields
	Source Source
	Steps  []Step
	Known  []Known
	// Checks are as a history's header has them.
	Checks []string

	root *tree.Node
	// files are the settings that name a file to keep with the run.
	files []*tree.Node
	// systemFile is the path under "system:", if that is one. declared is what LoadSystem read there.
	systemFile string
	declared   cluster.System
}

// fields are those of the file.
type fields struct {
	Format     int           `yaml:"format"`
	Name       string        `yaml:"name"`
	About      string        `yaml:"about"`
	System     string        `yaml:"system"`
	SystemCopy cluster.File  `yaml:"system-copy"`
	Release    string        `yaml:"release"`
	Build      cluster.Path  `yaml:"build"`
	Seed       *int64        `yaml:"seed"`
	Timeout    time.Duration `yaml:"timeout"`
	Cluster    *tree.Node    `yaml:"cluster"`
	StepsNode  *tree.Node    `yaml:"steps"`
	ChecksNode *tree.Node    `yaml:"checks"`
	Audit      *bool         `yaml:"audit"`
	KnownNodes []*tree.Node  `yaml:"known"`
}

// Parse reads all that does not depend on the system. Overrides are as after --set.
func Parse(source Source, overrides []string) (*Scenario, error) {
	root, err := tree.Parse(source.Name, source.Text)
	if err != nil {
		return nil, err
	}
	return parseTree(source, root, overrides)
}

// Scenario is Parse for a draft.
func (d Draft) Scenario(name string, overrides []string) (*Scenario, error) {
	s, err := parseTree(Source{Name: name}, d.Root.Clone(), overrides)
	if err == nil && s.Steps == nil {
		s.Steps = d.Steps
	}
	return s, err
}

// Draft returns a copy that can be edited.
func (s *Scenario) Draft() Draft { return Draft{Root: s.root, Steps: s.Steps}.With("", "steps") }

func parseTree(source Source, root *tree.Node, overrides []string) (_ *Scenario, err error) {
	if root.Kind != tree.Map {
		return nil, root.Errorf(`expected a scenario, with "system:" and "steps:"; %s show NAME prints one`, buildinfo.Program)
	}
	if root.Get("roles") != nil && root.Get("steps") == nil {
		return nil, root.Errorf(`this is a system file; run a scenario that says "system: ./%s", or give the file to doctor or explore`, filepath.Base(source.Name))
	}
	for _, override := range overrides {
		if err := applyOverride(root, override); err != nil {
			return nil, err
		}
	}
	s := &Scenario{fields: fields{Format: history.Format}, Source: source, root: root}
	// First, since a later format would have fields that this one lacks.
	if err := s.decode(root.Get("format"), &s.Format); err != nil {
		return nil, err
	}
	if s.Format != history.Format {
		return nil, root.Get("format").Errorf("format %d; this stalemate reads format %d", s.Format, history.Format)
	}
	if err := cmp.Or(s.decode(root, &s.fields), s.anchorSystemFile()); err != nil {
		return nil, err
	}
	s.Name, s.About = cmp.Or(s.Name, source.Name), strings.TrimSpace(s.About)
	switch {
	case s.Release != "" && s.Build != "":
		return nil, root.Get("build").Errorf("a scenario takes a release or a build, not both")
	case s.Timeout > maxTimeout:
		return nil, root.Get("timeout").Errorf("timeout is %s; the limit is %s", s.Timeout, maxTimeout)
	}
	// The names of checks and of nodes match in any letter case.
	if err := cmp.Or(s.ChecksNode.Distinct(checkLevels), s.Cluster.Get("nodes").Distinct(1)); err != nil {
		return nil, err
	}
	if s.Known, err = parseKnown(s.KnownNodes); err != nil {
		return nil, err
	}
	if err = s.StepsNode.Expect(tree.List); err == nil && !s.StepsNode.Empty() {
		var list Step
		s.anchorBuilds(s.StepsNode)
		list, _, err = parseSteps(s.StepsNode, 0)
		s.Steps = list.Block
	}
	if err != nil {
		return nil, err
	}
	return s, s.eachCheck(func(entry string, _ checker.Checks) error {
		s.Checks = append(s.Checks, entry)
		return nil
	})
}

func (s *Scenario) eachCheck(use func(entry string, alone checker.Checks) error) error {
	if err := s.ChecksNode.Expect(tree.Map); err != nil || s.ChecksNode.Empty() {
		return err
	}
	for _, n := range s.ChecksNode.Children {
		entry := strings.ToLower(strings.ReplaceAll(n.Key, "_", "-")) + "=true"
		if !n.Empty() {
			entry = strings.TrimSuffix(entry, "true") + n.Flow()
		}
		alone, err := checker.ParseChecks([]string{entry})
		if err == nil {
			err = use(entry, alone)
		}
		if err != nil {
			return n.Wrap(err)
		}
	}
	return nil
}

// Configure finds the scenario's system, and has it read the settings.
func (s *Scenario) Configure(systems []cluster.System) (cluster.System, cluster.Plan, error) {
	if s.System == "" {
		return nil, nil, s.root.Errorf(`no system; add a line such as "system: %s", or give --set system=%[1]s`, systems[0].Name())
	}
	if err := s.LoadSystem(); err != nil {
		return nil, nil, err
	} else if s.declared != nil {
		systems = []cluster.System{s.declared}
	}
	system, err := spell.Find("system", s.System, systems, cluster.System.Name)
	if err != nil {
		return nil, nil, s.root.Get("system").Wrap(err)
	}
	s.System = system.Name()
	plan, err := system.Configure(func(settings any) error { return s.decode(s.Cluster, settings) })
	if err != nil {
		return nil, nil, s.Locate(err)
	}
	return system, plan, s.checkNodes(plan.Layout())
}

// Audited reports whether a run of the scenario ends with an audit. One that only measures has none, unless it says so.
func (s *Scenario) Audited() bool {
	if s.Audit != nil {
		return *s.Audit
	}
	return s.ChecksNode == nil || len(s.Checks) > 0
}

// NeedSteps fails if the scenario has none.
func (s *Scenario) NeedSteps() error {
	if len(s.Steps) == 0 {
		return s.root.Nearest("steps").Errorf(`no steps; add a list under "steps:"`)
	}
	return nil
}

// Standalone returns the scenario with its software and seed written in, so that
// it runs again as it is. keep is given each file that it reads, and returns the
// name of a copy.
func (s *Scenario) Standalone(software cluster.Software, seed int64, keep func(file string) (string, error)) (Draft, error) {
	for _, n := range s.files {
		kept, err := keep(n.Text)
		if err != nil {
			return Draft{}, err
		}
		defer func(original string) { n.Text = original }(n.Text)
		n.Text = kept
	}
	return s.Draft().With(s.Name, "name").On(software, seed), nil
}

// On writes in the format, the software and the seed.
func (d Draft) On(software cluster.Software, seed int64) Draft {
	d = d.With(strconv.Itoa(history.Format), "format").With(strconv.FormatInt(seed, 10), "seed")
	return d.With(software.Release, "release").With(software.Build, "build")
}

func (s *Scenario) checkNodes(layout cluster.Layout) error {
	var names []string
	for _, node := range layout.Nodes {
		names = append(names, node.Name, node.Role)
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return s.eachCheck(func(_ string, alone checker.Checks) error {
		for _, name := range alone.Nodes() {
			if _, err := spell.Match("node", name, names); err != nil {
				return err
			}
		}
		return nil
	})
}

// Locate gives a mistake in the cluster's settings its line.
func (s *Scenario) Locate(err error) error {
	if input, ok := errors.AsType[*cluster.InputError](err); ok && input.Setting != nil {
		return s.root.Nearest(append([]string{"cluster"}, input.Setting...)...).Wrap(err)
	}
	return err
}

// NameMatches reports whether a name matches one of some globs, in any letter case.
func NameMatches(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
		return matches || pattern == "*"
	})
}

// LimitsLatency reports whether the scenario has the latency check.
func (s *Scenario) LimitsLatency() bool {
	return slices.ContainsFunc(s.Checks, func(check string) bool { return strings.HasPrefix(check, "latency=") })
}
