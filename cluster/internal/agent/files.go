package agent

import (
	"context"
	"runtime"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/folder"
)

// inFolder is the argument of a call on a folder.
type inFolder[T any] struct {
	Dir string
	Arg T
}

var (
	listCall   = newFolderCall("list", folder.List)
	readCall   = newFolderCall("read", folder.Read)
	changeCall = newFolderCall("change", folder.Apply)
)

func newFolderCall[Arg, Result any](name string, do func(dir string, arg Arg) (Result, error)) call[inFolder[Arg], Result] {
	return newCall(name, func(a *agent, in inFolder[Arg]) (Result, error) {
		return asUser(a.settings.User, func() (Result, error) { return do(in.Dir, in.Arg) })
	})
}

// asUser runs do with the user's rights on files, so that what it makes is the user's.
func asUser[T any](user *syscall.Credential, do func() (T, error)) (result T, err error) {
	if user == nil {
		return do()
	}
	// These two ids belong to the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	gid, _ := unix.SetfsgidRetGid(int(user.Gid))
	uid, _ := unix.SetfsuidRetUid(int(user.Uid))
	result, err = do()
	_, _ = unix.Setfsuid(uid), unix.Setfsgid(gid)
	return result, err
}

// Folder implements cluster.Inspector.
func (n *Node) Folder(dir string) cluster.Folder { return nodeFolder{n, dir} }

type nodeFolder struct {
	node *Node
	dir  string
}

func (f nodeFolder) List(ctx context.Context, pattern string) ([]string, error) {
	return listCall.on(ctx, f.node, inFolder[string]{f.dir, pattern})
}

func (f nodeFolder) Read(ctx context.Context, name string) ([]byte, error) {
	return readCall.on(ctx, f.node, inFolder[string]{f.dir, name})
}

func (f nodeFolder) Change(ctx context.Context, change cluster.FileChange) (string, error) {
	return changeCall.on(ctx, f.node, inFolder[folder.Change]{f.dir, folder.Change(change)})
}
