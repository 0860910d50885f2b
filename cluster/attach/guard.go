package attach

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
)

// guardProgram undoes the faults that are in force when its input ends, as it does if the harness is killed.
const guardProgram reexec.Program = "__attach-guard"

func init() { guardProgram.Serve(runGuard) }

// source is a file as it was read. The guard is given that, since the file may change.
type source struct{ Name, Dir, Text string }

// strike is one fault on one node.
type strike struct{ Fault, Node string }

type guard struct {
	mu    sync.Mutex
	cmd   *exec.Cmd
	input io.WriteCloser
}

// tell says which faults may be in force. It starts the guard for the first.
func (g *guard) tell(from source, inForce []strike) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.cmd == nil {
		program, err := guardProgram.Command()
		if err != nil {
			return err
		}
		cmd := exec.Command(program.Path, program.Args...)
		// In a session of its own, it is spared by whatever ends the harness's group or terminal.
		cmd.Stderr, cmd.SysProcAttr = os.Stderr, &syscall.SysProcAttr{Setsid: true}
		if g.input, err = cmd.StdinPipe(); err != nil {
			return err
		} else if err := cmd.Start(); err != nil {
			return err
		}
		g.cmd = cmd
		if err := json.NewEncoder(g.input).Encode(from); err != nil {
			return err
		}
	}
	return json.NewEncoder(g.input).Encode(inForce)
}

func (g *guard) close() error {
	if g.cmd == nil {
		return nil
	}
	return errors.Join(g.input.Close(), g.cmd.Wait())
}

func runGuard([]string) error {
	var from source
	var inForce []strike
	in := json.NewDecoder(os.Stdin)
	err := in.Decode(&from)
	for err == nil {
		var next []strike
		if err = in.Decode(&next); err == nil {
			inForce = next
		}
	}
	if len(inForce) == 0 {
		return nil
	}
	r, err := newRuntime(from)
	if err != nil {
		return err
	}
	for _, s := range inForce {
		ctx, cancel := context.WithTimeout(context.Background(), undoTimeout)
		if _, failed := r.faultOn(s).undo(ctx); failed != nil {
			err = errors.Join(err, fmt.Errorf("%s on %s is still in force: %s", s.Fault, s.Node, r.site.Redact(failed.Error())))
		}
		cancel()
	}
	return err
}
