// Package keeper runs a program so that nothing which it starts outlives the harness, even after kill -9.
//
// A keeper process stands between the two. It adopts every orphan of the program, whatever group
// or session that has moved to, and kills them all when the program or the harness ends.
package keeper

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster/internal/agent/proctree"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
)

// program takes a path, and the arguments to run it with.
const program reexec.Program = "__keeper"

// The keeper's descriptors. The first ends when the harness lets go. On the second, the keeper says how the program failed.
const (
	leashDescriptor  = 3
	statusDescriptor = 4
)

func init() { program.Serve(keep) }

// Start starts cmd. ended gets the result of waiting for it, once all that it started has ended
// too. kill ends them at once, and may be called at any time.
func Start(cmd *exec.Cmd) (ended <-chan error, kill func(), err error) {
	keeper, err := program.Command(cmd.Path)
	if err = errors.Join(cmd.Err, err); err != nil {
		return nil, nil, err
	}
	theirLeash, leash, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer theirLeash.Close()
	kill = sync.OnceFunc(func() { leash.Close() })
	status, theirStatus, err := os.Pipe()
	if err != nil {
		kill()
		return nil, nil, err
	}
	defer theirStatus.Close()
	cmd.Path, cmd.Args = keeper.Path, slices.Concat([]string{keeper.Path}, keeper.Args, cmd.Args)
	// In a session of its own, the keeper is spared by whatever ends the harness's group or terminal.
	cmd.ExtraFiles, cmd.SysProcAttr = []*os.File{theirLeash, theirStatus}, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		kill()
		return nil, nil, errors.Join(err, status.Close())
	}
	result := make(chan error, 1)
	go func() {
		defer kill()
		defer status.Close()
		failure, _ := io.ReadAll(status)
		err := cmd.Wait()
		if len(failure) > 0 {
			err = errors.New(string(failure))
		}
		result <- err
	}()
	return result, kill, nil
}

func keep(args []string) error {
	if len(args) < 2 {
		return errors.New("a keeper takes a path and arguments")
	}
	unix.CloseOnExec(leashDescriptor)
	unix.CloseOnExec(statusDescriptor)
	if err := runToEnd(&exec.Cmd{Path: args[0], Args: args[1:], Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}); err != nil {
		_, _ = unix.Write(statusDescriptor, []byte(err.Error())) // the harness may have gone
	}
	return nil
}

func runToEnd(cmd *exec.Cmd) error {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	ended, err := child.Start(cmd)
	if err != nil {
		return err
	}
	tree, err := proctree.New(cmd.Process.Pid, true)
	if err != nil {
		return err
	}
	defer tree.Close()
	go func() {
		_, _ = io.Copy(io.Discard, os.NewFile(leashDescriptor, "leash"))
		tree.Signal(syscall.SIGKILL)
	}()
	return <-ended
}
