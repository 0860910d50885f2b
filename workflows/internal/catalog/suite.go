package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/tree"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

const (
	maxSuiteRepeat = 100
	maxSuiteJobs   = 64
)

// suite is a parsed suite file. docs/nightly.md describes the fields.
type suite struct {
	About string `yaml:"about"`
	// Releases and Startup are by system. Startup may also be by SYSTEM=RELEASE.
	Releases map[string][]string      `yaml:"releases"`
	Startup  map[string]time.Duration `yaml:"startup"`
	Entries  []*tree.Node             `yaml:"entries"`

	source scenario.Source
	root   *tree.Node
}

// Entry is how a suite runs some scenarios. Its zero value changes nothing.
type Entry struct {
	Run     []string `yaml:"run"`
	Except  []string `yaml:"except"`
	Name    string   `yaml:"name"`
	Release []string `yaml:"release"`
	Set     []string `yaml:"set"`
	Repeat  int      `yaml:"repeat"`
	Expect  string   `yaml:"expect"`
	Finds   []string `yaml:"finds"`
	// FixedIn, if set, is a release on which each scenario is also run, and must hold.
	FixedIn string `yaml:"fixed-in"`
	// Question, if set, is answered by the run's verdict. No known bug or other side excuses it.
	Question string `yaml:"question"`
	// Otherwise is the condition on which an upgrade is safe though the answer is no.
	Otherwise string `yaml:"otherwise"`
	// Sweep, if set, has the faults with which each scenario is swept in place of being run.
	Sweep []string `yaml:"sweep"`
	// Reuse lets each run take over the nodes of the one before, where its system finds that sound.
	Reuse bool `yaml:"reuse"`
	// Jobs is how many of the runs may go on at once.
	Jobs int `yaml:"jobs"`

	suite *suite
	// fixed says that this is the run on another entry's FixedIn.
	fixed bool
}

// SweepFaults are what a sweep can do at a file call.
func SweepFaults() []string { return []string{"fail", "hold", "power-cut", "fail-cut", "hold-fail"} }

// SuiteNames lists the named suites.
func (c Catalog) SuiteNames() []string { return c.list("suites", "*") }

// Suite returns the scenarios of a named suite, or of a suite file. With any
// globs, it returns only those that match one.
func (c Catalog) Suite(name string, only ...string) (sources []Source, err error) {
	s, err := c.readSuite(name)
	if err != nil {
		return nil, err
	}
	for _, n := range s.Entries {
		found, err := s.expand(c, n)
		if err != nil {
			return nil, err
		}
		sources = append(sources, found...)
	}
	for _, pattern := range only {
		if !slices.ContainsFunc(sources, func(s Source) bool { return scenario.NameMatches(s.Name, pattern) }) {
			return nil, fmt.Errorf("no scenario of suite %s matches %q", name, pattern)
		}
	}
	if sources = slices.DeleteFunc(sources, func(s Source) bool { return len(only) > 0 && !scenario.NameMatches(s.Name, only...) }); len(sources) == 0 {
		return nil, s.root.Nearest("entries").Errorf(`no scenarios; add a list under "entries:", such as "- run: rocksdb/*"`)
	}
	return sources, nil
}

func (c Catalog) readSuite(name string) (s *suite, err error) {
	s = new(suite)
	if info, missing := os.Stat(name); isYAML(name) || missing == nil && !info.IsDir() {
		s.source, err = scenario.ReadFile(name)
	} else if name, err = spell.Find("suite", name, c.SuiteNames(), strings.Clone); err == nil {
		s.source, err = c.read("suites", name)
	}
	if err == nil {
		s.root, err = tree.Parse(s.source.Name, s.source.Text)
	}
	if err != nil {
		return nil, err
	}
	return s, tree.Decoder{}.Decode(s.root, s)
}

// NightlyReleases returns those that the nightly suite tests of a system.
func (c Catalog) NightlyReleases(system string) []string {
	s, err := c.readSuite("nightly")
	if err != nil {
		return nil
	}
	return ofSystem(s.Releases, system)
}

func (s *suite) expand(c Catalog, n *tree.Node) (sources []Source, err error) {
	e := Entry{suite: s}
	if n.Kind == tree.Scalar {
		e.Run = []string{n.Text}
	} else if err := (tree.Decoder{}).Decode(n, &e); err != nil {
		return nil, err
	}
	if err := e.validate(n); err != nil {
		return nil, err
	}
	for _, operand := range e.Run {
		beside := filepath.Join(s.source.Dir, operand)
		if s.source.Dir != "" {
			if files, _ := filepath.Glob(beside); files != nil {
				operand = beside
			}
		}
		found, err := c.Find(operand)
		if err != nil {
			return nil, n.Nearest("run").Wrap(err)
		}
		for _, source := range found {
			if scenario.NameMatches(source.Name, e.Except...) {
				continue
			}
			source.Optional, source.Entry = true, e
			sources = append(sources, source)
			if e.FixedIn != "" {
				source.Entry = Entry{Name: e.Name, Release: []string{e.FixedIn}, Set: e.Set, Repeat: e.Repeat, Jobs: e.Jobs, suite: s, fixed: true}
				sources = append(sources, source)
			}
		}
	}
	return sources, nil
}

