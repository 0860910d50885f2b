// Package disk knows what a power cut would leave of a folder, and can leave it so.
//
// A Model is told of each call before the call runs, and never learns the result. For
// each file that has changed, it keeps the size and the pages that the disk would
// hold, where those differ from what the file shows. For the folders it keeps a list
// of the changes of names that no sync has covered. A sync shrinks both, so the cost
// follows what is written and not what is stored. Only a file that is mapped for
// writing is copied whole, since no call shows those writes. Whatever the model was
// never told of counts as durable.
package disk

import (
	"cmp"
	"container/list"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
)

// Thread identifies a caller. A thread makes one call at a time.
type Thread int

// Model tracks one data folder. It is not safe for concurrent use.
type Model struct {
	// Ended, if set, reports whether a thread has ended, which proves that its last call is over.
	Ended func(Thread) bool

	// stash is a folder for saved pages and for links to removed files.
	stash   string
	stashed int
	pages   pageStore

	files   map[inode]*file
	outside map[inode]*outsideFile
	folders map[inode]*folder
	// changes holds each *change that is not yet durable, oldest first.
	changes *list.List
	// serial numbers the files and the changes in the order in which the model heard of them.
	// atLastSync is the value that it had when anything was last synced.
	serial, atLastSync int

	// running has each thread's latest call, which may not have taken effect yet.
	running map[Thread]call
	// pruneAt is the length of running at which the threads that have ended are looked for.
	pruneAt int

	state     int64
	lastWrite time.Time
	// detached says that nothing more becomes durable until the next cut.
	detached bool
	// err is the first failure to save something. No cut can be trusted after it.
	err error
}

// call is a write to a file, or a change of names.
type call struct {
	file   *file
	change *change
}

// New returns a model in which everything is durable. The model makes and removes
// the folder stash, which must be outside the data folder and on the same mount.
func New(stash string) *Model {
	m := &Model{
		stash: stash, state: 1, changes: list.New(),
		files: map[inode]*file{}, outside: map[inode]*outsideFile{}, folders: map[inode]*folder{}, running: map[Thread]call{},
	}
	m.pages.newPath = m.stashPath
	return m
}

// State numbers the durable state. The number grows whenever that state may have changed.
func (m *Model) State() int64 { return m.state }

// begin notes a thread's call. A server that starts a thread for each request would
// otherwise leave a call behind for each, so the calls of ended threads are pruned.
func (m *Model) begin(t Thread, c call) {
	const fewThreads = 32
	if m.Ended != nil && len(m.running) >= max(m.pruneAt, fewThreads) {
		for other := range m.running {
			if m.Ended(other) {
				m.Returned(other)
			}
		}
		m.pruneAt = 2 * len(m.running)
	}
	m.running[t] = c
}

// Returned says that a thread's latest call is over, as its next call proves.
func (m *Model) Returned(t Thread) {
	last := m.running[t]
	delete(m.running, t)
	if last.file != nil {
		m.finishWrite(last.file, t)
	}
	if last.change != nil {
		m.finishChange(last.change)
	}
}

// ProcessesEnded says that no call is running any more, and that no file is mapped.
func (m *Model) ProcessesEnded() {
	for t := range m.running {
		m.Returned(t)
	}
	for _, f := range m.files {
		changed, err := f.unmap()
		if m.fail(err); changed {
			m.noteWrite()
		}
		m.forgetIfClean(f)
	}
}

// Detach fixes the durable state as it is now. The node may go on, for example to
// close its files, and the next cut undoes all of that too.
func (m *Model) Detach() {
	for t, c := range m.running {
		if c.file != nil && c.file.running[t] != nil && c.file.running[t].Sync {
			c.file.running[t].Sync = false
			m.syncFile(c.file, c.file.running[t].reach())
		}
	}
	m.detached = true
}

func (m *Model) noteWrite() {
	if !m.detached {
		m.lastWrite = time.Now()
	}
}

// Cut undoes what is not durable, except for the part that how keeps. No process may be
// using the folder. Afterwards all that is there is durable.
func (m *Model) Cut(how cluster.PowerCut) (cluster.PowerLoss, error) {
	if m.detached && how.Keep != cluster.KeepSynced {
		return cluster.PowerLoss{}, errors.New("a detached disk can keep only what was synced")
	}
	m.ProcessesEnded()
	loss := cluster.PowerLoss{Partial: how.Keep != cluster.KeepSynced, LastWrite: m.lastWrite}
	luck := luck{how.Keep, rand.New(rand.NewPCG(how.Seed, 0))}
	loss.Names, loss.KeptByExt4 = m.undoChanges(luck, how.Ext4Folders)
	// The order is fixed, so that a seed always keeps the same part.
	for _, f := range slices.SortedFunc(maps.Values(m.files), func(a, b *file) int {
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(a.serial, b.serial))
	}) {
		if f.stat().links == 0 {
			continue
		}
		lost, err := f.restore(luck)
		m.fail(err)
		loss.Bytes, loss.Unsynced = loss.Bytes+lost, append(loss.Unsynced, f.name)
	}
	err := m.err
	return loss, errors.Join(err, m.Reset())
}

// Reset takes all that exists as durable. It frees all that the model holds, except that
// the files which are still mapped stay watched.
func (m *Model) Reset() error {
	var mapped []*file
	for _, f := range m.files {
		if f.mapped && f.stat().links > 0 {
			mapped = append(mapped, f)
		} else {
			f.handle.Close()
		}
	}
	for _, f := range m.folders {
		f.handle.Close()
	}
	maps.DeleteFunc(m.outside, func(_ inode, f *outsideFile) bool { f.dirty = false; return !f.mapped })
	m.pages.close()
	var err error
	if m.stashed > 0 {
		err = os.RemoveAll(m.stash)
	}
	m.files, m.folders, m.running, m.changes = map[inode]*file{}, map[inode]*folder{}, map[Thread]call{}, list.New()
	m.stashed, m.detached, m.err = 0, false, nil
	m.state++
	for _, f := range mapped {
		m.Map(pathOf(f.handle), f.name)
		f.handle.Close()
	}
	return err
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
