package workflows

import (
	"embed"
	"io/fs"

	"github.com/stalemate-dev/stalemate/workflows/internal/catalog"
)

//go:embed scenarios suites
var builtin embed.FS

// The catalog package cannot embed files from outside its own folder.
func init() { catalog.Builtin = builtin }

// Builtin returns the scenarios and suites that come with stalemate.
func Builtin() fs.FS { return builtin }

type (
	// Catalog is a list of file systems, each with scenarios/SYSTEM/NAME.yaml and suites/NAME.yaml.
	// The first to have a name wins. An empty Catalog is Builtin.
	Catalog = catalog.Catalog
	// Source is a scenario's Name and Text, not yet checked.
	Source = catalog.Source
	// Listing describes a named scenario.
	Listing = catalog.Listing
)

// Except leaves out the sources that match one of some globs. Each glob must match some.
func Except(sources []Source, patterns ...string) ([]Source, error) {
	return catalog.Except(sources, patterns...)
}
