// Package disk knows what a power cut would leave of a folder, and can leave it so.
//
// A file keeps the bytes that it had when its last sync began, and a folder keeps
// the entries that it had when its last sync began. A Model is told of each call
// before the call runs, and never learns the result. It saves only what the call is
// about to destroy, and forgets that at the next sync, so its cost follows what is
// written and not what is stored. Whatever it was never told of counts as durable.
package disk

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
)

// Thread identifies a caller. A thread makes one call at a time.
type Thread int

// Model tracks one data folder. It is not safe for concurrent use.
type Model struct {
	// stash is a folder for saved bytes and for links to removed files.
	stash   string
	stashed int

	// files and changes are what is not yet durable; changes are oldest first.
	files   map[inode]*file
	changes []*change
	folders map[inode]*folder
	// running has each thread's latest call, which may not have taken effect yet.
	running map[Thread]call
	mapped  map[string]bool

	state int64
	// err is the first failure to save something. No cut can be trusted after it.
	err error
}

// call is a write to a file, or a change of names.
type call struct {
	file   *file
	write  Write
	change *change
}

type inode struct{ device, number uint64 }

func inodeOf(info *unix.Stat_t) inode { return inode{info.Dev, info.Ino} }

// New returns a model in which everything is durable. The model makes and removes
// the folder stash, which must be outside the data folder and on the same mount.
func New(stash string) *Model {
	return &Model{
		stash: stash, state: 1,
		files: map[inode]*file{}, folders: map[inode]*folder{}, running: map[Thread]call{}, mapped: map[string]bool{},
	}
}

// State numbers the durable state. The number grows whenever that state may have changed.
func (m *Model) State() int64 { return m.state }

// Returned says that a thread's latest call is over, as its next call proves.
func (m *Model) Returned(t Thread) {
	last := m.running[t]
	delete(m.running, t)
	if last.write.Sync {
		m.syncFile(last.file)
	}
	if last.change == nil {
		return
	}
	last.change.returned = true
	if n := len(m.changes); n > 0 && m.changes[n-1] == last.change && !last.change.tookEffect() {
		m.dropLinks(last.change) // the call failed
		m.changes = m.changes[:n-1]
	}
}

// Sync precedes an fsync or fdatasync of the file or folder at path.
func (m *Model) Sync(path string) {
	var info unix.Stat_t
	if unix.Stat(path, &info) != nil {
		return
	}
	if f := m.files[inodeOf(&info)]; f != nil {
		m.syncFile(f)
	} else if f := m.folders[inodeOf(&info)]; f != nil {
		m.syncFolder(f)
	}
}

// SyncAll precedes a sync of the whole file system.
func (m *Model) SyncAll() {
	for _, f := range m.files {
		m.syncFile(f)
	}
	m.commit(func(int, *change) bool { return true })
}

// Mapped notes that a file can be written through memory, which no call shows.
func (m *Model) Mapped(name string) { m.mapped[name] = true }

// Cut undoes what is not durable. If keep is not nil, it picks a part to leave.
// No process may be using the folder. Afterwards all that is there is durable.
func (m *Model) Cut(keep *rand.Rand) (cluster.PowerLoss, error) {
	for t := range m.running {
		m.Returned(t)
	}
	loss := cluster.PowerLoss{Partial: keep != nil, Mapped: slices.Sorted(maps.Keys(m.mapped))}
	kept := 0
	if keep != nil {
		kept = keep.IntN(len(m.changes) + 1)
	}
	for _, c := range slices.Backward(m.changes[kept:]) {
		if c.tookEffect() {
			loss.Names++
			m.fail(m.undo(c))
		}
	}
	m.commit(func(int, *change) bool { return true })
	// A fixed order, so that a seed always keeps the same part.
	for _, f := range slices.SortedFunc(maps.Values(m.files), func(a, b *file) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.undoPath, b.undoPath))
	}) {
		lost, err := f.restore(keep)
		m.fail(err)
		loss.Bytes, loss.Unsynced = loss.Bytes+lost, append(loss.Unsynced, f.name)
	}
	err, next := m.err, m.state+1
	err = errors.Join(err, m.Reset())
	m.state = next
	return loss, err
}

// Reset takes all that exists as durable, and frees all that the model holds.
func (m *Model) Reset() error {
	for _, f := range m.files {
		f.close()
	}
	for _, f := range m.folders {
		f.handle.Close()
	}
	*m = *New(m.stash)
	return os.RemoveAll(m.stash)
}

// fail keeps the first error. A file that is missing is no failure of the model:
// the call that was to change it will fail too.
func (m *Model) fail(err error) {
	if m.err == nil && err != nil && !errors.Is(err, fs.ErrNotExist) {
		m.err = fmt.Errorf("tracking what is durable: %w", err)
	}
}

// stashPath returns an unused name in the stash.
func (m *Model) stashPath() string {
	if m.stashed++; m.stashed == 1 {
		// The agent may be root, and whoever owns the workspace must be able to remove this.
		m.fail(errors.Join(os.MkdirAll(m.stash, 0o777), os.Chmod(m.stash, 0o777)))
	}
	return filepath.Join(m.stash, fmt.Sprintf("%012d", m.stashed))
}

// pathOf leads to an open file, whatever has become of its name.
func pathOf(f *os.File) string { return "/proc/self/fd/" + strconv.Itoa(int(f.Fd())) }

func stat(f *os.File) (info unix.Stat_t) {
	_ = unix.Fstat(int(f.Fd()), &info) // cannot fail on an open file
	return info
}
