package disk

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"

	"github.com/stalemate-dev/stalemate/internal/tape"
)

// imager builds one image.
type imager struct {
	*Model
	// undone has, by folder and name, the oldest change that a cut would undo there.
	undone map[inode]map[string]entry
	// named has the first name of each file.
	named map[inode]string
	room  int64
	image tape.Image
}

// Image returns what Cut would leave of the folder at root if it kept only what was synced, and
// the size of that. It changes nothing, and the node may go on. It fails if the size exceeds limit.
func (m *Model) Image(root string, limit int64) (image tape.Image, size int64, err error) {
	b := &imager{Model: m, undone: map[inode]map[string]entry{}, named: map[inode]string{}, room: limit}
	for at := m.changes.Back(); at != nil; at = at.Prev() {
		for _, e := range at.Value.(*change).entries {
			if b.undone[e.parent.id] == nil {
				b.undone[e.parent.id] = map[string]entry{}
			}
			b.undone[e.parent.id][e.name] = e
		}
	}
	err = errors.Join(m.err, b.addEntries(root, "."))
	return b.image, limit - b.room, err
}

// addEntries adds all that is durable in the folder at dir, which the image calls name.
func (b *imager) addEntries(dir, name string) error {
	listed, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) { // a folder that was removed lists nothing
		return err
	}
	sources := map[string]string{}
	for _, e := range listed {
		sources[e.Name()] = dir + "/" + e.Name()
	}
	for _, e := range b.undone[stat(dir).id] {
		switch {
		case e.folder != nil:
			sources[e.name] = pathOf(e.folder.handle) + "/"
		case e.link != "":
			sources[e.name] = e.link
		default:
			delete(sources, e.name)
		}
	}
	for _, entry := range slices.Sorted(maps.Keys(sources)) {
		if err := b.add(sources[entry], path.Join(name, entry)); err != nil {
			return err
		}
	}
	return nil
}

// add adds the file or folder that is now at source.
func (b *imager) add(source, name string) (err error) {
	info := lstat(source)
	f := tape.File{Name: name, Mode: fs.FileMode(info.permissions()).Perm(), LinkOf: b.named[info.id]}
	switch {
	case info.isFolder():
		f.Mode |= fs.ModeDir
		b.image = append(b.image, f)
		return b.addEntries(source, name)
	case !info.isFile():
		return fmt.Errorf("%s is neither a plain file nor a folder", name)
	case f.LinkOf == "":
		b.named[info.id] = name
		f.Data, err = b.durableData(source, info)
	}
	b.image = append(b.image, f)
	return err
}

func (b *imager) durableData(source string, info status) ([]byte, error) {
	f := b.files[info.id]
	if f != nil {
		f.look()
		info.size = f.durable
	}
	if b.room -= info.size; b.room < 0 {
		return nil, errors.New("the data is too large for an image")
	}
	if f == nil {
		return os.ReadFile(source)
	}
	for _, w := range f.running {
		if w.Sync {
			return nil, fmt.Errorf("a synchronous write to %s may or may not be over", f.name)
		}
	}
	data := make([]byte, f.durable)
	err := f.recheckDropped(Whole.pages())
	if !f.mapped {
		err = errors.Join(err, readFilled(f.handle, data, 0))
	}
	for _, number := range keysIn(f.saved, pagesOf(f.durable)) {
		p, failure := f.store.load(f.saved[number])
		copy(data[number*pageSize:], p[:])
		err = errors.Join(err, failure)
	}
	return data, err
}
