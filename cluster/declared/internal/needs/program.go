package needs

import (
	"debug/elf"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

var (
	// systemPrefixes hold the whole machine's programs. A container sees them anyway, and a pod has its image's.
	systemPrefixes = []string{"/", "/usr", "/usr/local"}
	// libraryFolders show that a prefix is one program's installation, and no mere store of programs.
	libraryFolders = []string{"lib", "lib64", "libs", "libexec"}
	// installedParts are the other parts of an installation that its programs run from.
	installedParts = []string{"bin", "sbin", "share", "pyvenv.cfg", "release"}
	// managerParts are what the shims of a version manager, such as pyenv or asdf, run from.
	managerParts = []string{"bin", "shims", "lib", "libexec", "version", "versions", "installs", "plugins"}
)

// AddProgram adds a program, or a folder of programs, with what it runs from. The caller adds the shared libraries that it links to.
func (f *Files) AddProgram(path string) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(path) {
		return
	}
	for _, each := range slices.Compact([]string{path, target}) {
		for _, part := range runsFrom(each) {
			if part == filepath.Dir(each) {
				f.AddSurroundings(part)
			} else {
				f.AddFolder(part)
			}
		}
		f.AddFolder(each)
	}
}

// runsFrom lists what lies beside a program, and may be part of it.
func runsFrom(program string) []string {
	folder := filepath.Dir(program)
	if info, err := os.Stat(program); err == nil && info.IsDir() {
		folder = program
	}
	prefix := filepath.Dir(folder)
	switch name := filepath.Base(folder); {
	case name == "shims":
		return present(prefix, managerParts...)
	case name == "bin" || name == "sbin":
		return installation(prefix, program)
	case folder == program, isLink(program):
		return nil
	case isCompiled(program): // it may load these as it runs
		plugins, _ := fs.Glob(os.DirFS(folder), "*.so*")
		return present(folder, plugins...)
	}
	return []string{folder} // a script's modules are beside it
}

// installation returns the parts of PREFIX that PREFIX/bin/program needs. The rest may be settings and credentials.
func installation(prefix, program string) []string {
	libraries := present(prefix, libraryFolders...)
	// Many programs share a home, and a hidden folder such as .cargo or .local, unless it is an environment of Python's or conda's.
	hidden := strings.HasPrefix(filepath.Base(prefix), ".") && present(prefix, "pyvenv.cfg", "conda-meta") == nil
	switch {
	case slices.Contains(systemPrefixes, prefix), (hidden || isShared(prefix)) && (isCompiled(program) || isLink(program)):
		return nil
	case hidden || isShared(prefix), libraries == nil:
		return append(libraries, present(prefix, "share/"+filepath.Base(program))...)
	case present(prefix, "lib/modules") != nil: // Java keeps its own settings there
		libraries = append(libraries, present(prefix, "conf")...)
	}
	return append(libraries, present(prefix, installedParts...)...)
}

// present returns the paths of those names that a folder has.
func present(folder string, names ...string) (paths []string) {
	for _, name := range names {
		if _, err := os.Stat(filepath.Join(folder, name)); err == nil {
			paths = append(paths, filepath.Join(folder, name))
		}
	}
	return paths
}

func isLink(path string) bool {
	_, err := os.Readlink(path)
	return err == nil
}

func isCompiled(program string) bool {
	file, err := elf.Open(program)
	if err == nil {
		file.Close()
	}
	return err == nil
}
