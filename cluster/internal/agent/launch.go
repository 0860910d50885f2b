package agent

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
)

// launchWrapper surrounds the start of a node's program. It may change cmd, for
// example to run it through a shim. It then calls start, after which cmd.Process is set.
type launchWrapper func(a *agent, cmd *exec.Cmd, start func() error) error

// launchWrappers are applied at every start, the outermost first.
var launchWrappers = []launchWrapper{withOutputInLog, withUser, withLoopback, withInterception}

func withOutputInLog(a *agent, cmd *exec.Cmd, start func() error) error {
	if a.settings.OwnFiles {
		if err := os.MkdirAll(filepath.Dir(a.settings.Log), 0o777); err != nil {
			return err
		}
	}
	log, err := openLog(a.settings.Log)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	return start()
}

func withUser(a *agent, cmd *exec.Cmd, start func() error) error {
	cmd.SysProcAttr.Credential = a.settings.User
	return start()
}

// launch starts a command through the wrappers. ended gets the result of waiting for it.
func (a *agent) launch(c cluster.Command) (_ *os.Process, ended <-chan error, err error) {
	cmd := exec.Command(c.Path, c.Args...)
	// Nodes log in UTC, so that their times match a witness's wherever they run.
	cmd.Env = slices.Concat(os.Environ(), []string{"TZ=UTC"}, c.Env)
	cmd.Dir, cmd.SysProcAttr = c.Dir, &syscall.SysProcAttr{}
	start := func() (err error) {
		ended, err = child.Start(cmd)
		return err
	}
	for _, wrap := range slices.Backward(launchWrappers) {
		inner := start
		start = func() error { return wrap(a, cmd, inner) }
	}
	if err = start(); err != nil && cmd.Process != nil {
		_ = cmd.Process.Kill() // a wrapper failed after the start
	}
	return cmd.Process, ended, err
}
