package declared

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/client"
	"github.com/stalemate-dev/stalemate/cluster/declared/internal/spec"
	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

// localRelease names the software that the file itself points to, if it has no number.
const localRelease = "local"

var releaseNumber = regexp.MustCompile(`\d+(\.\d+)+`)

// source is a release or a build that the user named. The zero source is the file's own.
type source struct{ release, build string }

// choice is a source, and the node that a step restarts on it. With no node, it is for the whole run.
type choice struct {
	source
	node string
}

func (p *plan) Prepare(ctx context.Context, want cluster.Want) (software cluster.Software, err error) {
	p.want, p.builds = want, map[source]string{}
	if can := want.Abilities(); !can.SharedFiles && !can.CopiesFiles {
		return software, cluster.Unsupported("a system file needs a runtime whose nodes see this machine's files")
	}
	if p.file.RefusesRoot && os.Geteuid() == 0 && !want.Abilities().CopiesFiles { // a pod has a user of its own
		return software, cluster.Unsupported("%s does not run as root; run this as another user", p.Name())
	}
	if !want.Abilities().Partitions {
		if err := p.checkPartitions(); err != nil {
			return software, err
		}
	}
	for _, from := range append(slices.Clip(p.upgrades), choice{source: p.tested()}) {
		if p.builds[from.source], software.Release, err = p.findBuild(ctx, from); err != nil {
			return software, err
		}
		if err := p.checkPrograms(p.builds[from.source]); err != nil {
			return software, err
		}
	}
	software.Caveat = p.caveat
	if want.Build != "" {
		software.Build, err = filepath.Abs(want.Build)
	}
	for _, node := range p.nodes {
		node.Release = software.Release
		software.Nodes = append(software.Nodes, node)
	}
	p.software = software
	return software, err
}

func (p *plan) tested() source { return source{p.want.Release, p.want.Build} }

// image is the user's image for a role's nodes, if they run in one.
func (p *plan) image(r *spec.Role) string {
	if !p.want.Abilities().Images {
		return ""
	} else if p.want.Abilities().CopiesFiles { // the run's image is only a base
		return r.Image
	}
	return cmp.Or(r.Image, p.want.Image)
}

// findBuild returns what {build} stands for, and its release unless it is the user's own.
func (p *plan) findBuild(ctx context.Context, from choice) (build, release string, err error) {
	if from.build != "" {
		if err := p.checkBuildIsUsed(from.node); err != nil {
			return "", "", err
		}
		build, err = p.checkUsersBuild(ctx, from.build)
		return build, "", err
	}
	asked := strings.TrimPrefix(strings.ToLower(from.release), "v")
	build, release, err = p.installed(ctx)
	switch {
	case asked == "" || asked == localRelease || err == nil && asked == release:
		return build, release, err
	case p.file.CondaForge == "" && err == nil:
		return "", "", invalid(fmt.Errorf("%s has no release %.40s here, only %s; name other software with --build", p.Name(), from.release, release))
	case p.file.CondaForge == "":
		return "", "", err
	case releaseNumber.FindString(asked) != asked:
		return "", "", invalid(fmt.Errorf("release %.40q is not a release number such as 1.2.3", from.release))
	}
	if err := p.checkBuildIsUsed(from.node); err != nil {
		return "", "", err
	}
	prefix, err := fetch.CondaForge(ctx, string(p.file.CondaForge), asked, p.want.Progress)
	p.fetched = append(p.fetched, filepath.Dir(prefix))
	return p.programIn(prefix), asked, err
}

// installed is findBuild for what the file points to.
func (p *plan) installed(ctx context.Context) (build, release string, err error) {
	build = p.file.Build.Fill(p.values.Get)
	if !slices.ContainsFunc(p.roles(), func(r *spec.Role) bool { return p.image(r) == "" }) {
		return build, localRelease, nil // only the image knows it
	}
	if strings.Contains(build, "/") {
		build = p.absolute(build)
		if found, _ := filepath.Glob(build); strings.Contains(p.file.Build.String(), "*") && found != nil {
			build = found[len(found)-1]
		}
		_, err = os.Stat(build)
	} else if build != "" {
		build, err = p.findProgram(build)
	}
	if err != nil {
		return "", "", p.missing(p.file.Build.At, err)
	}
	printed, err := p.version(ctx, build)
	return build, cmp.Or(releaseNumber.FindString(printed), localRelease), err
}

// checkBuildIsUsed fails if other software would not be what a restarted node runs, or with no
// node, what the cluster runs. The run would then report on software that it never started.
func (p *plan) checkBuildIsUsed(node string) error {
	if !p.file.Build.Given() {
		return invalid(p.file.At.Errorf(`to test another build, name the usual one as "build:", and write {build} in the commands`))
	}
	unused := func(c spec.Command, who string) error {
		return invalid(c[0].At.Errorf("%s would not run the release or build that was named, since this command does not use {build}", who))
	}
	roles := p.roles()
	if node != "" {
		roles = p.rolesOf(node)
	} else if roles = slices.DeleteFunc(roles, func(r *spec.Role) bool { return !r.UsesBuild(r.Command) }); len(roles) == 0 {
		return unused(p.roles()[0].Command, "the nodes")
	}
	for _, r := range roles {
		again := r.Command
		if r.Restart != nil {
			again = r.Restart
		}
		if !r.UsesBuild(again) {
			return unused(again, "once restarted, "+cmp.Or(node, r.Name))
		}
		if r.Join != nil && r.Join.Command != nil && !r.UsesBuild(r.Join.Command) {
			return unused(r.Join.Command, "as it joins, "+cmp.Or(node, r.Name))
		}
	}
	return nil
}

