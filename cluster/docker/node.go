package docker

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/rpc"
	"slices"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v3/process"
	"github.com/testcontainers/testcontainers-go"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/child"
	"github.com/stalemate-dev/stalemate/cluster/internal/socket"
)

// node is the harness's end of a container's supervisor.
type node struct {
	child.Node
	supervisor    *rpc.Client
	supervisorPID int
	user          *syscall.Credential
}

// awaitSupervisor gives up as soon as the container has gone.
func awaitSupervisor(ctx context.Context, listener *net.UnixListener, c testcontainers.Container) (net.Conn, error) {
	for {
		_ = listener.SetDeadline(time.Now().Add(500 * time.Millisecond))
		if conn, err := listener.Accept(); err == nil {
			return conn, nil
		}
		if state, err := c.State(ctx); err != nil || !state.Running {
			return nil, errors.New("it ended before it answered")
		}
	}
}

func newNode(ctx context.Context, spec cluster.NodeSpec, c testcontainers.Container, conn net.Conn, user *syscall.Credential) (*node, error) {
	info, err := c.Inspect(ctx)
	if err != nil {
		conn.Close()
		return nil, err
	}
	n := &node{supervisor: rpc.NewClient(conn), supervisorPID: info.State.Pid, user: user}
	n.Spec, n.Launch = spec, n.launch
	for _, endpoint := range info.NetworkSettings.Networks {
		n.Address, _ = netip.ParseAddr(endpoint.IPAddress)
	}
	return n, nil
}

func (n *node) launch(ctx context.Context, cmd cluster.Command) (child.Handle, error) {
	if _, err := socket.Call[bool](ctx, n.supervisor, "Supervisor.Start", startOrder{cmd, n.Spec.Log, n.user}, nil); err != nil {
		return child.Handle{}, err
	}
	return child.Handle{
		PID: childOf(n.supervisorPID),
		Signal: func(ctx context.Context, sig syscall.Signal) error {
			_, err := socket.Call[bool](ctx, n.supervisor, "Supervisor.Signal", sig, nil)
			return err
		},
		Wait: func() (status string) {
			if err := n.supervisor.Call("Supervisor.Wait", true, &status); err != nil {
				return "its container ended"
			}
			return status
		},
	}, nil
}

// childOf finds the node's id outside the container, or 0 if it has ended.
func childOf(parent int) int {
	pids, _ := process.Pids()
	for _, pid := range slices.Backward(pids) {
		if ppid, err := (&process.Process{Pid: pid}).Ppid(); err == nil && int(ppid) == parent {
			return int(pid)
		}
	}
	return 0
}
