package nemesis

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"

	"github.com/stalemate-dev/stalemate/cluster"
)

var patternArg = []string{"PATTERN"}

// remove unlinks a file. A node that has it open can go on using it.
var remove = &kind{
	Verb: cluster.Verb{Name: "remove", Args: patternArg}, damages: true, check: checkName,
	inject: func(ctx context.Context, t target) (e effect, err error) {
		e.proof, err = onNewest(ctx, t, unlink)
		return e, err
	},
}

func unlink(root *os.Root, name string) (string, error) {
	info, err := root.Lstat(name)
	if err == nil {
		err = root.Remove(name)
	}
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("%s (%d bytes) is gone", name, info.Size()), gone(root, name, info)
}

// hide is remove, but the file can be put back.
var hide = &kind{
	Verb: cluster.Verb{Name: "hide", Args: patternArg}, undoneBy: "unhide", damages: true, check: checkName,
	inject: func(ctx context.Context, t target) (e effect, err error) {
		e.proof, err = onNewest(ctx, t, func(root *os.Root, name string) (string, error) {
			hidden := name + hiddenSuffix
			for _, err := root.Lstat(hidden); err == nil; _, err = root.Lstat(hidden) {
				hidden += hiddenSuffix // an earlier file of this name is hidden too
			}
			if err := root.Rename(name, hidden); err != nil {
				return "", err
			}
			e.undo = func(context.Context) (string, error) {
				return inFolder(t.node, func(root *os.Root) (string, error) { return unhide(root, hidden, name) })
			}
			info, err := root.Lstat(hidden)
			if err != nil {
				return "", err
			}
			return fmt.Sprintf("%s (%d bytes) is now %s", name, info.Size(), hidden), gone(root, name, info)
		})
		return e, err
	},
}

// unhide never replaces a newer file of the same name, such as a new CURRENT.
func unhide(root *os.Root, hidden, name string) (string, error) {
	proof := name + " is back"
	if err := root.Link(hidden, name); errors.Is(err, fs.ErrExist) {
		proof = name + " had been written anew, and was kept"
	} else if err != nil {
		return "", err
	}
	return proof, root.Remove(hidden)
}

// truncate cuts a file short: to half, unless size= says.
var truncate = &kind{
	Verb:    cluster.Verb{Name: "truncate", Args: patternArg, Params: []cluster.Param{{Name: "size", Type: cluster.Size}}},
	damages: true, inPlace: true, check: checkName,
	inject: rewrite(func(f *os.File, size int64, params cluster.Params) (string, error) {
		keep := int64(params.Int("size", int(size/2)))
		if keep >= size {
			return "", fmt.Errorf("it has only %d bytes", size)
		}
		return fmt.Sprintf("cut from %d to %d bytes", size, keep), f.Truncate(keep)
	}),
}

// corrupt zeroes a file, or size= bytes of it from offset=, and keeps its length.
var corrupt = &kind{
	Verb: cluster.Verb{Name: "corrupt", Args: patternArg, Params: []cluster.Param{
		{Name: "offset", Type: cluster.Size}, {Name: "size", Type: cluster.Size},
	}},
	damages: true, inPlace: true, check: checkName,
	inject: rewrite(func(f *os.File, size int64, params cluster.Params) (string, error) {
		from := min(int64(params.Int("offset", 0)), size)
		to := min(from+int64(params.Int("size", int(size))), size)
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
	}),
}

// rewrite makes a fault that changes a file in place, for good.
func rewrite(change func(f *os.File, size int64, params cluster.Params) (string, error)) func(context.Context, target) (effect, error) {
	return func(ctx context.Context, t target) (e effect, err error) {
		e.proof, err = onNewest(ctx, t, func(root *os.Root, name string) (string, error) {
			f, err := root.OpenFile(name, os.O_RDWR, 0)
			if err != nil {
				return "", err
			}
			defer f.Close()
			info, err := f.Stat()
			if err != nil {
				return "", err
			}
			proof, err := change(f, info.Size(), t.Params)
			if err != nil {
				return "", fmt.Errorf("%s: %w", name, err)
			}
			return name + ": " + proof, nil
		})
		return e, err
	}
}

// plant makes an empty file. With unreadable=true it is a link to itself, which
// is listed like a file but which not even root can open.
var plant = &kind{
	Verb:     cluster.Verb{Name: "plant", Args: []string{"NAME"}, Params: []cluster.Param{{Name: "unreadable", Type: cluster.Bool}}},
	undoneBy: "unplant", check: checkName,
	inject: func(_ context.Context, t target) (e effect, err error) {
		name := t.Args[0]
		e.proof, err = inFolder(t.node, func(root *os.Root) (string, error) {
			if t.Params.Bool("unreadable", false) {
				return name + " exists, as a link to itself", root.Symlink(path.Base(name), name)
			}
			f, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
			if err != nil {
				return "", err
			}
			return name + " exists, with 0 bytes", f.Close()
		})
		e.undo = func(context.Context) (string, error) {
			return inFolder(t.node, func(root *os.Root) (string, error) {
				proof, err := unlink(root, name)
				if errors.Is(err, fs.ErrNotExist) {
					return "the node had already removed " + name, nil
				}
				return proof, err
			})
		}
		return e, err
	},
}
