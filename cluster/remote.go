package cluster

import (
	"context"
	"io"
	"slices"
)

// Remote is a Runtime on other machines. The harness needs one clock and a short path to the
// nodes, so a command is sent there whole. It is used only when it is named.
type Remote interface {
	Runtime
	// At returns the runtime for a location.
	At(Location) Remote
	// Away reports whether this process must dispatch its command, and not run nodes itself.
	Away() bool
	// Dispatch runs this program once for each worker, all at once, and returns how each ended.
	// When ctx ends it interrupts them, as Ctrl-C would. An error means that none was started.
	Dispatch(ctx context.Context, needs RequiredFiles, workers []Worker, progress Progress) ([]WorkerEnd, error)
	// ProbeCommands returns nil if a command would reach its machines.
	ProbeCommands(ctx context.Context) error
}

// Location says where a Remote runs. Each field is a flag of that name.
type Location struct {
	Kubeconfig, Context, Namespace string
	// PodMemory is each pod's limit, such as "4Gi".
	PodMemory string
}

// RequiredFiles are what another machine needs from this one.
type RequiredFiles struct {
	// Files are files and folders, which keep their paths there.
	Files []string
	// Binaries are the programs and libraries whose shared libraries are needed too.
	Binaries []string
}

// With returns what both need.
func (l RequiredFiles) With(more RequiredFiles) RequiredFiles {
	return RequiredFiles{slices.Concat(l.Files, more.Files), slices.Concat(l.Binaries, more.Binaries)}
}

// Portable is a Plan that needs files of this machine.
type Portable interface {
	// RequiredFiles is called after Prepare. With it, Prepare succeeds on a machine that can fetch nothing.
	RequiredFiles() RequiredFiles
}

// Worker is one command for a Remote to run.
type Worker struct {
	Args []string
	// Out is the folder that it writes. It is copied to the same path here, as it is written.
	Out            string
	Stdout, Stderr io.Writer
}

// WorkerEnd is a worker's exit status or, if Lost is not nil, why it has none.
type WorkerEnd struct {
	Status int
	Lost   error
}

// Fallible is a Sandbox that can lose a node through no fault of the system under test.
type Fallible interface {
	// Failure says how it has lost one, if it has. Nothing that was recorded is then evidence.
	Failure(ctx context.Context) error
}
