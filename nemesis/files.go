package nemesis

import (
	"context"
	"errors"
	"io/fs"
	"strings"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
)

var (
	patternArg = []string{"PATTERN"}
	sizeParam  = cluster.Param{Name: "size", Type: cluster.Size}
)

var remove = &kind{
	Verb: cluster.Verb{
		Name: "remove", Args: patternArg,
		Help: "unlinks the highest-numbered file that matches; a node that has it open can go on using it",
	},
	damages: true, check: checkPick, inject: damage(cluster.RemoveFile),
}

var truncate = &kind{
	Verb: cluster.Verb{
		Name: "truncate", Args: patternArg, Params: []cluster.Param{sizeParam},
		Help: "cuts the highest-numbered file that matches to half its length, or to size=",
	},
	damages: true, inPlace: true, check: checkPick, inject: damage(cluster.TruncateFile),
}

var corrupt = &kind{
	Verb: cluster.Verb{
		Name: "corrupt", Args: patternArg, Params: []cluster.Param{{Name: "offset", Type: cluster.Size}, sizeParam},
		Help: "zeroes the highest-numbered file that matches, or size= bytes of it from offset=",
	},
	damages: true, inPlace: true, check: checkPick, inject: damage(cluster.ZeroFile),
}

// damage makes a fault that changes the picked files for good.
func damage(action string) func(context.Context, target) (effect, error) {
	return func(ctx context.Context, t target) (effect, error) {
		change := cluster.FileChange{Action: action, Offset: int64(t.Params.Int("offset", 0)), Size: int64(t.Params.Int("size", -1))}
		return onPicked(ctx, t, func(name string) (e effect, err error) {
			change.Name = name
			e.proof, err = t.data().Change(ctx, change)
			return e, err
		})
	}
}

var hide = &kind{
	Verb:     cluster.Verb{Name: "hide", Args: patternArg, Help: "renames the highest-numbered file that matches, so that it can be put back"},
	undoneBy: cluster.Verb{Name: "unhide", Help: "puts back the node's hidden files, but never over a newer file"},
	damages:  true, check: checkPick,
	inject: func(ctx context.Context, t target) (effect, error) {
		return onPicked(ctx, t, func(name string) (e effect, err error) {
			hidden := name
			// An earlier file of this name may be hidden too.
			for err = fs.ErrExist; errors.Is(err, fs.ErrExist); {
				hidden += hiddenSuffix
				e.proof, err = t.data().Change(ctx, cluster.FileChange{Action: cluster.RenameFile, Name: name, To: hidden})
			}
			e.undo = func(ctx context.Context) (string, error) {
				return t.data().Change(ctx, cluster.FileChange{Action: cluster.RestoreFile, Name: hidden, To: name})
			}
			return e, err
		})
	},
}

var plant = &kind{
	Verb: cluster.Verb{
		Name: "plant", Args: []string{"NAME"}, Params: []cluster.Param{{Name: "unreadable", Type: cluster.Bool}},
		Help: "makes an empty file, or with unreadable=true one that is listed but cannot be opened",
	},
	undoneBy: cluster.Verb{Name: "unplant", Help: "removes the files planted on the node, unless it has made them its own"},
	check:    checkName,
	inject: func(ctx context.Context, t target) (e effect, err error) {
		// The stamp is in the past, so any change by the node gives another.
		change := cluster.FileChange{Action: cluster.CreateFile, Name: t.Args[0], Stamp: time.Now().Unix() - 1}
		if t.Params.Bool("unreadable", false) {
			change.Action = cluster.CreateUnreadable
		}
		e.proof, err = t.data().Change(ctx, change)
		e.undo = func(ctx context.Context) (string, error) {
			change.Action = cluster.RemoveCreated
			return t.data().Change(ctx, change)
		}
		return e, err
	},
}

var wipe = &kind{
	Verb:    cluster.Verb{Name: "wipe", Args: []string{"[FOLDER]"}, Help: "removes all that is in the node's data folder, or in one folder inside it"},
	damages: true,
	check: func(o Order) error {
		if len(o.Args) == 0 {
			return nil
		}
		return checkName(Order{Args: []string{wipedFolder(o)}})
	},
	inject: func(ctx context.Context, t target) (e effect, err error) {
		e.proof, err = t.data().Change(ctx, cluster.FileChange{Action: cluster.EmptyFolder, Name: wipedFolder(t.Order)})
		if e.proof == "" && err == nil {
			err = errors.New("the folder was empty already")
		}
		return e, err
	},
}

// wipedFolder is empty for the whole data folder. People end a folder's name with a slash.
func wipedFolder(o Order) string { return strings.TrimSuffix(strings.Join(o.Args, ""), "/") }
