package disk

import (
	"io/fs"
	"path/filepath"
)

// outsideFile is a file that the node has written outside the data folder, or that has no
// name. A cut leaves such a file alone, but the node may yet move it into the folder.
type outsideFile struct {
	// dirty says that it has been written since its last sync. durable is then the least size that it has had since.
	dirty   bool
	durable int64
	mapped  bool
}

func (m *Model) writeOutside(info status) *outsideFile {
	f := m.outside[info.id]
	if f == nil {
		f = new(outsideFile)
		m.outside[info.id] = f
	}
	if !f.dirty || info.size < f.durable {
		f.dirty, f.durable = true, info.size
	}
	return f
}

// syncOutside takes a sync of any range as one of the whole file, since no pages are kept of a file outside.
func (m *Model) syncOutside(id inode) {
	if f := m.outside[id]; f != nil && f.mapped {
		f.dirty = false
	} else {
		delete(m.outside, id)
	}
}

// MoveIn precedes a call that gives the file or folder at path a name in the data folder.
// What the node wrote there and did not sync is no more durable for that.
func (m *Model) MoveIn(path, name string) {
	if len(m.outside) == 0 {
		return
	}
	if !lstat(path).isFolder() {
		m.adopt(path, name)
		return
	}
	m.fail(filepath.WalkDir(path, func(at string, e fs.DirEntry, err error) error {
		if err == nil && e.Type().IsRegular() {
			m.adopt(at, name+at[len(path):])
		}
		return err
	}))
}

func (m *Model) adopt(path, name string) {
	info := stat(path)
	was := m.outside[info.id]
	if was == nil {
		return
	}
	delete(m.outside, info.id)
	info.links++ // it is about to get a name
	if was.dirty {
		info.size = min(info.size, was.durable)
	}
	f := m.track(path, name, info)
	if f == nil {
		return
	}
	// What was appended may share a page with what was synced.
	if m.fail(f.protect(&Write{Offset: f.durable, Length: 1})); was.mapped {
		m.fail(f.watch())
	}
}
