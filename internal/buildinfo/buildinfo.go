// Package buildinfo says which version of stalemate is running.
package buildinfo

import (
	"runtime/debug"
	"sync"
)

const module = "github.com/stalemate-dev/stalemate"

// version is set by the linker in a release archive.
var version string

// Version is the release's, or else the one that Go recorded for the module. In
// a team's own binary that is the version of the dependency, not of their program.
var Version = sync.OnceValue(func() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		for _, m := range append(info.Deps, &info.Main) {
			if m.Path == module {
				version = m.Version
			}
		}
	}
	if version == "" {
		return "(devel)"
	}
	return version
})
