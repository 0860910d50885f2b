package nemesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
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

// data is the only folder that a file fault may touch.
func (t target) data() cluster.Folder { return cluster.FolderOf(t.node, t.node.Data()) }

// onHighest runs do on the highest-numbered regular file that matches. Under
// load the node may delete that file first, and onHighest then picks again.
func onHighest(ctx context.Context, t target, do func(name string) (effect, error)) (effect, error) {
	for {
		name, err := highest(ctx, t)
		if err != nil {
			return effect{}, err
		}
		t.damaging(name)
		if e, err := do(name); !errors.Is(err, fs.ErrNotExist) || ctx.Err() != nil {
			return e, err
		}
	}
}

func highest(ctx context.Context, t target) (string, error) {
	names, err := t.data().List(ctx, t.Args[0])
	if err != nil {
		return "", err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, hiddenSuffix) })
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
