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
	// versions are a file's contents since it was last synced whole. The last is what it shows.
	versions [][]byte
	// disk is what a cut leaves of a file, and disks all that it has been since that sync.
	disk  []byte
	disks [][]byte
	// dirty has the pages that the next sync writes.
	dirty map[int]bool
	// failed says that a sync of it has failed.
	failed bool
	// shortest is the least size since any sync, and resized the last that a call set outright.
	shortest, resized int
}

func newFile() *object {
	return &object{versions: [][]byte{nil}, disks: [][]byte{nil}, dirty: map[int]bool{}}
}

func (o *object) content() []byte { return o.versions[len(o.versions)-1] }

func withSize(content []byte, size int) []byte {
	resized := make([]byte, size)
	copy(resized, content)
	return resized
}

func (o *object) write(offset int, data []byte) {
	content := withSize(o.content(), max(len(o.content()), offset+len(data)))
	copy(content[offset:], data)
	o.versions = append(o.versions, content)
	for at := offset; at < offset+len(data); at++ {
		o.dirty[at/pageSize] = true
	}
}

func (o *object) resize(size int) {
	if size < len(o.content()) {
		o.dirty[size/pageSize] = true // the kernel zeroes the rest of that page
	}
	if size != len(o.content()) {
		o.shortest, o.resized = min(o.shortest, size), size
		o.versions = append(o.versions, withSize(o.content(), size))
	}
}

// writeBack cleans the pages that a range touches and, unless it fails, writes them to the disk.
func (o *object) writeBack(r Range, fails bool) {
	content := o.content()
	if !fails {
		kept := o.disk[:min(len(o.disk), o.shortest)]
		o.disk = withSize(kept, max(len(kept), o.resized))
	}
	for at := int(r.From) / pageSize * pageSize; at < len(content) && int64(at) < r.To; at += pageSize {
		end := min(at+pageSize, len(content))
		if !fails {
			o.disk = withSize(o.disk, max(len(o.disk), end))
		}
		if !fails && o.dirty[at/pageSize] {
			copy(o.disk[at:], content[at:end])
		}
		delete(o.dirty, at/pageSize)
	}
	if fails {
		o.failed = true
		return
	}
	o.shortest, o.disks = len(o.disk), append(o.disks, o.disk)
	if r == Whole {
		o.versions, o.disks = [][]byte{content}, [][]byte{o.disk}
	}
}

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

func (o *oracle) syncFolder(target *object) {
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
		all[at] = f
		if f.entries != nil {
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
		all[name] = "folder"
		if f.entries == nil {
			all[name] = string(f.disk)
		}
	}
	return fmt.Sprint(all)
}

// couldLeave reports whether a disk that writes pieces of that length could leave a file with these
// bytes: a size that it has had or grown through, and each piece from the disk or from some version.
// Only a torn write may leave zeros past the end of what the disk had.
func (o *object) couldLeave(got []byte, unit int) bool {
	sources := slices.Concat(o.disks, o.versions)
	if !slices.ContainsFunc(sources, func(v []byte) bool { return len(v) == len(got) || len(v) > len(got) && len(got)%unit == 0 }) {
		return false
	}
	for at := 0; at < len(got); at += unit {
		end := min(at+unit, len(got))
		fits := func(v []byte) bool { return bytes.Equal(withSize(v, max(len(v), end))[at:end], got[at:end]) }
		fitsDisk := fits(o.disk) || fits(o.disk[:min(len(o.disk), o.shortest)])
		// A page that is not dirty is on the disk, or else a failed sync dropped it and it never arrives.
		if fitsDisk && (unit == sectorSize || !o.dirty[at/pageSize]) {
			continue
		}
		if !o.dirty[at/pageSize] || !slices.ContainsFunc(sources, func(v []byte) bool { return (len(v) >= end || unit == sectorSize) && fits(v) }) {
			return false
		}
	}
	return true
}
