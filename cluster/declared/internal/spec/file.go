// Package spec reads a system file, and finds every mistake that can be found
// without running anything. A File has Roles, which say how to launch nodes, and a
// Client, whose Verbs say how to talk to them. docs/reference/system-files.md describes the fields.
package spec

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/internal/spell"
	"github.com/stalemate-dev/stalemate/internal/tree"
)

const (
	// MaxNodes is the most nodes in a cluster.
	MaxNodes   = 32
	maxPorts   = 16
	maxTimeout = time.Hour
)

// File is a system file that has been checked.
type File struct {
	At   tree.Pos
	Name Name   `yaml:"name"`
	Text string // as it was read
	// Build is the program under test, or its folder, unless the user names another.
	Build   Template `yaml:"build"`
	Version Command  `yaml:"version"`
	// CondaForge is the package that has other releases, and Install says how to get the usual one.
	CondaForge   Name              `yaml:"conda-forge"`
	Install      string            `yaml:"install"`
	Timeout      time.Duration     `yaml:"timeout"`
	StartTimeout time.Duration     `yaml:"start-timeout"`
	Settings     Ordered[*Setting] `yaml:"settings"`
	Mounts       []Template        `yaml:"mounts"`
	Roles        Ordered[*Role]    `yaml:"roles"`
	Client       Client            `yaml:"client"`
	Faults       Ordered[*Fault]   `yaml:"faults"`
	Promises     Promises          `yaml:"promises"`
	// RefusesRoot says that the program will not run as root.
	RefusesRoot bool `yaml:"refuses-root"`
}

// Setting is a value that a scenario may change under "cluster:".
type Setting struct {
	Entry
	Default string
}

// UnmarshalNode implements tree.Unmarshaler.
func (s *Setting) UnmarshalNode(n *tree.Node) error {
	s.Default = n.Text
	return n.Expect(tree.Scalar)
}

// Parse reads the text of a system file. Each error has the file's name and a line.
func Parse(name, text string) (*File, error) {
	root, err := tree.Parse(name, text)
	if err != nil {
		return nil, err
	}
	if root.Kind != tree.Map || root.Get("steps") != nil {
		return nil, root.Errorf(`expected a system file, with "name:", "roles:" and "client:"`)
	}
	f := &File{Text: text, Timeout: 5 * time.Second, StartTimeout: time.Minute}
	if err := decoder.Decode(root, f); err != nil {
		return nil, err
	}
	for _, field := range []string{"name", "roles", "client"} {
		if n := root.Get(field); n.Empty() || n.Kind != tree.Scalar && len(n.Children) == 0 {
			return nil, root.Nearest(field).Errorf("a system file needs %q", field+":")
		}
	}
	for field, limit := range map[string]time.Duration{"timeout": f.Timeout, "start-timeout": f.StartTimeout} {
		if limit < time.Millisecond || limit > maxTimeout {
			return nil, root.Get(field).Errorf("%s is %s; the limit is 1ms to %s", field, limit, maxTimeout)
		}
	}
	if f.CondaForge != "" && !f.Build.Given() {
		return nil, root.Get("conda-forge").Errorf(`conda-forge needs "build:", the name of the package's program`)
	}
	return f, f.check()
}

var decoder = tree.Decoder{ExactKeys: true}

func (f *File) check() error {
	for _, s := range f.Settings {
		if f.Roles.Find(s.Name) != nil || s.Name == SurviveKill || s.Name == SurvivePowerCut {
			return s.At.Errorf("a scenario could not tell the setting %s from the role or promise of that name", s.Name)
		}
	}
	if err := cmp.Or(check([]string{"here"}, f.Build), check(f.common(), slices.Concat(f.Version, f.Mounts)...), f.Client.checkVerbs()); err != nil {
		return err
	}
	nodes := 0
	for _, r := range f.Roles {
		if err := r.check(f); err != nil {
			return err
		}
		nodes += *r.Count
		if nodes > MaxNodes {
			return r.At.Errorf("that makes %d nodes; the limit is %d", nodes, MaxNodes)
		}
	}
	for _, fault := range f.Faults {
		if err := fault.check(f); err != nil {
			return err
		}
	}
	return cmp.Or(f.checkOrder(), f.Client.check(f), f.Promises.check(f))
}

