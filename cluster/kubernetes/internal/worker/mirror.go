package worker

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/internal/ownfile"
)

const (
	chunkSize = 1 << 20
	// headSize covers the format's number in a history's header, which is raised in place.
	headSize = 64
)

// change is one step towards a copy of a folder. Name is relative to the folder.
type change struct {
	Name            string
	Folder, Removed bool
	Link            string
	// Data goes at Offset. With Truncate, the file then ends.
	Data     []byte
	Offset   int64
	Truncate bool
}

// version tells a file from a later one.
type version struct {
	inode    uint64
	size     int64
	modified time.Time
}

// mirror sends the changes of a folder that another process is writing.
type mirror struct {
	root string
	send func(change) error
	sent map[string]version
}

// update sends all that has changed since the last time.
func (m *mirror) update() error {
	seen := map[string]version{}
	err := filepath.WalkDir(m.root, func(path string, entry fs.DirEntry, err error) error {
		var info fs.FileInfo
		if err == nil {
			info, err = entry.Info()
		}
		if err == nil {
			name, _ := filepath.Rel(m.root, path)
			now := version{info.Sys().(*syscall.Stat_t).Ino, info.Size(), info.ModTime()}
			if err = m.sendEntry(name, info.Mode(), now); err == nil {
				seen[name] = now
			}
		}
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	})
	for name := range m.sent {
		if _, still := seen[name]; !still && err == nil {
			err = m.send(change{Name: name, Removed: true})
		}
	}
	m.sent = seen
	return err
}

func (m *mirror) sendEntry(name string, mode fs.FileMode, now version) error {
	before, known := m.sent[name]
	switch {
	case before == now, known && mode.IsDir():
	case mode.IsDir():
		return m.send(change{Name: name, Folder: true})
	case mode&fs.ModeSymlink != 0:
		link, err := os.Readlink(filepath.Join(m.root, name))
		if err != nil {
			return err
		}
		return m.send(change{Name: name, Link: link})
	case mode.IsRegular():
		// Only a history's end is new. It can be far too long to send again.
		if strings.HasSuffix(name, ".jsonl") && before.inode == now.inode && before.size <= now.size {
			return errors.Join(m.sendPart(name, 0, min(headSize, before.size), false), m.sendPart(name, before.size, now.size, true))
		}
		return m.sendPart(name, 0, now.size, true)
	}
	return nil
}

func (m *mirror) sendPart(name string, from, to int64, last bool) error {
	file, err := os.Open(filepath.Join(m.root, name))
	if err != nil {
		return err
	}
	defer file.Close()
	for more := true; more; from += chunkSize {
		more = from+chunkSize < to
		data, err := io.ReadAll(io.NewSectionReader(file, from, min(chunkSize, to-from)))
		if err == nil {
			err = m.send(change{Name: name, Data: data, Offset: from, Truncate: last && !more})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// copyAt is the copy of a folder. No change can reach outside it. It is made by the first change.
type copyAt struct {
	path string
	root *os.Root
	// reports has the name here of each report at the top of the folder, where the user may have files too.
	reports map[string]string
}

// nameHere returns the name under which a file is kept, so that it replaces none of the user's.
func (at *copyAt) nameHere(name string) string {
	if filepath.Dir(name) != "." || !slices.Contains([]string{".html", ".xml", ".md"}, filepath.Ext(name)) {
		return name
	}
	if at.reports[name] == "" {
		at.reports[name] = filepath.Base(ownfile.Pick(filepath.Join(at.path, name)))
	}
	return at.reports[name]
}

func (at *copyAt) apply(c change) (err error) {
	if at.root == nil {
		if err := os.MkdirAll(at.path, 0o777); err != nil {
			return err
		}
		if at.root, err = os.OpenRoot(at.path); err != nil {
			return err
		}
		at.reports = map[string]string{}
	}
	c.Name = at.nameHere(c.Name)
	switch {
	case c.Removed && c.Name != ".":
		return at.root.RemoveAll(c.Name)
	case c.Removed, c.Folder:
		return at.root.MkdirAll(c.Name, 0o777)
	case c.Link != "":
		_ = at.root.Remove(c.Name)
		return at.root.Symlink(c.Link, c.Name)
	}
	file, err := at.root.OpenFile(c.Name, os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if _, err = file.WriteAt(c.Data, c.Offset); err == nil && c.Truncate {
		err = file.Truncate(c.Offset + int64(len(c.Data)))
	}
	return errors.Join(err, file.Close())
}

func (at *copyAt) close() {
	if at.root != nil {
		at.root.Close()
	}
}
