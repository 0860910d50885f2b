package spec

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/internal/spell"
)

// Role says how to launch some nodes.
type Role struct {
	Entry
	Count *int   `yaml:"count"`
	Ports []Name `yaml:"ports"`
	Image string `yaml:"image"`
	// Setup runs before Command on an empty data folder. Restart, if any, replaces both on one that has data.
	Setup   Commands        `yaml:"setup"`
	Command Command         `yaml:"command"`
	Restart Command         `yaml:"restart"`
	Env     Templates       `yaml:"env"`
	Files   Templates       `yaml:"files"`
	Peers   Ordered[*Peers] `yaml:"peers"`
	After   []Name          `yaml:"after"`
	Ready   *Probe          `yaml:"ready"`
	Leader  *Probe          `yaml:"leader"`
	// LeaderOnly are the verbs that its followers refuse.
	LeaderOnly []Name `yaml:"leader-only"`
	// Bootstrap runs once, when all its nodes are ready. Leave removes one of them from the cluster.
	Bootstrap Commands `yaml:"bootstrap"`
	Join      *Join    `yaml:"join"`
	Leave     Commands `yaml:"leave"`
	// StopSignal asks a node to end. With one, nodes are shut down and not killed at the end of a run.
	StopSignal Signal `yaml:"stop-signal"`
	// Verbs is nil for a role that takes them all.
	Verbs []Name `yaml:"verbs"`
}

// Signal is one that a server may take as a request to end.
type Signal syscall.Signal

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Signal) UnmarshalText(text []byte) error {
	name, err := spell.Pick("signal", strings.TrimPrefix(strings.ToUpper(string(text)), "SIG"), "TERM", "INT", "QUIT", "HUP", "USR1", "USR2")
	*s = Signal(unix.SignalNum("SIG" + name))
	return err
}

// Peers is a list of the addresses of a role's nodes.
type Peers struct {
	Entry
	Role Name     `yaml:"role"`
	Port Name     `yaml:"port"`
	Each Template `yaml:"each"`
	Join *string  `yaml:"join"`
	// Others leaves out the node itself.
	Others bool `yaml:"others"`
	// Direct gives the real addresses, and not those of the proxy.
	Direct bool `yaml:"direct"`
}

var (
	fileForm     = regexp.MustCompile(`^\w[\w.-]{0,99}$`)
	variableForm = regexp.MustCompile(`^[^=\s]+$`)
	// nodeNames are the placeholders that describe a node, or one of its peers.
	nodeNames = []string{"node", "index", "number", "host", "port", "address"}
)

// Takes reports whether the role's nodes take a verb.
func (r *Role) Takes(verb string) bool { return r.Verbs == nil || slices.Contains(r.Verbs, Name(verb)) }

// Commands lists all that the role runs.
func (r *Role) Commands() []Command {
	all := append(slices.Clone(r.Setup), r.Command, r.Restart, cmp.Or(r.Join, new(Join)).Command)
	return slices.DeleteFunc(all, func(c Command) bool { return c == nil })
}

// UsesBuild reports whether a node of the role that runs a command is given {build}: in that
// command, in its variables, or in a file that one of those names.
func (r *Role) UsesBuild(c Command) bool {
	templates, unread := slices.Concat(c, r.Env.all()), maps.Clone(r.Files)
	for i := 0; i < len(templates); i++ {
		names := templates[i].Names()
		if slices.Contains(names, "build") {
			return true
		}
		for file, text := range unread {
			if slices.Contains(names, "file."+strings.ToLower(file)) {
				templates = append(templates, text)
				delete(unread, file)
			}
		}
	}
	return false
}

// outside lists the placeholders for talking to one of the role's nodes.
func (r *Role) outside(f *File) []string {
	return slices.Concat(f.common(), nodeNames, prefixed("port.", r.Ports), []string{"data"})
}

// check also fills in the defaults.
func (r *Role) check(f *File) error {
	r.Count, r.Ready = cmp.Or(r.Count, new(1)), cmp.Or(r.Ready, &Probe{})
	switch last := r.Name[len(r.Name)-1]; {
	case last < 'a':
		return r.At.Errorf("a role's name must end with a letter, since its nodes are numbered")
	case *r.Count < 0 || *r.Count > MaxNodes:
		return r.At.Errorf("%s has a count of %d; the limit is 0 to %d", r.Name, *r.Count, MaxNodes)
	case r.Command == nil:
		return r.At.Errorf(`%s needs "command:", the program that its nodes run`, r.Name)
	case len(r.Ports) == 0 || len(r.Ports) > maxPorts:
		return r.At.Errorf(`%s needs "ports:", with 1 to %d names, such as [client]`, r.Name, maxPorts)
	case len(slices.Compact(slices.Sorted(slices.Values(r.Ports)))) < len(r.Ports):
		return r.At.Errorf("%s has two ports of one name", r.Name)
	}
	if i := slices.IndexFunc(r.Ports, func(port Name) bool { return port == "" }); i >= 0 {
		return r.At.Errorf("%s has a port with no name", r.Name)
	}
	files := sortedKeys(r.Files)
	for i, name := range files {
		if !fileForm.MatchString(name) || slices.ContainsFunc(files[:i], func(other string) bool { return strings.EqualFold(name, other) }) {
			return cmp.Or(r.Files[name].At, r.At).Errorf("%.50q cannot name a file: give each a name of its own, with no folder", name)
		}
	}
	for _, p := range r.Peers {
		if err := p.check(f, r); err != nil {
			return err
		}
	}
	names := slices.Concat(r.forProbes(f), prefixed("file.", files))
	return cmp.Or(
		r.Env.checkVariables(r.Entry),
		check(names, slices.Concat(slices.Concat(r.Commands()...), r.Env.all(), r.Files.all())...),
		among(r.At, "role", f.Roles.Names(), r.After...),
		among(r.At, "verb", f.Client.Verbs.Names(), r.Verbs...),
		r.Ready.check(f, r), r.Leader.check(f, r), r.checkCluster(f),
	)
}

func (ts Templates) checkVariables(owner Entry) error {
	for _, name := range sortedKeys(ts) {
		if !variableForm.MatchString(name) {
			return cmp.Or(ts[name].At, owner.At).Errorf("%.50q cannot name a variable; write NAME: VALUE", name)
		}
	}
	return nil
}

func (p *Peers) check(f *File, of *Role) error {
	p.Role, p.Join = cmp.Or(p.Role, Name(of.Name)), cmp.Or(p.Join, new(","))
	if !p.Each.Given() {
		p.Each = newTemplate(p.At, "{address}")
	}
	if err := among(p.At, "role", f.Roles.Names(), p.Role); err != nil {
		return err
	}
	ports := f.Roles.Find(string(p.Role)).Ports
	if p.Port == "" && len(ports) > 0 {
		p.Port = ports[0]
	}
	return cmp.Or(among(p.At, "port", ports, p.Port), check(slices.Concat(f.common(), nodeNames), p.Each))
}
