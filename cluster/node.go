package cluster

import (
	"context"
	"errors"
	"os"

	"github.com/stalemate-dev/stalemate/cluster/internal/agent/proctree"
	"github.com/stalemate-dev/stalemate/history"
)

// Pauser is a Node that can prove a pause. Use it through PauserOf.
type Pauser interface {
	// Pause stops the node, and returns once no thread of any of its processes runs.
	Pause(ctx context.Context) error
	// Resume continues the node, and returns once none of those threads is stopped.
	Resume(ctx context.Context) error
}

// Inspector is a Node that gives access to its processes and files. Use it through SampleNode and FolderOf.
type Inspector interface {
	// Sample adds up what the node's processes use. It leaves At and Node empty.
	Sample(ctx context.Context) (history.Sample, error)
	// Folder returns the folder that has the given path on the node.
	Folder(dir string) Folder
}

// Stopper is a Node that can be asked to end.
type Stopper interface {
	// Shutdown sends SIGTERM to the first process, and waits until the node has
	// ended. An exit with status 0, or by that signal, is then not a crash.
	Shutdown(ctx context.Context) error
}

// PauserOf returns the way to pause a node. If the node is no Pauser, each call fails.
func PauserOf(node Node) Pauser {
	if pauser, ok := node.(Pauser); ok {
		return pauser
	}
	return unable{errors.New("this runtime cannot pause a node")}
}

// FolderOf returns a folder on a node. File faults use only node.Data(). If the node is no Inspector, each call fails.
func FolderOf(node Node, dir string) Folder {
	if inspector, ok := node.(Inspector); ok {
		return inspector.Folder(dir)
	}
	return unable{errors.New("this runtime cannot reach a node's files")}
}

// SampleNode returns what all the processes of a node use now. The caller fills
// in At and Node. It fails if the node is not running or cannot be measured.
func SampleNode(ctx context.Context, node Node) (history.Sample, error) {
	if inspector, ok := node.(Inspector); ok {
		return inspector.Sample(ctx)
	}
	return history.Sample{}, errors.New("this runtime cannot measure a node")
}

// SampleHarness is SampleNode for this process, without its children.
func SampleHarness() (history.Sample, error) { return proctree.SampleOne(os.Getpid()) }

// unable is a Pauser and a Folder whose calls all fail.
type unable struct{ why error }

func (u unable) Pause(context.Context) error                        { return u.why }
func (u unable) Resume(context.Context) error                       { return u.why }
func (u unable) List(context.Context, string) ([]string, error)     { return nil, u.why }
func (u unable) Read(context.Context, string) ([]byte, error)       { return nil, u.why }
func (u unable) Change(context.Context, FileChange) (string, error) { return "", u.why }

// Folder is a folder on a node. Names are relative to it, and no name or link
// leads out of it. Errors match fs.ErrNotExist and fs.ErrExist where those apply.
type Folder interface {
	// List returns the regular files that match a pattern of path.Match, in order.
	List(ctx context.Context, pattern string) ([]string, error)
	Read(ctx context.Context, name string) ([]byte, error)
	// Change makes a change, and says what it saw of the effect.
	Change(ctx context.Context, change FileChange) (proof string, err error)
}

// FileChange is one change in a Folder.
type FileChange struct {
	// Action is one of the constants below, which say what the other fields mean.
	Action       string
	Name, To     string
	Offset, Size int64
	// Stamp is a time of last change, in seconds since 1970.
	Stamp int64
}

// The actions of a FileChange.
const (
	RemoveFile       = "remove"            // unlinks Name
	RenameFile       = "rename"            // renames Name to To, which must not exist
	RestoreFile      = "restore"           // renames Name to To, or drops Name if To exists
	TruncateFile     = "truncate"          // keeps Size bytes of Name, or half if Size is negative
	ZeroFile         = "zero"              // zeroes Size bytes from Offset, or the rest if Size is negative
	CreateFile       = "create"            // makes Name, empty and with Stamp
	CreateUnreadable = "create-unreadable" // makes Name a link to itself, which not even root can open
	RemoveCreated    = "remove-created"    // unlinks Name if it is still as one of those two made it
	EmptyFolder      = "empty"             // removes all that is in the folder Name, or in the whole Folder; no proof if that was nothing
)