func (e *Entry) validate(n *tree.Node) (err error) {
	switch {
	case len(e.Run) == 0:
		return n.Errorf(`an entry needs "run:", with a scenario's name, a glob or a file`)
	case e.Sweep != nil && (e.Planted() || e.Repeat > 1):
		return n.Nearest("sweep").Errorf(`an entry with "sweep:" takes no repeat, expect or finds`)
	case e.FixedIn != "" && (e.Release == nil || !e.Planted()):
		return n.Nearest("fixed-in").Errorf(`an entry with "fixed-in:" needs the "release:" that has the bug, and what it "finds:" there`)
	case e.Otherwise != "" && e.Question == "":
		return n.Nearest("otherwise").Errorf(`an entry with "otherwise:" needs a "question:"`)
	case e.Repeat < 0 || e.Repeat > maxSuiteRepeat:
		return n.Nearest("repeat").Errorf("repeat is %d; the limit is 1 to %d", e.Repeat, maxSuiteRepeat)
	case e.Jobs < 0 || e.Jobs > maxSuiteJobs:
		return n.Nearest("jobs").Errorf("jobs is %d; the limit is 1 to %d", e.Jobs, maxSuiteJobs)
	case e.Expect != "" && !strings.EqualFold(e.Expect, string(checker.Violated)):
		return n.Nearest("expect").Errorf(`expect is %.40q; write "violated", or leave it out`, e.Expect)
	}
	for i, fault := range e.Sweep {
		if e.Sweep[i], err = spell.Find("fault", fault, SweepFaults(), strings.Clone); err != nil {
			return n.Nearest("sweep").Wrap(err)
		}
	}
	for i, kind := range e.Finds {
		if e.Finds[i], err = spell.Find("finding", kind, checker.FindingKinds(), strings.Clone); err != nil {
			return n.Nearest("finds").Wrap(err)
		}
	}
	return nil
}

// Against returns the entry with the other side, a release or a build, in place of {against}.
func (e Entry) Against(side string) (Entry, error) {
	const name = "{against}"
	if !slices.ContainsFunc(e.Set, func(setting string) bool { return strings.Contains(setting, name) }) {
		return e, nil
	}
	if side == "" {
		return e, fmt.Errorf("suite %s needs --against, with the release or build that runs today", e.suite.source.Name)
	}
	var err error
	if _, missing := os.Stat(side); missing == nil {
		side, err = filepath.Abs(side)
	} else {
		side = side[strings.Index(side, "=")+1:]
	}
	e.Set = slices.Clone(e.Set)
	for i := range e.Set {
		e.Set[i] = strings.ReplaceAll(e.Set[i], name, side)
	}
	return e, err
}

// CheckSystems catches a misspelt system, whose releases would never be run.
func (e Entry) CheckSystems(systems []string) error {
	s := e.suite
	if s == nil {
		return nil
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(s.Releases)), slices.Sorted(maps.Keys(s.Startup))) {
		system, _, _ := strings.Cut(name, "=")
		if _, err := spell.Match("system", system, systems); err != nil && s.source.Dir != "" {
			return s.root.Nearest("releases", name).Wrap(err)
		}
	}
	return nil
}

// ofSystem looks a system up in any letter case.
func ofSystem[T any](table map[string]T, system string) (value T) {
	for name, v := range table {
		if strings.EqualFold(name, system) {
			return v
		}
	}
	return value
}

// Releases returns those that the entry's suite lists for a system.
func (e Entry) Releases(system string) []string {
	if e.suite == nil {
		return nil
	}
	return ofSystem(e.suite.Releases, system)
}

// Startup is how long the entry's suite expects a cluster to take to start.
func (e Entry) Startup(system, release string) time.Duration {
	if e.suite == nil {
		return time.Second
	}
	return cmp.Or(ofSystem(e.suite.Startup, system+"="+release), ofSystem(e.suite.Startup, system), time.Second)
}

// Asks reports whether some entry of the entry's suite has a question.
func (e Entry) Asks() bool {
	return e.suite != nil && slices.ContainsFunc(e.suite.Entries, func(n *tree.Node) bool { return n.Get("question") != nil })
}

// Planted reports whether the entry expects a violation.
func (e Entry) Planted() bool { return e.Expect != "" || len(e.Finds) > 0 }

// MustHold reports whether no known bug excuses the entry's runs.
func (e Entry) MustHold() bool { return e.fixed || e.Question != "" }