// common lists the placeholders that every template has.
func (f *File) common() []string {
	names := []string{"here"}
	if f.Build.Given() {
		names = append(names, "build")
	}
	return append(names, prefixed("setting.", f.Settings.Names())...)
}

func prefixed[T ~string](prefix string, names []T) (all []string) {
	for _, name := range names {
		all = append(all, prefix+strings.ToLower(string(name)))
	}
	return all
}

// checkOrder rejects roles that wait for each other.
func (f *File) checkOrder() error {
	started := map[Name]bool{}
	waits := func(r *Role) bool {
		return slices.ContainsFunc(r.After, func(other Name) bool { return !started[other] })
	}
	for range f.Roles {
		for _, r := range f.Roles {
			started[Name(r.Name)] = !waits(r)
		}
	}
	if i := slices.IndexFunc(f.Roles, waits); i >= 0 {
		return f.Roles[i].At.Errorf(`%s can never start: the roles under "after:" wait for each other`, f.Roles[i].Name)
	}
	return nil
}

// Name is a word that ends up in steps, placeholders and file names. It is read in any letter case.
type Name string

var nameForm = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,39}$`)

// UnmarshalText implements encoding.TextUnmarshaler.
func (n *Name) UnmarshalText(text []byte) error {
	if *n = Name(strings.ToLower(string(text))); !nameForm.MatchString(string(*n)) {
		return fmt.Errorf("%.50q is not a name: write a letter, and then up to 39 letters, digits, - and _", text)
	}
	return nil
}

// Entry is the part that the members of an Ordered share.
type Entry struct {
	At   tree.Pos
	Name string
}

func (e *Entry) entry() *Entry { return e }

// Ordered is a map that keeps the order of the file. It may be written as a list of names.
type Ordered[T interface{ entry() *Entry }] []T

// UnmarshalNode implements tree.Unmarshaler.
func (o *Ordered[T]) UnmarshalNode(n *tree.Node) error {
	if n.Kind == tree.Scalar {
		return n.Expect(tree.Map)
	}
	for _, child := range n.Children {
		key, value := child.Key, child
		if n.Kind == tree.List {
			key, value = child.Text, nil
			if child.Kind != tree.Scalar {
				return n.Expect(tree.Map)
			}
		}
		var name Name
		if err := name.UnmarshalText([]byte(key)); err != nil {
			return child.Wrap(err)
		}
		if i := slices.Index(o.Names(), string(name)); i >= 0 {
			return child.Errorf("%s is given twice; the first is at %s", name, (*o)[i].entry().At)
		}
		member := reflect.New(reflect.TypeFor[T]().Elem()).Interface().(T)
		if err := decoder.Decode(value, member); err != nil {
			return err
		}
		*member.entry() = Entry{At: child.Pos, Name: string(name)}
		*o = append(*o, member)
	}
	return nil
}

// Names lists the members' names.
func (o Ordered[T]) Names() (names []string) {
	for _, member := range o {
		names = append(names, member.entry().Name)
	}
	return names
}

// Find returns the member with a name, or nil.
func (o Ordered[T]) Find(name string) (member T) {
	if i := slices.IndexFunc(o, func(member T) bool { return member.entry().Name == name }); i >= 0 {
		return o[i]
	}
	return member
}

// among fails unless each name is one of the choices. what is a noun such as "role".
func among[T ~string](at tree.Pos, what string, choices []T, names ...Name) error {
	for _, name := range names {
		if _, err := spell.Pick(what, string(name), choices...); err != nil {
			return at.Wrap(err)
		}
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
