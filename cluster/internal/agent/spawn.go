package agent

import (
	"io"
	"os"
	"os/exec"
	"syscall"
)

// spawned is the connection to an agent that is a child of this process.
type spawned struct {
	Pipes
	cmd *exec.Cmd
}

// Spawn starts an agent as a process of its own on this machine, and returns the connection to it.
// Unlike InProcess, such an agent adopts its node's orphans, so no daemon escapes it.
func Spawn() (io.ReadWriteCloser, error) {
	program, err := Program.Command()
	if err != nil {
		return nil, err
	}
	s := spawned{cmd: exec.Command(program.Path, program.Args...)}
	// In a session of its own it outlives the harness, just long enough to end the node.
	s.cmd.Stderr, s.cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setsid: true}
	if s.WriteCloser, err = s.cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if s.Reader, err = s.cmd.StdoutPipe(); err != nil {
		return nil, err
	}
	return s, s.cmd.Start()
}

// Close returns once the agent, and so its node, has ended.
func (s spawned) Close() error {
	_ = s.WriteCloser.Close() // Wait says what went wrong
	return s.cmd.Wait()
}
