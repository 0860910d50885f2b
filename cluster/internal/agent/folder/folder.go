// Package folder lists, reads and damages the files in one folder of this
// machine. No name or link leads out of that folder.
package folder

import (
	"errors"
	"io/fs"
	"os"
	"slices"
)

func within[T any](dir string, do func(*os.Root) (T, error)) (none T, err error) {
	if dir == "" {
		return none, errors.New("it has no data folder")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return none, err
	}
	defer root.Close()
	return do(root)
}

// List returns the names of the regular files that match a pattern, in order.
func List(dir, pattern string) ([]string, error) {
	return within(dir, func(root *os.Root) ([]string, error) {
		names, err := fs.Glob(root.FS(), pattern)
		return slices.DeleteFunc(names, func(name string) bool {
			info, err := root.Lstat(name)
			return err != nil || !info.Mode().IsRegular()
		}), err
	})
}

// Read returns a file's content.
func Read(dir, name string) ([]byte, error) {
	return within(dir, func(root *os.Root) ([]byte, error) { return root.ReadFile(name) })
}
