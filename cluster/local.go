package cluster

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster/internal/agent/folder"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/proctree"
	"github.com/stalemate-dev/stalemate/history"
)

// PauserOf returns the way to pause any node.
func PauserOf(node Node) Pauser { return abilityOf[Pauser](node) }

// FolderOf returns a folder on any node. File faults use only node.Data().
func FolderOf(node Node, dir string) Folder { return abilityOf[FolderHolder](node).Folder(dir) }

// SampleNode returns what all the processes of any node use now. The caller fills
// in At and Node. It fails if the node is not running or cannot be measured.
func SampleNode(ctx context.Context, node Node) (history.Sample, error) {
	return abilityOf[Sampler](node).Sample(ctx)
}

// SampleHarness is SampleNode for this process, without its children.
func SampleHarness() (history.Sample, error) { return proctree.SampleOne(os.Getpid()) }

func abilityOf[Ability any](node Node) Ability {
	if own, ok := node.(Ability); ok {
		return own
	}
	return Node(localNode{node}).(Ability)
}

// localNode gives a plain Node the optional abilities. It takes the node's process
// id and paths to be this machine's, and runs the agent's code on them in the harness.
type localNode struct{ Node }

func (n localNode) Pause(ctx context.Context) error { return n.signalAndAwait(ctx, syscall.SIGSTOP) }

func (n localNode) Resume(ctx context.Context) error { return n.signalAndAwait(ctx, syscall.SIGCONT) }

// signalAndAwait watches the first process only, since Signal need not reach any other.
func (n localNode) signalAndAwait(ctx context.Context, sig syscall.Signal) error {
	p := n.Process()
	if err := n.Signal(ctx, sig); err != nil {
		return err
	}
	err := proctree.Await(ctx, func() bool { return !p.Running() || proctree.Obeyed([]int{p.PID}, sig == syscall.SIGSTOP) })
	if !p.Running() {
		return errors.New("it ended with " + p.Status)
	}
	return err
}

func (n localNode) Sample(context.Context) (history.Sample, error) {
	p := n.Process()
	if !p.Running() || p.PID <= 0 {
		return history.Sample{}, errors.New("it has no process on this machine")
	}
	s, err := proctree.Sample(proctree.WithDescendants(p.PID))
	s.PID = p.PID
	return s, err
}

func (localNode) Folder(dir string) Folder { return localFolder(dir) }

type localFolder string

func (dir localFolder) List(_ context.Context, pattern string) ([]string, error) {
	return folder.List(string(dir), pattern)
}

func (dir localFolder) Read(_ context.Context, name string) ([]byte, error) {
	return folder.Read(string(dir), name)
}

func (dir localFolder) Change(_ context.Context, change FileChange) (string, error) {
	return folder.Apply(string(dir), folder.Change(change))
}
