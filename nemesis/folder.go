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

// pickParams choose among the files that match.
var pickParams = []cluster.Param{
	{Name: "nth", Help: "2 takes the second highest match, and so on", Type: cluster.Count, Min: 1, Max: 1e6},
	{Name: "all", Help: "takes every match", Type: cluster.Bool},
}

func checkPick(o Order) error {
	if o.Params.Has("nth") && o.Params.Bool("all", false) {
		return errors.New("give nth= or all=true, not both")
	}
	return checkName(o)
}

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

// onPicked runs do on each file that the step picks. Under load the node may delete
// them all first, and onPicked then picks again.
func onPicked(ctx context.Context, t target, do func(name string) (effect, error)) (effect, error) {
	var done []effect
	for len(done) == 0 {
		names, err := pick(ctx, t)
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return effect{}, err
		}
		for _, name := range names {
			retract := t.damaging(name)
			switch e, err := do(name); {
			case errors.Is(err, fs.ErrNotExist):
				retract()
			case err != nil:
				return effect{}, err
			default:
				done = append(done, e)
			}
		}
	}
	return joinEffects(done), nil
}

// joinEffects makes one effect of the same change to several files.
func joinEffects(effects []effect) (all effect) {
	var proofs []string
	for _, e := range effects {
		proofs = append(proofs, e.proof)
	}
	all.proof = joinProofs(proofs)
	if effects[0].undo == nil {
		return all
	}
	all.undo = func(ctx context.Context) (_ string, err error) {
		var proofs []string
		for _, e := range effects {
			proof, failed := e.undo(ctx)
			proofs, err = append(proofs, proof), errors.Join(err, failed)
		}
		return joinProofs(proofs), err
	}
	return all
}

func joinProofs(proofs []string) string {
	const shown = 3
	if len(proofs) > shown {
		proofs = append(proofs[:shown], fmt.Sprintf("and likewise %d more", len(proofs)-shown))
	}
	return strings.Join(proofs, "; ")
}

// pick returns the highest-numbered regular file that matches, or those that nth= or all= ask for.
func pick(ctx context.Context, t target) ([]string, error) {
	names, err := t.data().List(ctx, t.Args[0])
	if err != nil {
		return nil, err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, hiddenSuffix) })
	if filter, ok := t.cluster.(cluster.FileFilter); ok {
		if names, err = filter.FilterFiles(ctx, t.Node, names, t.Params); err != nil {
			return nil, err
		}
	}
	nth := t.Params.Int("nth", 1)
	if len(names) < nth {
		return nil, fmt.Errorf("%w %s", errNoMatch, strings.Join(t.op().Args, " "))
	}
	slices.SortFunc(names, func(b, a string) int {
		x, y := fileNumber(a), fileNumber(b)
		return cmp.Or(cmp.Compare(len(x), len(y)), cmp.Compare(x, y), cmp.Compare(a, b))
	})
	if t.Params.Bool("all", false) {
		return names, nil
	}
	return names[nth-1 : nth], nil
}

// fileNumber is a name's last number, without leading zeros.
func fileNumber(name string) string {
	if m := lastNumber.FindStringSubmatch(path.Base(name)); m != nil {
		return m[1]
	}
	return ""
}
