package cluster

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

const (
	lockName = "lock"
	// memoryFolder is used only if it has leastMemory free. A container's has 64 MB.
	memoryFolder = "/dev/shm"
	leastMemory  = 1 << 30
)

// Workspace is the scratch folder of one run. The harness holds a lock in it,
// which the kernel releases however the harness ends: that is how a dead run
// is told from a live one.
type Workspace struct {
	ID, Dir string
	lock    *flock.Flock
}

// NewWorkspace makes a workspace in the temporary folder.
func NewWorkspace() (*Workspace, error) { return newWorkspace(os.TempDir()) }

// NewMemoryWorkspace makes one for a few small files, where syncing costs
// nothing. With TMPDIR set, or no room in memory, it is NewWorkspace.
func NewMemoryWorkspace() (*Workspace, error) {
	var fs syscall.Statfs_t
	if os.Getenv("TMPDIR") == "" && syscall.Statfs(memoryFolder, &fs) == nil && fs.Bavail*uint64(fs.Bsize) >= leastMemory {
		if w, err := newWorkspace(memoryFolder); err == nil {
			return w, nil
		}
	}
	return NewWorkspace()
}

func newWorkspace(parent string) (*Workspace, error) {
	root, guard, err := lockWorkspaces(parent)
	if err != nil {
		return nil, err
	}
	defer guard.Close()
	w := &Workspace{ID: strings.ToLower(rand.Text()[:10])}
	w.Dir = filepath.Join(root, w.ID)
	if err := os.Mkdir(w.Dir, 0o700); err != nil {
		return nil, err
	}
	w.lock = flock.New(filepath.Join(w.Dir, lockName))
	return w, w.lock.Lock()
}

// Close removes the workspace.
func (w *Workspace) Close() error {
	// Removing the lock file last keeps a sweep away until the rest is gone.
	entries, err := os.ReadDir(w.Dir)
	for _, e := range entries {
		if e.Name() != lockName {
			err = errors.Join(err, os.RemoveAll(filepath.Join(w.Dir, e.Name())))
		}
	}
	return errors.Join(err, os.RemoveAll(w.Dir), w.lock.Close())
}

// Abandoned reports whether the run that had its workspace in dir is dead. When
// that cannot be told, as for another user's run, it is taken to be alive.
func Abandoned(dir string) bool {
	lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return free || errors.Is(err, os.ErrNotExist)
}

// SweepWorkspaces removes the workspaces of dead runs, and returns their folders.
func SweepWorkspaces() (removed []string, err error) {
	removed, err = sweep(os.TempDir())
	if _, absent := os.Lstat(rootIn(memoryFolder)); absent == nil && os.Getenv("TMPDIR") == "" {
		more, failed := sweep(memoryFolder)
		removed, err = append(removed, more...), errors.Join(err, failed)
	}
	return removed, err
}

func rootIn(parent string) string {
	return filepath.Join(parent, fmt.Sprintf("stalemate-%d", os.Getuid()))
}

func sweep(parent string) (removed []string, err error) {
	root, guard, err := lockWorkspaces(parent)
	if err != nil {
		return nil, err
	}
	defer guard.Close()
	entries, err := os.ReadDir(root)
	for _, e := range entries {
		dir := filepath.Join(root, e.Name())
		if !e.IsDir() || !Abandoned(dir) {
			continue
		}
		if failed := os.RemoveAll(dir); failed != nil {
			err = errors.Join(err, failed)
		} else {
			removed = append(removed, dir)
		}
	}
	return removed, err
}

// lockWorkspaces keeps a sweep from meeting a workspace that is not yet locked.
func lockWorkspaces(parent string) (root string, guard *flock.Flock, err error) {
	root, err = filepath.Abs(rootIn(parent))
	if err != nil {
		return "", nil, err
	}
	if err := os.MkdirAll(root, 0o700); err != nil {
		return "", nil, err
	}
	info, err := os.Lstat(root)
	if err != nil {
		return "", nil, err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(stat.Uid) != os.Getuid() {
		return "", nil, fmt.Errorf("%s is not a folder of yours; remove it, or set TMPDIR", root)
	}
	guard = flock.New(filepath.Join(root, lockName))
	return root, guard, guard.Lock()
}
