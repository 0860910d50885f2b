package attach

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster/attach/internal/journal"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
)

// guardProgram waits for a run to die, and undoes its faults. It takes the run's journal, and
// then the arguments, if any, with which this binary removes the keys of dead runs.
const guardProgram reexec.Program = "__attach-guard"

func init() { guardProgram.Serve(runGuard) }

func startGuard(journalPath string, cleanArgs []string) (stop func(), err error) {
	program, err := guardProgram.Command(append([]string{journalPath}, cleanArgs...)...)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program.Path, program.Args...)
	// In a session of its own, it is spared by whatever ends the harness's group or terminal.
	cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}, nil
}

func runGuard(args []string) error {
	if len(args) == 0 {
		return errors.New("a guard takes a journal")
	}
	if err := journal.AwaitEnd(args[0]); err != nil {
		return err
	}
	undone := undoFaultsOf(args[0])
	if len(args) == 1 {
		return undone
	}
	// Only the whole program knows the systems. Its output is held back, since a write to a pipe that died with the harness would end it.
	clean := exec.Command("/proc/self/exe", args[1:]...)
	clean.Args[0] = os.Args[0]
	if output, err := clean.CombinedOutput(); err != nil {
		return errors.Join(undone, fmt.Errorf("cleaning up after a run that was killed: %w\n%s", err, output))
	}
	return nil
}

// undoFaultsOf goes by the file as the run read it, since the user may have changed or removed it.
func undoFaultsOf(journalPath string) error {
	ctx := context.Background()
	left, err := adopt(ctx, journalPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	r, err := newRuntime(left.origin.Source)
	if err == nil {
		_, err = r.undoLeftFaults(ctx, left)
	}
	return errors.Join(err, left.close())
}
