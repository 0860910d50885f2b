// Package worker runs a command in a pod, and brings home what it prints and writes.
//
// Program runs in the pod. It starts the command, and sends messages on its standard output,
// which Receive acts on. A byte on its standard input interrupts the command, and so does the
// end of that input, which means that the client has gone. Program ends only after that input has,
// since Kubernetes may drop what a command printed just before it ended.
package worker

import (
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
)

// Program takes the working folder, the folder to bring home, what to add to PATH, and the command's arguments.
const Program reexec.Program = "__worker"

const mirrorInterval = 250 * time.Millisecond

func init() { Program.Serve(run) }

// message has one of its fields.
type message struct {
	Stdout, Stderr []byte
	Change         *change
	// Exit comes last.
	Exit *exit
}

// exit has the command's status or, if Lost is not empty, why there is none.
type exit struct {
	Status int
	Lost   string
}

type sender struct {
	mu  sync.Mutex
	out *gob.Encoder
}

func (s *sender) send(m message) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out.Encode(m)
}

type writerFunc func([]byte) error

func (write writerFunc) Write(data []byte) (int, error) { return len(data), write(data) }

func run(args []string) error {
	interrupted, inputEnded := make(chan struct{}), make(chan struct{})
	go func() {
		_, _ = os.Stdin.Read(make([]byte, 1))
		close(interrupted)
		_, _ = io.Copy(io.Discard, os.Stdin)
		close(inputEnded)
	}()
	s := &sender{out: gob.NewEncoder(os.Stdout)}
	status, err := runCommand(args, s, interrupted)
	last := exit{Status: status}
	if err != nil {
		last.Lost = err.Error()
	}
	if err := s.send(message{Exit: &last}); err != nil {
		return err
	}
	<-inputEnded
	return nil
}

func runCommand(args []string, s *sender, interrupted <-chan struct{}) (status int, err error) {
	self, err := os.Executable()
	if err = errors.Join(err, os.MkdirAll(args[0], 0o777)); err != nil {
		return 0, err
	}
	cmd := exec.Command(self, args[3:]...)
	cmd.Dir, cmd.Env = args[0], append(os.Environ(), "PATH="+os.Getenv("PATH")+":"+args[2])
	cmd.Stdout = writerFunc(func(data []byte) error { return s.send(message{Stdout: data}) })
	cmd.Stderr = writerFunc(func(data []byte) error { return s.send(message{Stderr: data}) })
	ended, err := child.Start(cmd)
	if err != nil {
		return 0, err
	}
	for m := (mirror{root: args[1], send: func(c change) error { return s.send(message{Change: &c}) }}); ; {
		select {
		case <-interrupted:
			interrupted = nil
			_ = cmd.Process.Signal(os.Interrupt) // fails only if it has just ended
		case <-time.After(mirrorInterval):
			if err := m.update(); err != nil {
				return 0, err
			}
		case err := <-ended:
			if cmd.ProcessState.Exited() {
				err = nil
			}
			return cmd.ProcessState.ExitCode(), errors.Join(m.update(), err)
		}
	}
}

// Receive acts on a Program's output, and returns its command's exit status.
func Receive(from io.Reader, w cluster.Worker) (status int, err error) {
	home := copyAt{path: w.Out}
	defer home.close()
	for in := gob.NewDecoder(from); ; {
		var m message
		if err := in.Decode(&m); err != nil {
			return 0, err
		}
		switch {
		case m.Exit != nil:
			if m.Exit.Lost != "" {
				return 0, errors.New(m.Exit.Lost)
			}
			return m.Exit.Status, nil
		case m.Change != nil:
			if err := home.apply(*m.Change); err != nil {
				return 0, err
			}
		case m.Stdout != nil:
			_, _ = w.Stdout.Write(m.Stdout) // a closed pipe must not end the run before its folder is home
		default:
			_, _ = w.Stderr.Write(m.Stderr)
		}
	}
}
