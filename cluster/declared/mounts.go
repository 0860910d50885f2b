package declared

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
)

// systemFiles are what a local program may need in a container, whatever its language.
// Its libraries alone would not do for an interpreter, or for a script that runs other programs.
var systemFiles = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib64", "/opt",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf", "/etc/ssl", "/etc/java*", "/etc/python*",
}

// mounts lists the files and folders of this machine that a role's nodes read.
func (p *plan) mounts(r *spec.Role) []string {
	paths, local := []string{p.here}, p.image(r) == ""
	for _, pattern := range systemFiles {
		if found, _ := filepath.Glob(pattern); local && p.want.Abilities().SharedFiles {
			paths = append(paths, found...)
		}
	}
	for from, build := range p.builds {
		for _, mount := range p.file.Mounts {
			paths = append(paths, p.absolute(mount.Fill(p.valuesOn(build).Get)))
		}
		switch {
		case local:
			programs, _ := p.programs(r.Commands(), build) // Prepare has found them
			for _, program := range append(programs, build) {
				target, _ := filepath.EvalSymlinks(program)
				paths = append(paths, installation(program), installation(target))
			}
		case from.build != "" || from.release != "" && from.release != localRelease:
			paths = append(paths, build)
		}
	}
	paths = slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil || !filepath.IsAbs(path) || path == "/"
	})
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		return slices.ContainsFunc(paths, func(outer string) bool { return strings.HasPrefix(path, outer+"/") })
	})
}

// Luggage implements cluster.Portable.
func (p *plan) Luggage() (l cluster.Luggage) {
	l.Files = slices.Clone(p.fetched)
	for _, r := range p.roles() {
		l.Files = append(l.Files, p.mounts(r)...)
		for _, build := range p.builds {
			programs, _ := p.programs(slices.Concat(p.harnessCommands(r), r.Commands()), build)
			l = l.With(cluster.Luggage{Files: programs, Binaries: programs})
		}
	}
	return l
}

// installation returns the folder that a program was installed in: PREFIX for PREFIX/bin/program.
func installation(program string) string {
	folder := filepath.Dir(program)
	if info, err := os.Stat(program); err != nil || info.IsDir() {
		folder = program
	}
	home, _ := os.UserHomeDir()
	prefix := filepath.Dir(folder)
	if slices.Contains([]string{"bin", "sbin", "shims"}, filepath.Base(folder)) && !slices.Contains([]string{"/", home, os.TempDir()}, prefix) {
		return prefix
	} else if slices.Contains([]string{"/", home, os.TempDir()}, folder) {
		return program
	}
	return folder
}
