package disk

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// folder is a folder that a change concerns. Its handle follows it through renames.
type folder struct {
	handle *os.File
}

// change is one call that makes, moves or removes names. It is kept or lost whole.
type change struct {
	entries []entry
	// ordered says that the change can be durable only if all earlier ones are. That is
	// so when it involves several folders, or a file could end up in none, or a folder in two.
	ordered bool
	// returned says that the call is known to be over.
	returned bool
}

// entry is a name in a folder, and what it led to before a change.
type entry struct {
	parent *folder
	name   string
	// was is zero if the name did not exist. Otherwise either link is another
	// name for that file, in the stash, or folder is that folder.
	was    inode
	link   string
	folder *folder
}

func (e entry) path() string { return pathOf(e.parent.handle) + "/" + e.name }

// now returns what the name leads to, and whether that is a folder.
func (e entry) now() (id inode, isFolder bool) {
	var info unix.Stat_t
	if unix.Lstat(e.path(), &info) != nil {
		return inode{}, false
	}
	return inodeOf(&info), info.Mode&unix.S_IFMT == unix.S_IFDIR
}

func (c *change) tookEffect() bool {
	return slices.ContainsFunc(c.entries, func(e entry) bool {
		id, _ := e.now()
		return id != e.was
	})
}

// Create precedes a call that makes the name at path, unless it exists.
func (m *Model) Create(t Thread, path string) {
	if _, err := os.Lstat(path); err != nil {
		m.Change(t, path)
	}
}

// Change precedes a call that removes or replaces the names at these paths.
func (m *Model) Change(t Thread, paths ...string) {
	c := &change{}
	for _, path := range paths {
		e, err := m.saveEntry(path)
		if err != nil {
			m.fail(err)
			continue
		}
		c.entries = append(c.entries, e)
		c.ordered = c.ordered || e.folder != nil || e.parent != c.entries[0].parent
	}
	if len(c.entries) > 0 {
		m.changes, m.running[t] = append(m.changes, c), call{change: c}
	}
}

func (m *Model) saveEntry(path string) (e entry, err error) {
	if e.parent, err = m.folderAt(filepath.Dir(path)); err != nil {
		return e, err
	}
	e.name = filepath.Base(path)
	var isFolder bool
	switch e.was, isFolder = e.now(); {
	case isFolder:
		e.folder, err = m.folderAt(path)
	case e.was != inode{}:
		e.link = m.stashPath()
		err = os.Link(path, e.link)
	}
	return e, err
}

func (m *Model) folderAt(path string) (*folder, error) {
	handle, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return nil, err
	}
	info := stat(handle)
	if known := m.folders[inodeOf(&info)]; known != nil {
		return known, handle.Close()
	}
	f := &folder{handle}
	m.folders[inodeOf(&info)] = f
	return f, nil
}

func (m *Model) syncFolder(f *folder) {
	inFolder := func(c *change) bool {
		return slices.ContainsFunc(c.entries, func(e entry) bool { return e.parent == f })
	}
	lastOrdered := -1
	for i, c := range m.changes {
		if c.ordered && inFolder(c) && !c.yetToRun() {
			lastOrdered = i
		}
	}
	m.commit(func(i int, c *change) bool { return i < lastOrdered || inFolder(c) })
}

// commit makes changes durable, except those whose calls have yet to run.
func (m *Model) commit(durable func(i int, c *change) bool) {
	var rest []*change
	for i, c := range m.changes {
		if !durable(i, c) || c.yetToRun() {
			rest = append(rest, c)
			continue
		}
		m.dropLinks(c)
	}
	if len(rest) < len(m.changes) {
		m.state++
	}
	m.changes = rest
	m.release()
}

func (c *change) yetToRun() bool { return !c.returned && !c.tookEffect() }

func (m *Model) dropLinks(c *change) {
	for _, e := range c.entries {
		if e.link != "" {
			m.fail(os.Remove(e.link))
		}
	}
}

// release closes the files that no cut can bring back, and the folders that no change concerns.
func (m *Model) release() {
	for _, f := range m.files {
		if stat(f.handle).Nlink == 0 {
			m.forget(f)
		}
	}
	used := map[*folder]bool{}
	for _, c := range m.changes {
		for _, e := range c.entries {
			used[e.parent], used[e.folder] = true, true
		}
	}
	for id, f := range m.folders {
		if !used[f] {
			f.handle.Close()
			delete(m.folders, id)
		}
	}
}

// undo gives each of a change's names what it led to before. Later changes have been undone.
func (m *Model) undo(c *change) (err error) {
	var cleared []entry
	for _, e := range c.entries {
		switch id, isFolder := e.now(); {
		case id == e.was:
			continue
		case isFolder: // another of the names may want it back
			err = errors.Join(err, os.Rename(e.path(), m.stashPath()))
		case id != inode{}:
			err = errors.Join(err, os.Remove(e.path()))
		}
		cleared = append(cleared, e)
	}
	for _, e := range cleared {
		if e.folder != nil {
			err = errors.Join(err, e.folder.moveTo(e.path()))
		} else if e.link != "" {
			err = errors.Join(err, os.Link(e.link, e.path()))
		}
	}
	return err
}

// moveTo brings a folder back from wherever it is, or makes it again if it was removed.
func (f *folder) moveTo(path string) error {
	info := stat(f.handle)
	at, err := os.Readlink(pathOf(f.handle))
	if err != nil {
		return err
	}
	var there unix.Stat_t
	if unix.Lstat(at, &there) == nil && inodeOf(&there) == inodeOf(&info) {
		return os.Rename(at, path)
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		return err
	}
	handle, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return err
	}
	f.handle.Close()
	f.handle = handle
	return errors.Join(os.Chown(path, int(info.Uid), int(info.Gid)), unix.Chmod(path, info.Mode&^unix.S_IFMT))
}
