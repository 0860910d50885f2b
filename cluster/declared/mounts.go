package declared

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/needs"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/cluster/internal/libraries"
)

// mostWithheldNamed is how many files a note lists.
const mostWithheldNamed = 8

// systemFiles are what a local program may need in a container, whatever its language.
// Its libraries alone would not do for an interpreter, or for a script that runs other programs.
var systemFiles = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib64", "/opt", "/etc/alternatives", "/etc/ld.so.cache", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf",
	"/etc/ssl/certs", "/etc/ssl/openssl.cnf", "/etc/java*", "/etc/python*",
}

// demand is what some commands are known to read.
type demand struct {
	// whole is shown as it is, folders without the secrets in them, and programs with what they run from.
	whole, folders, programs []string
}

// supplies has the paths that meet each demand, which a search would otherwise find again for every case.
var supplies sync.Map

// mounts lists the files and folders of this machine that a role's nodes read. Processes see them all anyway.
func (p *plan) mounts(ctx context.Context, r *spec.Role) []string {
	if can := p.want.Abilities(); !can.Images && !can.CopiesFiles {
		return nil
	}
	return p.supply(ctx, p.nodesDemand(r))
}

func (p *plan) nodesDemand(r *spec.Role) (d demand) {
	local := p.image(r) == ""
	for _, pattern := range systemFiles {
		found, _ := filepath.Glob(pattern)
		if local && p.want.Abilities().SharedFiles {
			d.whole = append(d.whole, found...)
		}
	}
	texts := slices.Concat(slices.Concat(r.Commands()...), slices.Collect(maps.Values(r.Env)), slices.Collect(maps.Values(r.Files)))
	for from, build := range p.builds {
		for _, mount := range p.file.Mounts {
			d.whole = append(d.whole, p.absolute(mount.Fill(p.valuesOn(build).Get)))
		}
		d.folders = append(d.folders, p.named(texts, build)...)
		if local {
			programs, _ := p.programs(r.Commands(), build) // Prepare has found them
			d.programs = slices.Concat(d.programs, programs, []string{build})
		} else if from.build != "" || from.release != "" && from.release != localRelease {
			d.folders = append(d.folders, build)
		}
	}
	return d
}

// named lists the paths in the file's folder that templates name, for any node. What the user has named is no secret from the nodes.
func (p *plan) named(texts []spec.Template, build string) (paths []string) {
	if p.here == "" {
		return nil
	}
	// A path ends with its word of a command, or else where a setting in a configuration file would.
	ends := []*regexp.Regexp{regexp.MustCompile(regexp.QuoteMeta(p.here) + `/.+`), regexp.MustCompile(regexp.QuoteMeta(p.here) + `/[^\s"',:;]+`)}
	for i, node := range p.nodes {
		values := p.valuesOn(build).With(spec.Values{"node": node.Name, "index": strings.TrimPrefix(node.Name, node.Role+"-"), "number": strconv.Itoa(i + 1)})
		for _, t := range texts {
			for _, end := range ends {
				paths = append(paths, end.FindAllString(t.Fill(values.Get), -1)...)
			}
		}
	}
	return slices.DeleteFunc(paths, func(path string) bool { return !strings.HasPrefix(filepath.Clean(path), p.here+"/") })
}

// supply returns the paths that meet a demand. The first time, it tells the user of what it has left out.
func (p *plan) supply(ctx context.Context, d demand) []string {
	for _, list := range []*[]string{&d.whole, &d.folders, &d.programs} {
		*list = slices.Compact(slices.Sorted(slices.Values(*list)))
	}
	leaving := p.want.Abilities().CopiesFiles
	find, _ := supplies.LoadOrStore(fmt.Sprintf("%q %q %v", d, p.here, leaving), sync.OnceValue(func() []string {
		files := needs.Files{Leaving: leaving}
		files.Add(slices.Concat(d.whole, p.fetched)...)
		files.AddSurroundings(p.here)
		for _, folder := range d.folders {
			files.AddFolder(folder)
		}
		for _, program := range d.programs {
			files.AddProgram(program)
		}
		if p.want.Abilities().SharedFiles { // a runtime that copies files takes the libraries from RequiredFiles.Binaries
			linked, _ := libraries.Of(context.WithoutCancel(ctx), d.programs) // a node that lacks one says so as it starts
			files.Add(linked...)
		}
		p.noteWithheld(files.Withheld())
		return files.Paths()
	}))
	return find.(func() []string)()
}

func (p *plan) noteWithheld(paths []string) {
	var names []string
	for _, path := range paths {
		if name, inHere := strings.CutPrefix(path, p.here+"/"); inHere && p.here != "" && !strings.HasPrefix(filepath.Base(name), ".git") && name != filepath.Base(p.path) {
			names = append(names, name)
		}
	}
	if len(names) > mostWithheldNamed {
		names = append(names[:mostWithheldNamed], "...")
	}
	if names != nil && p.want.Progress != nil {
		p.want.Progress.Note(fmt.Sprintf(`nodes do not get these files, which may be private: %s; list any that they need under "mounts:"`, strings.Join(names, ", ")))
	}
}

// RequiredFiles implements cluster.Portable. A worker needs what its nodes do, and the driver and the probes too.
func (p *plan) RequiredFiles() (l cluster.RequiredFiles) {
	var all demand
	for _, r := range p.roles() {
		d, commands := p.nodesDemand(r), p.harnessCommands(r)
		all = demand{slices.Concat(all.whole, d.whole), slices.Concat(all.folders, d.folders), slices.Concat(all.programs, d.programs)}
		texts := slices.Concat(slices.Concat(commands...), slices.Collect(maps.Values(p.file.Client.Env)))
		for _, build := range p.builds {
			programs, _ := p.programs(slices.Concat(commands, r.Commands()), build)
			l = l.With(cluster.RequiredFiles{Files: programs, Binaries: programs})
			all.folders = append(all.folders, p.named(texts, build)...)
		}
	}
	return l.With(cluster.RequiredFiles{Files: p.supply(context.Background(), all)})
}
