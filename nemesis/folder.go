package nemesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/stalemate-dev/stalemate/cluster"
)

const hiddenSuffix = ".hidden"

var (
	errNoMatch = errors.New("no file matches")
	lastNumber = regexp.MustCompile(`0*(\d+)\D*$`)
)

func checkName(o Order) error {
	name := o.Args[0]
	if !filepath.IsLocal(name) || !fs.ValidPath(name) || name == "." {
		return fmt.Errorf("%q is not inside the node's data folder; write a relative name with no \"..\" in it", name)
	}
	if _, err := path.Match(name, ""); err != nil {
		return fmt.Errorf("%q: %w", name, err)
	}
	return nil
}

// inFolder runs do in the node's data folder. os.Root lets no name or link lead
// out of it.
func inFolder(node cluster.Node, do func(*os.Root) (proof string, err error)) (string, error) {
	if node.Data() == "" {
		return "", errors.New("it has no data folder")
	}
	root, err := os.OpenRoot(node.Data())
	if err != nil {
		return "", err
	}
	defer root.Close()
	return do(root)
}

// onNewest runs do on the highest-numbered regular file that matches. Under
// load the node may delete that file first; then it picks again.
func onNewest(ctx context.Context, t target, do func(root *os.Root, name string) (proof string, err error)) (string, error) {
	return inFolder(t.node, func(root *os.Root) (string, error) {
		for {
			name, err := newest(ctx, root, t)
			if err != nil {
				return "", err
			}
			t.damaging(name)
			if proof, err := do(root, name); !errors.Is(err, fs.ErrNotExist) || ctx.Err() != nil {
				return proof, err
			}
		}
	})
}

func newest(ctx context.Context, root *os.Root, t target) (string, error) {
	names, err := fs.Glob(root.FS(), t.Args[0])
	if err != nil {
		return "", err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		info, err := root.Lstat(name)
		return err != nil || !info.Mode().IsRegular() || strings.HasSuffix(name, hiddenSuffix)
	})
	if filter, ok := t.cluster.(cluster.FileFilter); ok {
		if names, err = filter.FilterFiles(ctx, t.Node, names, t.Params); err != nil {
			return "", err
		}
	}
	if len(names) == 0 {
		return "", fmt.Errorf("%w %s", errNoMatch, strings.Join(t.op().Args, " "))
	}
	return slices.MaxFunc(names, func(a, b string) int {
		x, y := fileNumber(a), fileNumber(b)
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y), cmp.Compare(a, b))
	}), nil
}

// fileNumber is a name's last number, without leading zeros.
func fileNumber(name string) string {
	if m := lastNumber.FindStringSubmatch(path.Base(name)); m != nil {
		return m[1]
	}
	return ""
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
