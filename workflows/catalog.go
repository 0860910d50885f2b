package workflows

import (
	"embed"
	"io/fs"

	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
	"github.com/stalemate-dev/stalemate/workflows/internal/scenario"
)

//go:embed scenarios suites
var builtin embed.FS

// Builtin returns the scenarios and suites that come with stalemate.
func Builtin() fs.FS { return builtin }

// Catalog is the named scenarios and suites. Each part has scenarios/SYSTEM/NAME.yaml
// and suites/NAME.yaml, and the first part to have a name wins. An empty Catalog is Builtin.
type Catalog []fs.FS

func (c Catalog) inner() catalog.Catalog {
	if len(c) == 0 {
		return catalog.Catalog{builtin}
	}
	return catalog.Catalog(c)
}

// Source is a scenario's text, not yet checked.
type Source struct {
	// Name is a named scenario's name, or a file's path.
	Name string
	Text string
	// found has where it came from, and how a suite runs it.
	found catalog.Source
}

func (s Source) inner() catalog.Source {
	s.found.Name, s.found.Text = s.Name, s.Text
	return s.found
}

func sourceOf(found catalog.Source) Source {
	return Source{Name: found.Name, Text: found.Text, found: found}
}

func convert[From, To any](from []From, each func(From) To) (to []To) {
	for _, x := range from {
		to = append(to, each(x))
	}
	return to
}

// Named returns one named scenario.
func (c Catalog) Named(name string) (Source, error) {
	found, err := c.inner().Named(name)
	return sourceOf(found), err
}

// Find returns what an operand stands for: a scenario file, a run's folder, the
// files in any other folder, a named scenario, or the named scenarios or files that match a glob.
func (c Catalog) Find(operand string) ([]Source, error) {
	found, err := c.inner().Find(operand)
	return convert(found, sourceOf), err
}

// Suite returns the scenarios of a named suite, or of a suite file. With any
// globs, it returns only those that match one.
func (c Catalog) Suite(name string, only ...string) ([]Source, error) {
	found, err := c.inner().Suite(name, only...)
	return convert(found, sourceOf), err
}

// SuiteNames lists the named suites.
func (c Catalog) SuiteNames() []string { return c.inner().SuiteNames() }

// Known is one entry under a scenario's "known:".
type Known scenario.Known

// Listing describes a named scenario.
type Listing struct {
	Name   string  `json:"name"`
	System string  `json:"system"`
	About  string  `json:"about"`
	Known  []Known `json:"known"`
}

// List describes the named scenarios, in order.
func (c Catalog) List() (all []Listing, err error) {
	for _, name := range c.inner().Names() {
		source, err := c.inner().Named(name)
		if err != nil {
			return nil, err
		}
		s, err := scenario.Parse(source.Source, nil)
		if err != nil {
			return nil, err
		}
		known := convert(s.Known, func(k scenario.Known) Known { return Known(k) })
		all = append(all, Listing{Name: name, System: s.System, About: s.About, Known: append([]Known{}, known...)})
	}
	return all, nil
}
