package workflows

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/checker"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/workflows/internal/tree"
)

const maxSuiteRepeat = 100

//go:embed suites
var embeddedSuites embed.FS

// suite is a parsed suite file. docs/nightly.md describes the fields.
type suite struct {
	About string `yaml:"about"`
	// Releases and Startup are by system. Startup may also be by SYSTEM=RELEASE.
	Releases map[string][]string      `yaml:"releases"`
	Startup  map[string]time.Duration `yaml:"startup"`
	Entries  []*tree.Node             `yaml:"entries"`

	source Source
	root   *tree.Node
}

// entry is how a suite runs some scenarios. Its zero value changes nothing.
type entry struct {
	Run     []string `yaml:"run"`
	Except  []string `yaml:"except"`
	Name    string   `yaml:"name"`
	Release []string `yaml:"release"`
	Set     []string `yaml:"set"`
	Repeat  int      `yaml:"repeat"`
	Expect  string   `yaml:"expect"`
	Finds   []string `yaml:"finds"`

	suite *suite
}

// SuiteNames lists the named suites.
func SuiteNames() (all []string) {
	files, _ := fs.Glob(embeddedSuites, "suites/*.yaml")
	for _, file := range files {
		all = append(all, strings.TrimSuffix(path.Base(file), ".yaml"))
	}
	return all
}

// Suite returns the scenarios of a named suite, or of a suite file. With any
// globs, it returns only those that match one.
func Suite(name string, only ...string) (sources []Source, err error) {
	s, err := readSuite(name)
	if err != nil {
		return nil, err
	}
	for _, n := range s.Entries {
		found, err := s.expand(n)
		if err != nil {
			return nil, err
		}
		sources = append(sources, found...)
	}
	for _, pattern := range only {
		if !slices.ContainsFunc(sources, func(s Source) bool { return matchesAny(s.Name, pattern) }) {
			return nil, fmt.Errorf("no scenario of suite %s matches %q", name, pattern)
		}
	}
	if sources = slices.DeleteFunc(sources, func(s Source) bool { return len(only) > 0 && !matchesAny(s.Name, only...) }); len(sources) == 0 {
		return nil, s.root.Nearest("entries").Errorf(`no scenarios; add a list under "entries:", such as "- run: rocksdb/*"`)
	}
	return sources, nil
}

func matchesAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matches, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name))
		return matches || pattern == "*"
	})
}

func readSuite(name string) (*suite, error) {
	read := namedSuite
	ext := strings.ToLower(filepath.Ext(name))
	if info, missing := os.Stat(name); ext == ".yaml" || ext == ".yml" || missing == nil && !info.IsDir() {
		read = readSource
	}
	source, err := read(name)
	if err != nil {
		return nil, err
	}
	return parseSuite(source)
}

func parseSuite(source Source) (s *suite, err error) {
	s = &suite{source: source}
	if s.root, err = tree.Parse(s.source.Name, s.source.Text); err != nil {
		return nil, err
	}
	return s, tree.Decoder{}.Decode(s.root, s)
}

func namedSuite(name string) (Source, error) {
	name, err := spell.Find("suite", name, SuiteNames(), strings.Clone)
	if err != nil {
		return Source{}, err
	}
	text, err := embeddedSuites.ReadFile("suites/" + name + ".yaml")
	return Source{Name: name, Text: string(text)}, err
}

func (s *suite) expand(n *tree.Node) (sources []Source, err error) {
	e := entry{suite: s}
	if n.Kind == tree.Scalar {
		e.Run = []string{n.Text}
	} else if err := (tree.Decoder{}).Decode(n, &e); err != nil {
		return nil, err
	}
	if err := e.validate(n); err != nil {
		return nil, err
	}
	for _, operand := range e.Run {
		if beside := filepath.Join(s.source.dir, operand); s.source.dir != "" {
			if files, _ := filepath.Glob(beside); files != nil {
				operand = beside
			}
		}
		found, err := Find(operand)
		if err != nil {
			return nil, n.Nearest("run").Wrap(err)
		}
		for _, source := range found {
			if source.swept, source.entry = true, e; !matchesAny(source.Name, e.Except...) {
				sources = append(sources, source)
			}
		}
	}
	return sources, nil
}

func (e *entry) validate(n *tree.Node) (err error) {
	switch {
	case len(e.Run) == 0:
		return n.Errorf(`an entry needs "run:", with a scenario's name, a glob or a file`)
	case e.Repeat < 0 || e.Repeat > maxSuiteRepeat:
		return n.Nearest("repeat").Errorf("repeat is %d; the limit is 1 to %d", e.Repeat, maxSuiteRepeat)
	case e.Expect != "" && !strings.EqualFold(e.Expect, string(checker.Violated)):
		return n.Nearest("expect").Errorf(`expect is %.40q; write "violated", or leave it out`, e.Expect)
	}
	for i, kind := range e.Finds {
		if e.Finds[i], err = spell.Find("finding", kind, checker.FindingKinds(), strings.Clone); err != nil {
			return n.Nearest("finds").Wrap(err)
		}
	}
	return nil
}

// checkSystems catches a misspelt system, whose releases would never be run.
func (s *suite) checkSystems(systems []string) error {
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(s.Releases)), slices.Sorted(maps.Keys(s.Startup))) {
		system, _, _ := strings.Cut(name, "=")
		if _, err := spell.Match("system", system, systems); err != nil && s.source.dir != "" {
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

func (e entry) planted() bool { return e.Expect != "" || len(e.Finds) > 0 }
