// Package journal keeps, in a file, what a run has changed on a cluster that is not its own.
//
// The run appends to its Journal before each change, and holds a lock on it. The kernel releases
// that lock however the run ends. Another process can then Adopt the file, and undo the changes.
package journal

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/stalemate-dev/stalemate/cluster/internal/fetch"
)

const lockInterval = 50 * time.Millisecond

// Journal is a file with a line of JSON for each Entry. It is safe for concurrent use.
type Journal[Entry any] struct {
	Path string
	// lock is on the journal itself if it is this run's, and otherwise on the right to work on it.
	lock *flock.Flock

	mu   sync.Mutex
	file *os.File
}

func folder() (string, error) { return fetch.Dir("attached") }

// Create makes the journal of a live run.
func Create[Entry any](name string) (*Journal[Entry], error) {
	dir, err := folder()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, name+".jsonl")
	return open[Entry](path, flock.New(path), (*flock.Flock).Lock)
}

func open[Entry any](path string, lock *flock.Flock, take func(*flock.Flock) error) (*Journal[Entry], error) {
	if err := take(lock); err != nil {
		return nil, err
	}
	j := &Journal[Entry]{Path: path, lock: lock}
	var err error
	if j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0); err != nil {
		return nil, errors.Join(err, j.unlock())
	}
	return j, nil
}

func runLock(path string) *flock.Flock { return flock.New(path, flock.SetFlag(os.O_RDONLY)) }

// AwaitEnd returns once the run that made a journal has ended.
func AwaitEnd(path string) error {
	lock := runLock(path)
	defer lock.Close()
	return lock.RLock()
}

// Ended lists the journals whose runs have ended.
func Ended() (paths []string, err error) {
	dir, err := folder()
	if err != nil {
		return nil, err
	}
	names, _ := fs.Glob(os.DirFS(dir), "*.jsonl") // the pattern is sound
	for _, name := range names {
		lock := runLock(filepath.Join(dir, name))
		if free, _ := lock.TryRLock(); free {
			paths = append(paths, lock.Path())
		}
		lock.Close()
	}
	return paths, nil
}

// Adopt takes over the journal of a run that has ended. It waits for any other process that has
// done so, and fails with fs.ErrNotExist if that one has removed the journal.
func Adopt[Entry any](ctx context.Context, path string) (*Journal[Entry], error) {
	return open[Entry](path, flock.New(path+".lock"), func(lock *flock.Flock) error {
		_, err := lock.TryLockContext(ctx, lockInterval)
		return err
	})
}

// Read returns a journal's entries. It passes over a line that a crash cut short.
func Read[Entry any](path string) (entries []Entry, err error) {
	text, err := os.ReadFile(path)
	for line := range bytes.Lines(text) {
		var entry Entry
		if json.Unmarshal(line, &entry) == nil {
			entries = append(entries, entry)
		}
	}
	return entries, err
}

// Append returns once the entry would outlive this process.
func (j *Journal[Entry]) Append(entry Entry) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	return json.NewEncoder(j.file).Encode(entry)
}

// Sync returns once the entries so far would outlive this machine's crash.
func (j *Journal[Entry]) Sync() error { return j.file.Sync() }

// Close removes the journal, unless keep says that something is still to be undone.
func (j *Journal[Entry]) Close(keep bool) (err error) {
	if !keep {
		err = os.Remove(j.Path)
	}
	return errors.Join(err, j.file.Close(), j.unlock())
}

func (j *Journal[Entry]) unlock() error {
	if _, err := os.Stat(j.Path); errors.Is(err, fs.ErrNotExist) {
		_ = os.Remove(j.Path + ".lock") // it is there only if the journal was adopted
	}
	return j.lock.Close()
}
