// Package child starts processes that cannot outlive this one.
package child

import (
	"context"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Command is exec.CommandContext for Start or Run. When ctx ends, the command's whole process group
// is killed. A process that keeps the output open after that is waited for only a second.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second
	return cmd
}

// Start starts cmd, and sends the result of waiting for it on the channel. The
// kernel kills the child when this process ends, even if the child is stopped.
// It has a process group of its own, so Ctrl-C reaches the harness alone.
func Start(cmd *exec.Cmd) (<-chan error, error) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig, cmd.SysProcAttr.Setpgid = syscall.SIGKILL, true
	started, ended := make(chan error), make(chan error, 1)
	go func() {
		// Pdeathsig follows the thread that forked, so that thread must stay.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			ended <- cmd.Wait()
		}
	}()
	return ended, <-started
}

// Run is Start, then waiting. What the child starts in its process group ends with it, or with this process.
func Run(cmd *exec.Cmd) error {
	ended, err := Start(cmd)
	if err != nil {
		return err
	}
	if tether, err := Tie(cmd.Process.Pid); err == nil { // it fails if the group has ended already
		defer tether.Cut()
	}
	return <-ended
}

// Tether makes the kernel kill a process group, stopped or not, when it is cut. The kernel cuts it however this process ends.
type Tether struct{ pipe [2]int }

// Tie returns a tether for a process group. It fails with ESRCH if the group has ended.
func Tie(group int) (*Tether, error) {
	t := new(Tether)
	if err := unix.Pipe2(t.pipe[:], unix.O_CLOEXEC); err != nil {
		return nil, err
	}
	// Both ends are set up, because the end that closes first signals through the other.
	for _, end := range t.pipe {
		for _, set := range [][2]int{{unix.F_SETOWN, -group}, {unix.F_SETSIG, int(unix.SIGKILL)}, {unix.F_SETFL, unix.O_ASYNC}} {
			if _, err := unix.FcntlInt(uintptr(end), set[0], set[1]); err != nil {
				t.Cut()
				return nil, err
			}
		}
	}
	return t, nil
}

// Cut kills the group. Call it once.
func (t *Tether) Cut() {
	unix.Close(t.pipe[0])
	unix.Close(t.pipe[1])
}