// rolesOf returns the role of a node or a selector, as a list that is empty if there is none.
func (p *plan) rolesOf(name string) spec.Ordered[*spec.Role] {
	return slices.DeleteFunc(p.roles(), func(r *spec.Role) bool {
		return !slices.ContainsFunc(p.nodes, func(n history.Node) bool { return n.Name == name && n.Role == r.Name }) &&
			!slices.ContainsFunc(p.selectors(), func(s selector) bool { return s.Name == name && s.Role == r.Name })
	})
}

func (p *plan) checkUsersBuild(ctx context.Context, path string) (build string, err error) {
	if build, err = filepath.Abs(path); err != nil {
		return "", err
	}
	if _, err := os.Stat(build); err != nil {
		return "", invalid(err)
	}
	build = p.programIn(build)
	printed, err := p.version(ctx, build)
	// One --build goes to every system of a run, so each shipped one must know its own.
	if err == nil && p.shipped && !strings.Contains(strings.ToLower(printed), p.Name()) {
		err = invalid(fmt.Errorf("%s is not a build of %s", path, p.Name()))
	}
	return build, err
}

// programIn looks in a folder, and in its bin, for the program that the file names. Failing that it returns the path.
func (p *plan) programIn(path string) string {
	name := filepath.Base(p.file.Build.String())
	for _, file := range []string{filepath.Join(path, name), filepath.Join(path, "bin", name)} {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			return file
		}
	}
	if p.file.CondaForge != "" && name == "bin" && filepath.Base(path) != name {
		return filepath.Join(path, name)
	}
	return path
}

// versions has the output of each version command, which a search would otherwise run for every case.
var versions sync.Map

func (p *plan) version(ctx context.Context, build string) (string, error) {
	if p.file.Version == nil {
		return "", nil
	}
	words := p.file.Version.Fill(p.valuesOn(build).Get)
	key := fmt.Sprintf("%q %q", p.here, words)
	if printed, known := versions.Load(key); known {
		return printed.(string), nil
	}
	ctx, cancel := context.WithTimeout(ctx, p.file.StartTimeout)
	defer cancel()
	printed, err := client.Output(ctx, p.here, words, nil)
	if err != nil {
		return "", invalid(p.file.Version[0].At.Errorf("%s: %w", strings.Join(words, " "), err))
	}
	versions.Store(key, printed)
	return printed, nil
}

func (p *plan) valuesOn(build string) spec.Values { return p.values.With(spec.Values{"build": build}) }

// checkPrograms fails if a command would not find its program on this machine.
func (p *plan) checkPrograms(build string) error {
	for _, r := range p.roles() {
		_, err := p.programs(p.harnessCommands(r), build)
		if err == nil && p.image(r) == "" {
			if _, err = p.programs(r.Commands(), build); err != nil && r.Image != "" {
				err = cluster.Unsupported("%v; in containers, %s would run in its image", err, r.Name)
			}
		}
		if err != nil {
			return err
		}
	}
	for _, mount := range p.file.Mounts {
		if _, err := os.Stat(p.absolute(mount.Fill(p.valuesOn(build).Get))); err != nil {
			return invalid(mount.At.Wrap(err))
		}
	}
	return nil
}

// harnessCommands are those that run beside the harness, for a role's nodes.
func (p *plan) harnessCommands(r *spec.Role) []spec.Command {
	all := append(p.clientCommands(r), r.Changes()...)
	for _, f := range p.file.Faults {
		if f.Strikes(r.Name) {
			all = append(all, f.Commands()...)
		}
	}
	return all
}

// clientCommands are those of them that only talk to a node.
func (p *plan) clientCommands(r *spec.Role) []spec.Command {
	return []spec.Command{p.file.Client.Driver, r.Ready.Command, cmp.Or(r.Leader, new(spec.Probe)).Command}
}

// programs finds the program of each command, unless that differs from node to node.
func (p *plan) programs(commands []spec.Command, build string) (found []string, err error) {
	values := p.valuesOn(build)
	for _, c := range commands {
		if c == nil || slices.ContainsFunc(c[0].Names(), func(name string) bool { _, shared := values[name]; return !shared }) {
			continue
		}
		program, err := p.findProgram(c[0].Fill(values.Get))
		if err != nil {
			return nil, p.missing(c[0].At, err)
		}
		found = append(found, program)
	}
	return found, nil
}

func (p *plan) findProgram(name string) (string, error) {
	if strings.Contains(name, "/") {
		name = p.absolute(name)
	}
	return exec.LookPath(name)
}

func (p *plan) absolute(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.here, path)
}

// missing makes an absent program a reason to skip if the file says how to install it, and a mistake otherwise.
func (p *plan) missing(at tree.Pos, err error) error {
	if p.file.Install != "" {
		return cluster.Unsupported("%s is not installed (%v); %s", p.Name(), err, p.file.Install)
	}
	return invalid(at.Wrap(err))
}

func invalid(err error) error { return &cluster.InputError{Err: err} }
