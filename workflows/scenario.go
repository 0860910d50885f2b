package workflows

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/workflows/internal/script"
	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
)

const (
	maxTimeout = time.Hour
	// checkLevels are those under "checks:": a check, its list of rules, and a rule.
	checkLevels = 3
)

// scenario is a parsed scenario file. docs/scenarios.md describes the fields.
type scenario struct {
	Format  int           `yaml:"format"`
	Name    string        `yaml:"name"`
	About   string        `yaml:"about"`
	System  string        `yaml:"system"`
	Release string        `yaml:"release"`
	Build   cluster.Path  `yaml:"build"`
	Seed    *int64        `yaml:"seed"`
	Timeout time.Duration `yaml:"timeout"`
	Cluster *tree.Node    `yaml:"cluster"`
	Steps   *tree.Node    `yaml:"steps"`
	Checks  *tree.Node    `yaml:"checks"`
	Known   []*tree.Node  `yaml:"known"`

	source Source
	root   *tree.Node
	known  []Known
	// checks are as a history's header has them.
	checks []string
	// files are the settings that name a file to keep with the run.
	files []*tree.Node
}

// parse reads all that does not depend on the system.
func parse(source Source, overrides []string) (*scenario, error) {
	root, err := tree.Parse(source.Name, source.Text)
	if err != nil {
		return nil, err
	}
	return parseTree(source, root, overrides)
}

func parseTree(source Source, root *tree.Node, overrides []string) (_ *scenario, err error) {
	if root.Kind != tree.Map {
		return nil, root.Errorf(`expected a scenario, with "system:" and "steps:"; stalemate show NAME prints one`)
	}
	for _, override := range overrides {
		if err := root.Set(override); err != nil {
			return nil, err
		}
	}
	s := &scenario{Format: history.Format, source: source, root: root}
	// First, since a later format would have fields that this one lacks.
	if err := s.decode(root.Get("format"), &s.Format); err != nil {
		return nil, err
	}
	if s.Format != history.Format {
		return nil, root.Get("format").Errorf("format %d; this stalemate reads format %d", s.Format, history.Format)
	}
	if err := s.decode(root, s); err != nil {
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
	if err := cmp.Or(s.Checks.Distinct(checkLevels), s.Cluster.Get("nodes").Distinct(1)); err != nil {
		return nil, err
	}
	if s.known, err = parseKnown(s.Known); err != nil {
		return nil, err
	}
	return s, s.eachCheck(func(entry string, _ checker.Checks) error {
		s.checks = append(s.checks, entry)
		return nil
	})
}

// decode makes paths absolute in the tree too, so the saved scenario has them.
func (s *scenario) decode(n *tree.Node, target any) error {
	return tree.Decoder{ExactKeys: true, OnString: func(n *tree.Node, t reflect.Type) (err error) {
		if t != reflect.TypeFor[cluster.Path]() && t != reflect.TypeFor[cluster.File]() || n.Text == "" {
			return nil
		}
		if rest, ok := strings.CutPrefix(n.Text, "~/"); ok {
			home, _ := os.UserHomeDir()
			n.Text = filepath.Join(home, rest)
		}
		if n.Line > 0 && !filepath.IsAbs(n.Text) { // one from --set starts at the working folder
			n.Text = filepath.Join(s.source.dir, n.Text)
		}
		if t == reflect.TypeFor[cluster.File]() && !slices.Contains(s.files, n) {
			s.files = append(s.files, n)
		}
		n.Text, err = filepath.Abs(n.Text)
		return err
	}}.Decode(n, target)
}

func (s *scenario) eachCheck(use func(entry string, alone checker.Checks) error) error {
	if err := s.Checks.Expect(tree.Map); err != nil || s.Checks.Empty() {
		return err
	}
	for _, n := range s.Checks.Children {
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

// configure checks the rest against the system, and plans one run.
func (s *scenario) configure(systems []cluster.System) (cluster.Plan, *script.Script, error) {
	if s.System == "" {
		return nil, nil, s.root.Errorf(`no system; add a line such as "system: %s"`, systems[0].Name())
	}
	system, err := spell.Find("system", s.System, systems, cluster.System.Name)
	if err != nil {
		return nil, nil, s.root.Get("system").Wrap(err)
	}
	s.System = system.Name()
	plan, err := system.Configure(func(settings any) error { return s.decode(s.Cluster, settings) })
	if err != nil {
		return nil, nil, s.locate(err)
	}
	if err := s.Steps.Expect(tree.List); err != nil {
		return nil, nil, err
	}
	if s.Steps.Empty() || len(s.Steps.Children) == 0 {
		return nil, nil, s.root.Nearest("steps").Errorf(`no steps; add a list under "steps:"`)
	}
	steps, err := script.Compile(s.Steps, system, plan)
	if err != nil {
		return nil, nil, err
	}
	return plan, steps, s.checkNodes(plan.Layout())
}

func (s *scenario) checkNodes(layout cluster.Layout) error {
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

// locate gives a mistake in the cluster's settings its line.
func (s *scenario) locate(err error) error {
	if input, ok := errors.AsType[*cluster.InputError](err); ok && input.Setting != nil {
		return s.root.Nearest(append([]string{"cluster"}, input.Setting...)...).Wrap(err)
	}
	return err
}
