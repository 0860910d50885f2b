package disk

import (
	"container/list"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
)

// folder is a folder that a change concerns. Its handle follows it through renames.
type folder struct {
	id     inode
	handle *os.File
	// changes are those of its own names, oldest first. Some may have become durable by another folder's sync.
	changes []*change
	// users counts the entries that refer to it.
	users int
}

// change is one call that makes, moves or removes names. It is kept or lost whole.
type change struct {
	serial  int
	entries []entry
	// listed is its place in Model.changes, or nil once it is durable.
	listed *list.Element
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

// now returns what the name leads to.
func (e entry) now() status {
	return statAt(int(e.parent.handle.Fd()), e.name, unix.AT_SYMLINK_NOFOLLOW)
}

func (c *change) tookEffect() bool {
	return slices.ContainsFunc(c.entries, func(e entry) bool { return e.now().id != e.was })
}

func (c *change) yetToRun() bool { return !c.returned && !c.tookEffect() }

// Create precedes a call that makes the name at path, unless it exists.
func (m *Model) Create(t Thread, path string) {
	if lstat(path) == (status{}) {
		m.Change(t, path)
	}
}

// Change precedes a call that removes or replaces the names at these paths.
func (m *Model) Change(t Thread, paths ...string) {
	m.serial++
	c := &change{serial: m.serial}
	for _, path := range paths {
		e, err := m.saveEntry(path)
		if err != nil {
			m.fail(err)
			m.releaseEntry(e)
			continue
		}
		c.entries = append(c.entries, e)
		c.ordered = c.ordered || e.folder != nil || e.parent != c.entries[0].parent
		e.parent.changes = append(e.parent.changes, c)
	}
	if len(c.entries) > 0 {
		c.listed = m.changes.PushBack(c)
		m.begin(t, call{change: c})
		m.noteWrite()
	}
}

func (m *Model) finishChange(c *change) {
	c.returned = true
	// A later change could have given the names back, so only the last is known to have failed.
	if c.listed != nil && c.listed == m.changes.Back() && !c.tookEffect() {
		m.release(c)
	}
}

func (m *Model) saveEntry(path string) (e entry, err error) {
	if e.parent, err = m.useFolder(filepath.Dir(path)); err != nil {
		return e, err
	}
	e.name = filepath.Base(path)
	was := e.now()
	switch e.was = was.id; {
	case was.isFolder():
		e.folder, err = m.useFolder(path)
	case was != status{}:
		e.link = m.stashPath()
		err = os.Link(path, e.link)
	}
	return e, err
}

func (m *Model) useFolder(path string) (*folder, error) {
	f := m.folders[stat(path).id]
	if f == nil {
		handle, err := open(path, unix.O_PATH)
		if err != nil {
			return nil, err
		}
		f = &folder{id: fstat(handle).id, handle: handle}
		m.folders[f.id] = f
	}
	f.users++
	return f, nil
}

func (m *Model) syncFolder(f *folder) {
	for _, c := range f.changes {
		if c.ordered && c.listed != nil && !c.yetToRun() {
			m.commitBefore(c.serial)
		}
		m.commit(c)
	}
	f.changes = slices.DeleteFunc(f.changes, func(c *change) bool { return c.listed == nil })
}

func (m *Model) commitBefore(serial int) {
	for next := m.changes.Front(); next != nil && next.Value.(*change).serial < serial; {
		c := next.Value.(*change)
		next = next.Next()
		m.commit(c)
	}
}

// commit makes a change durable, unless its call has yet to run.
func (m *Model) commit(c *change) {
	if c.listed != nil && !c.yetToRun() {
		m.state++
		m.release(c)
	}
}

// release forgets a change that no cut will undo.
func (m *Model) release(c *change) {
	m.changes.Remove(c.listed)
	c.listed = nil
	for _, e := range c.entries {
		m.releaseEntry(e)
	}
}

// releaseEntry closes a file that no cut can bring back, and the folders that no change concerns any more.
func (m *Model) releaseEntry(e entry) {
	if e.link != "" {
		m.fail(os.Remove(e.link))
	}
	if f := m.files[e.was]; f != nil && f.stat().links == 0 {
		m.forget(f)
	}
	for _, f := range []*folder{e.parent, e.folder} {
		if f == nil {
			continue
		}
		if f.users--; f.users == 0 {
			f.handle.Close()
			delete(m.folders, f.id)
		}
	}
}

// undoChanges undoes the changes that did not reach the disk, and counts them. ext4 keeps one journal
// for all names, so there a sync of anything also keeps the earlier changes. keptByExt4 has a name for each
// change that was undone and that it would have kept. With asExt4 those are kept.
func (m *Model) undoChanges(l luck, asExt4 bool) (undone int, keptByExt4 []string) {
	lost := m.changes.Len()
	if l.keep != cluster.KeepSynced {
		lost -= l.IntN(lost + 1)
	}
	for last := m.changes.Back(); lost > 0; last, lost = last.Prev(), lost-1 {
		c := last.Value.(*change)
		journaled := c.serial <= m.atLastSync
		if journaled && asExt4 || !c.tookEffect() {
			continue
		}
		if undone++; journaled {
			keptByExt4 = append(keptByExt4, c.entries[len(c.entries)-1].name)
		}
		m.fail(m.undo(c))
	}
	for m.changes.Len() > 0 {
		m.release(m.changes.Front().Value.(*change))
	}
	slices.Reverse(keptByExt4)
	return undone, keptByExt4
}

// undo gives each of a change's names what it led to before. Later changes have been undone.
func (m *Model) undo(c *change) (err error) {
	var cleared []entry
	for _, e := range c.entries {
		switch now := e.now(); {
		case now.id == e.was:
			continue
		case now.isFolder(): // another of the names may want it back
			err = errors.Join(err, os.Rename(e.path(), m.stashPath()))
		case now != status{}:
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
	info := fstat(f.handle)
	at, err := os.Readlink(pathOf(f.handle))
	if err != nil {
		return err
	}
	if lstat(at).id == info.id {
		return os.Rename(at, path)
	}
	if err := os.Mkdir(path, 0o700); err != nil {
		return err
	}
	handle, err := open(path, unix.O_PATH)
	if err != nil {
		return err
	}
	f.handle.Close()
	f.handle = handle
	return errors.Join(os.Chown(path, info.owner, info.group), unix.Chmod(path, info.permissions()))
}
