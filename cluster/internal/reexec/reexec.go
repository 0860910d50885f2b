// Package reexec lets the running binary serve as other programs, such as a
// RocksDB node, so that one file is all there is to install or to mount.
package reexec

import (
	"fmt"
	"os"

	"github.com/stalemate-dev/stalemate/cluster"
)

// noProcesses hides /proc from gopsutil. On import, testcontainers has it read
// every process of the machine, which is a third of a program's start.
const noProcesses = "HOST_PROC=/dev/null"

// Program is the first argument that makes the binary run as another program.
type Program string

// Serve runs main and exits, if this process was started as the program. Call
// it from init, so that it works in every binary that imports the package.
func (p Program) Serve(main func(args []string) error) {
	if len(os.Args) < 2 || os.Args[1] != string(p) {
		return
	}
	if err := main(os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Command starts the program. A node must list its Path under Mounts and Binaries.
func (p Program) Command(args ...string) (cluster.Command, error) {
	self, err := os.Executable()
	return cluster.Command{Path: self, Args: append([]string{string(p)}, args...), Env: []string{noProcesses}}, err
}
