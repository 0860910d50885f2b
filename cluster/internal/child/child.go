// Package child starts processes that cannot outlive this one.
package child

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
)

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

// Run is Start, then waiting.
func Run(cmd *exec.Cmd) error {
	ended, err := Start(cmd)
	if err != nil {
		return err
	}
	return <-ended
}

// Program is a node's running process.
type Program struct {
	*os.Process
	ended <-chan error
}

// Launch runs a node's command with its output appended to the log, as the
// given user if there is one.
func Launch(c cluster.Command, log string, user *syscall.Credential) (*Program, error) {
	out, err := os.OpenFile(log, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, err
	}
	defer out.Close()
	cmd := exec.Command(c.Path, c.Args...)
	// Nodes log in UTC, so that their times match a witness's wherever they run.
	cmd.Env = slices.Concat(os.Environ(), []string{"TZ=UTC"}, c.Env)
	cmd.Dir, cmd.Stdout, cmd.Stderr = c.Dir, out, out
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: user}
	ended, err := Start(cmd)
	if err != nil {
		return nil, err
	}
	return &Program{Process: cmd.Process, ended: ended}, nil
}

// Wait says how the process ended. Call it once.
func (p *Program) Wait() string {
	if err := <-p.ended; err != nil {
		return err.Error()
	}
	return "exit status 0"
}
