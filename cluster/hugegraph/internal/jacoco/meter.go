// Package jacoco says which methods differ between two builds of HugeGraph, and which of those ran.
//
// A Meter compares the jars of each role. A Probe has the JVMs of one cluster load JaCoCo's agent, for the changed
// classes only, and takes their recordings after each run. JaCoCo's own tool turns those into lines of source.
package jacoco

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/internal/coverage"
)

const (
	ownPackage = "org/apache/hugegraph/"
	// The kinds of change, in their order: in HugeGraph's own classes, and in those of a library that it ships.
	kindOwn, kindLibrary = "code", "library"
	// Past mostNamed classes, the agent is given their packages, since a command line has a limit.
	mostNamed = 200
)

// Jars has the class path of each role.
type Jars map[string][]string

// Meter implements coverage.Meter. A block is a line of source.
type Meter struct {
	java, tools, dir string
	difference       coverage.Difference
	// methods has one for each of the difference's changes.
	methods []method
	// roles has those that have a changed method.
	roles map[string]*role
	aimed atomic.Bool

	// recording is held while a role's recordings grow or are read.
	recording sync.Mutex
}

// role has the files of one role, since two may have different classes of one name.
type role struct {
	// classes is a jar of its changed ones, and includes names them for the agent.
	classes, includes string
	// sound has the recordings of the runs that were not spoiled, and spoiled those of the others.
	sound, spoiled string
}

var _ coverage.Meter = (*Meter)(nil)

// Open compares two builds, and keeps its files in an existing folder. java is the program that runs JaCoCo's tool.
func Open(ctx context.Context, java string, own, other Jars, dir string, progress cluster.Progress) (*Meter, error) {
	m := &Meter{java: java, dir: dir, roles: map[string]*role{}, difference: coverage.Difference{Equal: true}}
	sizes := map[method]int{}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		classes, equal, err := compareJars(own[name], other[name])
		if equal {
			m.difference.Unchanged = append(m.difference.Unchanged, name)
		} else if err == nil {
			m.difference.Equal, m.difference.Roles = false, append(m.difference.Roles, name)
			err = m.addRole(ctx, name, classes, sizes, progress)
		}
		if err != nil {
			return nil, err
		}
	}
	m.difference.Classes = slices.Compact(slices.Sorted(slices.Values(m.difference.Classes)))
	m.methods = slices.SortedFunc(maps.Keys(sizes), func(a, b method) int {
		return cmp.Or(cmp.Compare(a.kind(), b.kind()), cmp.Compare(a.class, b.class), cmp.Compare(a.Name+a.Descriptor, b.Name+b.Descriptor))
	})
	for _, changed := range m.methods {
		m.difference.Changes = append(m.difference.Changes, coverage.Change{Name: changed.String(), Kind: changed.kind(), Blocks: sizes[changed]})
	}
	return m, nil
}

func (m method) kind() string {
	if strings.HasPrefix(m.class, ownPackage) {
		return kindOwn
	}
	return kindLibrary
}

// addRole readies the measuring of a role's changed classes, and notes in sizes the lines of each changed method.
func (m *Meter) addRole(ctx context.Context, name string, classes []changedClass, sizes map[method]int, progress cluster.Progress) (err error) {
	for _, class := range classes {
		m.difference.Classes = append(m.difference.Classes, dotted(class.name))
	}
	if classes = slices.DeleteFunc(classes, func(c changedClass) bool { return c.methods == nil }); len(classes) == 0 {
		return nil
	}
	if err := m.installTools(ctx, progress); err != nil {
		return err
	}
	stem := filepath.Join(m.dir, name)
	r := &role{classes: stem + ".jar", includes: includes(classes), sound: stem + ".exec", spoiled: stem + "-spoiled.exec"}
	err = errors.Join(writeJar(r.classes, classes), os.WriteFile(r.sound, nil, 0o600), os.WriteFile(r.spoiled, nil, 0o600))
	if err != nil {
		return err
	}
	known, err := m.analyze(r.classes)
	for _, class := range classes {
		for _, changed := range class.methods {
			if size := known[method{class.name, changed}].all; size > 0 {
				sizes[method{class.name, changed}] = size
			}
		}
	}
	m.roles[name] = r
	return err
}

// installTools fetches JaCoCo, once, and copies its agent to the meter's folder, which is all that a container sees.
func (m *Meter) installTools(ctx context.Context, progress cluster.Progress) (err error) {
	if m.tools != "" {
		return nil
	}
	if m.tools, err = fetchTools(ctx, progress); err != nil {
		return err
	}
	agent, err := os.ReadFile(filepath.Join(m.tools, agentJar))
	return errors.Join(err, os.WriteFile(filepath.Join(m.dir, agentJar), agent, 0o644))
}

func includes(classes []changedClass) string {
	var patterns []string
	for _, class := range classes {
		if len(classes) > mostNamed {
			class.name = path.Dir(class.name) + "/*"
		}
		patterns = append(patterns, dotted(class.name))
	}
	return strings.Join(slices.Compact(slices.Sorted(slices.Values(patterns))), ":")
}

func writeJar(file string, classes []changedClass) error {
	var data bytes.Buffer
	jar := zip.NewWriter(&data)
	for _, class := range classes {
		w, err := jar.Create(class.name + classSuffix)
		if err == nil {
			_, err = w.Write(class.file)
		}
		if err != nil {
			return err
		}
	}
	return errors.Join(jar.Close(), os.WriteFile(file, data.Bytes(), 0o600))
}

// Difference implements coverage.Meter.
func (m *Meter) Difference() coverage.Difference { return m.difference }

// Aim implements coverage.Meter.
func (m *Meter) Aim() { m.aimed.Store(true) }

// Totals implements coverage.Meter.
func (*Meter) Totals() coverage.Totals { return coverage.Totals{} }

// Close implements coverage.Meter.
func (*Meter) Close() error { return nil }

// ChangesReached implements coverage.Meter.
func (m *Meter) ChangesReached(evenSpoiled bool) (counts []int, err error) {
	m.recording.Lock()
	defer m.recording.Unlock()
	counts = make([]int, len(m.methods))
	for _, r := range m.roles {
		recordings := []string{r.sound}
		if evenSpoiled {
			recordings = append(recordings, r.spoiled)
		}
		err = errors.Join(err, m.noteLines(counts, r, recordings...))
	}
	return counts, err
}

// noteLines raises the count of each change to the lines that some recordings of a role show to have run.
func (m *Meter) noteLines(counts []int, r *role, recordings ...string) error {
	found, err := m.analyze(r.classes, recordings...)
	for i, changed := range m.methods {
		counts[i] = max(counts[i], found[changed].ran)
	}
	return err
}
