package docker

import (
	"errors"
	"net"
	"net/rpc"
	"os"
	"sync/atomic"
	"syscall"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
	"github.com/stalemate-dev/stalemate/cluster/internal/socket"
)

const supervisorProgram reexec.Program = "__supervisor"

func init() { supervisorProgram.Serve(supervise) }

// startOrder is an alias because net/rpc takes only exported or unnamed types.
type startOrder = struct {
	Command cluster.Command
	Log     string
	User    *syscall.Credential
}

// supervisor is a container's first process. The harness sends Signal and Wait
// only after a Start that worked.
type supervisor struct{ program atomic.Pointer[child.Program] }

func supervise(args []string) error {
	if len(args) != 1 {
		return errors.New("a supervisor takes its socket's path")
	}
	conn, err := socket.Dial(args[0])
	if err != nil {
		return err
	}
	server := rpc.NewServer()
	if err := server.RegisterName("Supervisor", &supervisor{}); err != nil {
		return err
	}
	server.ServeConn(lifeline{conn})
	return nil
}

// lifeline exits when the harness has gone, and the kernel then kills all that
// is in the container. net/rpc would first wait for the pending Wait.
type lifeline struct{ net.Conn }

func (l lifeline) Read(p []byte) (int, error) {
	n, err := l.Conn.Read(p)
	if err != nil {
		os.Exit(0)
	}
	return n, nil
}

func (s *supervisor) Start(order startOrder, _ *bool) error {
	program, err := child.Launch(order.Command, order.Log, order.User)
	if err == nil {
		s.program.Store(program)
	}
	return err
}

func (s *supervisor) Signal(sig syscall.Signal, _ *bool) error { return s.program.Load().Signal(sig) }

func (s *supervisor) Wait(_ bool, status *string) error {
	*status = s.program.Load().Wait()
	return nil
}
