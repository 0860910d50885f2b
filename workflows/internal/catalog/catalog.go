// Package catalog finds what an operand or a suite stands for: named scenarios,
// files, folders and globs.
package catalog

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/internal/buildinfo"
	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/workflows/internal/rundir"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

// Catalog is the named scenarios and suites. Each part has scenarios/SYSTEM/NAME.yaml
// and suites/NAME.yaml, and the first part to have a name wins. An empty Catalog is Builtin.
type Catalog []fs.FS

// Builtin has the scenarios and suites that come with stalemate. Package workflows sets it.
var Builtin fs.FS = embed.FS{}

func (c Catalog) parts() []fs.FS {
	if len(c) == 0 {
		return []fs.FS{Builtin}
	}
	return c
}

// Source is a scenario's text, and how it is to be run.
type Source struct {
	scenario.Source
	// Optional says that a glob, folder or suite brought it in, so that it may be skipped.
	Optional bool
	// Entry is how a suite runs it.
	Entry Entry
}

// Names lists the named scenarios, in order.
func (c Catalog) Names() []string { return c.list("scenarios", "*/*") }

func (c Catalog) list(folder, pattern string) (all []string) {
	for _, part := range c.parts() {
		files, _ := fs.Glob(part, folder+"/"+pattern+".yaml")
		for _, file := range files {
			all = append(all, strings.TrimSuffix(strings.TrimPrefix(file, folder+"/"), ".yaml"))
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func (c Catalog) read(folder, name string) (source scenario.Source, err error) {
	for _, part := range c.parts() {
		var text []byte
		if text, err = fs.ReadFile(part, folder+"/"+name+".yaml"); err == nil {
			return scenario.Source{Name: name, Text: string(text)}, nil
		}
	}
	return source, err
}

// Named returns one named scenario.
func (c Catalog) Named(name string) (Source, error) {
	name, err := spell.Find("scenario", name, c.Names(), strings.Clone)
	if err != nil {
		return Source{}, fmt.Errorf("%w (%s list names them all)", err, buildinfo.Program)
	}
	source, err := c.read("scenarios", name)
	return Source{Source: source}, err
}

// Text returns that of a named suite or scenario, or of the scenario that a file stands for.
func (c Catalog) Text(name string) (string, error) {
	if info, err := os.Stat(name); err == nil && !info.IsDir() {
		source, err := readSource(name)
		return source.Text, err
	}
	if suite, err := c.read("suites", strings.ToLower(name)); err == nil {
		return suite.Text, nil
	}
	source, err := c.Named(name)
	return source.Text, err
}

// Listing describes a named scenario.
type Listing struct {
	Name   string           `json:"name"`
	System string           `json:"system"`
	About  string           `json:"about"`
	Known  []scenario.Known `json:"known"`
}

// HasUnreportedBug reports whether one of the scenario's known bugs has no link.
func (l Listing) HasUnreportedBug() bool {
	return slices.ContainsFunc(l.Known, func(k scenario.Known) bool { return k.Link == "" })
}

// List describes the named scenarios, in order.
func (c Catalog) List() (all []Listing, err error) {
	for _, name := range c.Names() {
		source, err := c.read("scenarios", name)
		if err != nil {
			return nil, err
		}
		s, err := scenario.Parse(source, nil)
		if err != nil {
			return nil, err
		}
		all = append(all, Listing{Name: name, System: s.System, About: s.About, Known: append([]scenario.Known{}, s.Known...)})
	}
	return all, nil
}

// Find returns what an operand stands for: a scenario file, a run's folder, the
// files in any other folder, a named scenario, or the named scenarios or files that match a glob.
func (c Catalog) Find(operand string) ([]Source, error) {
	info, statErr := os.Stat(operand)
	if statErr == nil && info.IsDir() {
		return c.inFolder(operand)
	}
	if statErr == nil {
		source, err := readSource(operand)
		return []Source{source}, err
	}
	if strings.ContainsAny(operand, "*?[") {
		return c.glob(operand)
	}
	if isYAML(operand) {
		return nil, statErr
	}
	source, err := c.Named(operand)
	return []Source{source}, err
}

// Except leaves out the sources that match one of some globs. Each glob must match some.
func Except(sources []Source, patterns ...string) ([]Source, error) {
	for _, pattern := range patterns {
		if !slices.ContainsFunc(sources, func(s Source) bool { return scenario.NameMatches(s.Name, pattern) }) {
			return nil, fmt.Errorf("--except %q matches none of these scenarios", pattern)
		}
	}
	sources = slices.DeleteFunc(sources, func(s Source) bool { return scenario.NameMatches(s.Name, patterns...) })
	if len(sources) == 0 {
		return nil, errors.New("--except leaves no scenario")
	}
	return sources, nil
}

func isYAML(file string) bool {
	ext := strings.ToLower(filepath.Ext(file))
	return ext == ".yaml" || ext == ".yml"
}

// inFolder returns a run's scenario, or else the YAML files directly in the folder.
func (c Catalog) inFolder(dir string) (found []Source, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []string
	isRun := false
	for _, e := range entries {
		if isYAML(e.Name()) && !e.IsDir() && !strings.HasPrefix(e.Name(), ".") && !scenario.IsSystemFile(e.Name()) {
			files = append(files, e.Name())
		}
		isRun = isRun || e.Name() == rundir.HistoryFile
	}
	if slices.Contains(files, rundir.ScenarioFile) && (isRun || len(files) == 1) {
		source, err := readSource(filepath.Join(dir, rundir.ScenarioFile))
		return []Source{source}, err
	}
	if files == nil {
		if source, err := c.Named(dir); err == nil { // the folder only shares its name
			return []Source{source}, nil
		}
		return nil, fmt.Errorf("%s: this folder has no .yaml or .yml file; its subfolders are not searched", dir)
	}
	for _, file := range files {
		source, failed := readSource(filepath.Join(dir, file))
		source.Optional = true
		found, err = append(found, source), errors.Join(err, failed)
	}
	return found, err
}

func readSource(file string) (Source, error) {
	source, err := scenario.ReadFile(file)
	return Source{Source: source}, err
}

func (c Catalog) glob(pattern string) (found []Source, err error) {
	add := func(s Source, failed error) {
		s.Optional = true
		found, err = append(found, s), errors.Join(err, failed)
	}
	for _, name := range c.Names() {
		matches, bad := path.Match(strings.ToLower(pattern), name)
		if bad != nil {
			return nil, fmt.Errorf("%q: %w", pattern, bad)
		}
		if matches || pattern == "*" {
			add(c.Named(name))
		}
	}
	if found == nil {
		files, _ := filepath.Glob(pattern)
		for _, file := range slices.DeleteFunc(files, scenario.IsSystemFile) {
			add(readSource(file))
		}
	}
	if found == nil {
		_, err := c.Named(pattern)
		return nil, fmt.Errorf("nothing matches: %w", err)
	}
	return found, err
}
