package folder

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"time"
)

// Change is cluster.FileChange, which documents the fields and the actions.
type Change struct {
	Action       string
	Name, To     string
	Offset, Size int64
	Stamp        int64
}

var actions = map[string]func(*os.Root, Change) (proof string, err error){
	"remove":            remove,
	"rename":            rename,
	"restore":           restore,
	"truncate":          inPlace(truncate),
	"zero":              inPlace(zero),
	"create":            create,
	"create-unreadable": createUnreadable,
	"remove-created":    removeCreated,
	"empty":             empty,
}

// Apply makes a change, and says what it saw of the effect.
func Apply(dir string, c Change) (proof string, err error) {
	action, ok := actions[c.Action]
	if !ok {
		return "", fmt.Errorf("unknown change of a file, %q", c.Action)
	}
	return within(dir, func(root *os.Root) (string, error) { return action(root, c) })
}

func remove(root *os.Root, c Change) (string, error) {
	info, err := root.Lstat(c.Name)
	if err == nil {
		err = root.Remove(c.Name)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s (%d bytes) is gone", c.Name, info.Size()), gone(root, c.Name, info)
}

func rename(root *os.Root, c Change) (string, error) {
	if _, err := root.Lstat(c.To); err == nil {
		return "", fmt.Errorf("%s: %w", c.To, fs.ErrExist)
	}
	if err := root.Rename(c.Name, c.To); err != nil {
		return "", err
	}
	info, err := root.Lstat(c.To)
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s (%d bytes) is now %s", c.Name, info.Size(), c.To), gone(root, c.Name, info)
}

// gone proves that a name no longer leads to the file that it did.
func gone(root *os.Root, name string, was fs.FileInfo) error {
	now, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err == nil && os.SameFile(now, was):
		return errors.New(name + " is still there")
	}
	return err
}

func restore(root *os.Root, c Change) (string, error) {
	proof := c.To + " is back"
	if err := root.Link(c.Name, c.To); errors.Is(err, fs.ErrExist) {
		proof = c.To + " had been written anew, and was kept"
	} else if errors.Is(err, fs.ErrNotExist) {
		return "the node had already removed " + c.Name, nil
	} else if err != nil {
		return "", err
	}
	return proof, root.Remove(c.Name)
}

// inPlace makes an action of a function that changes an open file.
func inPlace(change func(f *os.File, size int64, c Change) (string, error)) func(*os.Root, Change) (string, error) {
	return func(root *os.Root, c Change) (string, error) {
		f, err := root.OpenFile(c.Name, os.O_RDWR, 0)
		if err != nil {
			return "", err
		}
		defer f.Close()
		info, err := f.Stat()
		if err != nil {
			return "", err
		}
		proof, err := change(f, info.Size(), c)
		if err != nil {
			return "", fmt.Errorf("%s: %w", c.Name, err)
		}
		return c.Name + ": " + proof, nil
	}
}

func truncate(f *os.File, size int64, c Change) (string, error) {
	keep := c.Size
	if keep < 0 {
		keep = size / 2
	}
	if keep >= size {
		return "", fmt.Errorf("it has only %d bytes", size)
	}
	return fmt.Sprintf("cut from %d to %d bytes", size, keep), f.Truncate(keep)
}

func zero(f *os.File, size int64, c Change) (string, error) {
	from, to := min(c.Offset, size), size
	if c.Size >= 0 {
		to = from + min(c.Size, size-from)
	}
	changed, chunk := 0, make([]byte, min(1<<20, to-from))
	for at := from; at < to; at += int64(len(chunk)) {
		chunk = chunk[:min(int64(len(chunk)), to-at)]
		if _, err := f.ReadAt(chunk, at); err != nil && !errors.Is(err, io.EOF) {
			return "", err
		}
		changed += len(chunk) - bytes.Count(chunk, []byte{0})
		clear(chunk)
		if _, err := f.WriteAt(chunk, at); err != nil {
			return "", err
		}
	}
	if changed == 0 {
		return "", fmt.Errorf("zeroing bytes %d to %d of its %d changes nothing", from, to, size)
	}
	return fmt.Sprintf("bytes %d to %d zeroed, %d of them changed", from, to, changed), nil
}

func create(root *os.Root, c Change) (string, error) {
	f, err := root.OpenFile(c.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return "", err
	}
	return c.Name + " exists, with 0 bytes", errors.Join(f.Close(), root.Chtimes(c.Name, time.Time{}, time.Unix(c.Stamp, 0)))
}

func createUnreadable(root *os.Root, c Change) (string, error) {
	return c.Name + " exists, as a link to itself", root.Symlink(path.Base(c.Name), c.Name)
}

// removeCreated spares a file that the node has made its own. Writing to it, or
// opening it to start afresh, changes its stamp.
func removeCreated(root *os.Root, c Change) (string, error) {
	info, err := root.Lstat(c.Name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "the node had already removed " + c.Name, nil
	case err != nil:
		return "", err
	case info.Mode().Type() != fs.ModeSymlink && !info.ModTime().Equal(time.Unix(c.Stamp, 0)):
		return c.Name + " had been written anew, and was kept", nil
	}
	return remove(root, c)
}

func empty(root *os.Root, c Change) (string, error) {
	dir := path.Clean(c.Name)
	entries, err := fs.ReadDir(root.FS(), dir)
	if len(entries) == 0 {
		return "", err
	}
	for _, e := range entries {
		err = errors.Join(err, root.RemoveAll(path.Join(dir, e.Name())))
	}
	return fmt.Sprintf("%d files and folders are gone", len(entries)), err
}
