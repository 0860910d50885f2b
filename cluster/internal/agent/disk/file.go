package disk

import (
	"errors"
	"io"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// pageSize is the unit in which unsynced bytes reach the disk or do not.
const pageSize = 4096

// WriteKind is a way to change a file.
type WriteKind int

// The kinds of write.
const (
	// AtOffset writes Length bytes at Offset.
	AtOffset WriteKind = iota
	// AtPosition does so at a descriptor's position, now Offset, which other threads may move on.
	AtPosition
	// Append writes at the end.
	Append
	// Truncate sets the size to Offset, or moves all that lies past it.
	Truncate
	// Allocate may zero Length bytes at Offset, and may grow the file in one step.
	Allocate
)

// Write describes a call that changes a file's bytes or size.
type Write struct {
	Kind           WriteKind
	Offset, Length int64
	// Sync says that the write is durable when it returns, as with O_DSYNC.
	Sync bool
}

// file is a file that has changed since its last sync.
type file struct {
	id     inode
	name   string
	handle *os.File
	// durable is its size at that sync, and shortest the least that it may have had since.
	durable, shortest int64
	// saved lists the pages whose durable bytes are in undo, at the same offsets.
	saved    map[int64]bool
	undo     *os.File
	undoPath string
	// sizes are those that it has had since it was last synced or truncated.
	sizes []size
}

// size is a file's size before a call. If the call appends, the file also passes
// through each page boundary on the way to its next size.
type size struct {
	bytes   int64
	gradual bool
}

// Write precedes a write to the file at path. Reports call that file name.
func (m *Model) Write(t Thread, path, name string, w Write) {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil || info.Mode&unix.S_IFMT != unix.S_IFREG || w.Offset < 0 || w.Length < 0 {
		return
	}
	f := m.files[inodeOf(&info)]
	if f == nil {
		handle, err := os.Open(path)
		if err != nil {
			m.fail(err)
			return
		}
		f = &file{id: inodeOf(&info), name: name, handle: handle, undoPath: m.stashPath()}
		f.markDurable(info.Size)
		m.files[f.id] = f
	}
	if w.Kind == AtPosition {
		w.Length = m.reach(f, w)
	}
	if w.Sync {
		m.state++
	}
	m.running[t] = call{file: f, write: w}
	m.fail(f.prepare(w, info.Size))
}

// reach is how far past its offset a write at a position may end. Writes that
// other threads have begun at that position may run first.
func (m *Model) reach(f *file, w Write) int64 {
	ahead := int64(0)
	for t, other := range m.running {
		if other.file == f && other.write.Kind == AtPosition && other.write.end() > w.Offset && other.write.Offset <= w.Offset {
			ahead = max(ahead, other.write.end()-w.Offset)
			other.write.Length += w.Length
			m.running[t] = other
		}
	}
	return w.Length + ahead
}

func (w Write) end() int64 { return w.Offset + min(w.Length, math.MaxInt64-w.Offset) }

// syncFile takes the file's present bytes as durable.
func (m *Model) syncFile(f *file) {
	if m.files[f.id] != f {
		return
	}
	m.state++
	var racing []Write
	for _, other := range m.running {
		if other.file == f {
			racing = append(racing, other.write)
		}
	}
	if len(racing) == 0 {
		m.forget(f)
		return
	}
	// Those writes may yet run, so what they would destroy is saved again. If one
	// truncates the file meanwhile, the bytes saved do not belong to the size noted.
	for before := int64(-1); before != stat(f.handle).Size; {
		before = stat(f.handle).Size
		f.markDurable(before)
		for _, w := range racing {
			m.fail(f.prepare(w, before))
		}
	}
}

func (m *Model) forget(f *file) {
	f.close()
	delete(m.files, f.id)
}

func (f *file) markDurable(bytes int64) {
	f.durable, f.shortest, f.saved, f.sizes = bytes, bytes, map[int64]bool{}, nil
}

func (f *file) close() {
	f.handle.Close()
	if f.undo != nil {
		f.undo.Close()
		os.Remove(f.undoPath)
	}
}

// prepare saves the durable bytes that a write may destroy. now is the file's size.
func (f *file) prepare(w Write, now int64) error {
	if n := len(f.sizes); n > 0 && f.sizes[n-1].bytes == now {
		f.sizes = f.sizes[:n-1]
	}
	f.sizes = append(f.sizes, size{now, w.Kind != Truncate && w.Kind != Allocate})
	switch w.Kind {
	case Append:
		return nil
	case Truncate:
		if w.Offset < now {
			f.sizes = nil
		}
		f.shortest = min(f.shortest, w.Offset)
		return f.save(w.Offset, f.durable)
	}
	return f.save(w.Offset, min(w.end(), f.durable))
}

func (f *file) save(from, to int64) (err error) {
	for page := from / pageSize; from < to && page*pageSize < to; page++ {
		if f.saved[page] {
			continue
		}
		if f.undo == nil {
			if f.undo, err = os.Create(f.undoPath); err != nil {
				return err
			}
		}
		if _, err := copyPage(f.undo, f.handle, page, f.durable); err != nil {
			return err
		}
		f.saved[page] = true
	}
	return nil
}

// copyPage copies the part of a page that lies before limit.
func copyPage(to, from *os.File, page, limit int64) (int64, error) {
	var buffer [pageSize]byte
	n, err := from.ReadAt(buffer[:max(0, min(pageSize, limit-page*pageSize))], page*pageSize)
	if err == nil || errors.Is(err, io.EOF) {
		_, err = to.WriteAt(buffer[:n], page*pageSize)
	}
	return int64(n), err
}

// restore puts back the durable bytes and size, and returns how many bytes that
// changed. With keep, the file may keep a later size, and any of its newer pages.
func (f *file) restore(keep *rand.Rand) (lost int64, err error) {
	now := stat(f.handle).Size
	if now < f.shortest { // a file fault has cut it short, and that stays
		f.durable, f.shortest = now, now
	}
	// old is how far saved pages may be put back.
	final, old := f.durable, f.durable
	if keep != nil && f.shortest < f.durable && keep.IntN(2) == 0 {
		keep = nil // the truncation did not reach the disk, so nothing after it did
	}
	if keep != nil {
		final, old = f.pickSize(keep, now), f.shortest
	}
	out, err := openToWrite(f.handle)
	if err != nil {
		return 0, err
	}
	defer out.Close()
	for _, page := range slices.Sorted(maps.Keys(f.saved)) {
		// A page that reached the disk with bytes past the old end reached it whole.
		grown := (page+1)*pageSize > old && final > old
		if keep != nil && (keep.IntN(2) == 0 || grown) {
			continue
		}
		n, err := copyPage(out, f.undo, page, old)
		if lost += n; err != nil {
			return lost, err
		}
	}
	return lost + max(0, now-final), out.Truncate(final)
}

// pickSize picks one of the sizes that the file has passed through.
func (f *file) pickSize(keep *rand.Rand, now int64) int64 {
	sizes := slices.DeleteFunc(f.sizes, func(s size) bool { return s.bytes > now })
	sizes = append(sizes, size{bytes: now})
	i := keep.IntN(len(sizes))
	if from := sizes[i]; from.gradual && keep.IntN(2) == 0 {
		if pages := sizes[i+1].bytes/pageSize - from.bytes/pageSize; pages > 0 {
			return (from.bytes/pageSize + 1 + keep.Int64N(pages)) * pageSize
		}
	}
	return sizes[i].bytes
}

// openToWrite opens a file again, even if the node has since made it read-only.
func openToWrite(f *os.File) (*os.File, error) {
	if mode := stat(f).Mode &^ unix.S_IFMT; mode&unix.S_IWUSR == 0 && unix.Chmod(pathOf(f), mode|unix.S_IWUSR) == nil {
		defer func() { _ = unix.Chmod(pathOf(f), mode) }() // it has just worked
	}
	return os.OpenFile(pathOf(f), os.O_WRONLY, 0)
}
