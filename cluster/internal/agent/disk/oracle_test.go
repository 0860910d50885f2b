package disk

import (
	"bytes"
	"fmt"
	"maps"
	"path"
	"slices"
)

// object is a file or a folder of the oracle, which copies everything at every step.
type object struct {
	// entries is nil for a file.
	entries map[string]*object
	// durableAt is the step whose entries a folder keeps.
	durableAt int
	// versions are a file's contents since its last sync, the durable one first.
	versions [][]byte
}

func (o *object) content() []byte { return o.versions[len(o.versions)-1] }

// step is every folder's entries after one change of names.
type step struct {
	entries map[*object]map[string]*object
	// binds lists the folders whose sync makes this whole step durable.
	binds []*object
}

type oracle struct {
	root    *object
	folders []*object
	steps   []step
}

func newOracle() *oracle {
	o := &oracle{}
	o.root = o.newFolder()
	o.record()
	return o
}

func (o *oracle) newFolder() *object {
	f := &object{entries: map[string]*object{}}
	o.folders = append(o.folders, f)
	return f
}

func (o *oracle) record(binds ...*object) {
	s := step{entries: map[*object]map[string]*object{}, binds: binds}
	for _, f := range o.folders {
		s.entries[f] = maps.Clone(f.entries)
	}
	o.steps = append(o.steps, s)
}

func (o *oracle) sync(target *object) {
	if target.entries == nil {
		target.versions = [][]byte{target.content()}
		return
	}
	target.durableAt = len(o.steps) - 1
	for i, s := range o.steps {
		if slices.Contains(s.binds, target) {
			for _, f := range o.folders {
				f.durableAt = max(f.durableAt, i)
			}
		}
	}
}

// tree lists what is reachable if the names of the first steps reached the disk unasked.
func (o *oracle) tree(steps int) map[string]*object {
	all := map[string]*object{}
	var walk func(string, *object)
	walk = func(at string, f *object) {
		if all[at] = f; f.entries != nil {
			for name, child := range o.steps[max(steps, f.durableAt)].entries[f] {
				walk(path.Join(at, name), child)
			}
		}
	}
	walk(".", o.root)
	return all
}

func (o *oracle) present() map[string]*object { return o.tree(len(o.steps) - 1) }

// fingerprint describes the durable state in full.
func (o *oracle) fingerprint() string {
	all := map[string]string{}
	for name, f := range o.tree(0) {
		if all[name] = "folder"; f.entries == nil {
			all[name] = string(f.versions[0])
		}
	}
	return fmt.Sprint(all)
}

// couldLeave reports whether a disk could leave a file with these bytes: a size
// that it has had or grown through, and each page from some version.
func (o *object) couldLeave(got []byte) bool {
	if !slices.ContainsFunc(o.versions, func(v []byte) bool {
		return len(v) == len(got) || len(v) > len(got) && len(got)%pageSize == 0
	}) {
		return false
	}
	for at := 0; at < len(got); at += pageSize {
		end := min(at+pageSize, len(got))
		if !slices.ContainsFunc(o.versions, func(v []byte) bool { return len(v) >= end && bytes.Equal(v[at:end], got[at:end]) }) {
			return false
		}
	}
	return true
}
