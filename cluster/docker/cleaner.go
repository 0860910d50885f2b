package docker

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
)

const cleanerProgram reexec.Program = "__cleaner"

// lateCreation is how long the cleaner keeps looking. The engine finishes making
// a container even if the harness that asked for it has died.
const lateCreation = 10 * time.Second

func init() { cleanerProgram.Serve(cleanAfterHarness) }

// startCleaner starts a process that removes a run from the engine at host if the
// harness dies before it calls stop.
func startCleaner(host, run string) (stop func(), err error) {
	program, err := cleanerProgram.Command(host, run)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(program.Path, program.Args...)
	// In a session of its own, it outlives a signal to the harness's process group.
	cmd.Env, cmd.Dir, cmd.SysProcAttr = append(os.Environ(), program.Env...), "/", &syscall.SysProcAttr{Setsid: true}
	// The kernel closes this pipe however the harness ends.
	if _, err := cmd.StdinPipe(); err != nil {
		return nil, err
	}
	return func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}, cmd.Start()
}

func cleanAfterHarness(args []string) error {
	if len(args) != 2 {
		return errors.New("a cleaner takes an engine's address and a run's id")
	}
	api, err := dial(args[0])
	if err != nil {
		return err
	}
	_, _ = io.Copy(io.Discard, os.Stdin)
	e := &engine{APIClient: api}
	for end := time.Now().Add(lateCreation); time.Now().Before(end); time.Sleep(time.Second) {
		if err := e.remove(context.Background(), args[1]); err != nil {
			return err
		}
	}
	return nil
}
