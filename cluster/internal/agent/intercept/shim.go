package intercept

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
)

// shim installs the filter, sends its listener to the supervisor, and becomes the node.
// It takes the three fields of a cluster.Interception, whether to stop at bind, a path, and the node's arguments.
const shim reexec.Program = "__intercept"

// shimSocket is the shim's descriptor for its supervisor.
const shimSocket = 3

// This runs on the main thread, which is the one that has the parent-death signal.
func init() { shim.Serve(runShim) }

func runShim(args []string) error {
	if len(args) < 6 {
		return errors.New("the shim takes four settings, a path and arguments")
	}
	calls, _ := strconv.Atoi(args[0])
	unix.CloseOnExec(shimSocket)
	err := install(cluster.Interception{Calls: cluster.CallSet(calls), PowerCuts: args[1] == "true", Clock: args[2] == "true"}, args[3] == "true", shimSocket)
	if err == nil {
		err = fmt.Errorf("exec %s: %w", args[4], unix.Exec(args[4], args[5:], os.Environ()))
	}
	return errors.Join(err, unix.Sendmsg(shimSocket, []byte(err.Error()), nil, nil, 0))
}

// Start runs cmd under the filter. start stands for cmd.Start, and must arrange to wait
// for the process. The process keeps its id when the shim becomes the command.
func (s *Supervisor) Start(cmd *exec.Cmd, start func() error) error {
	launcher, err := shim.Command(strconv.Itoa(int(s.want.Calls)), strconv.FormatBool(s.want.PowerCuts),
		strconv.FormatBool(s.want.Clock), strconv.FormatBool(s.binder != nil), cmd.Path)
	if err != nil {
		return err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(pair[0])
	s.thaw()
	theirs := os.NewFile(uintptr(pair[1]), "shim")
	cmd.Path, cmd.Args = launcher.Path, slices.Concat([]string{launcher.Path}, launcher.Args, cmd.Args)
	cmd.ExtraFiles = []*os.File{theirs}
	err = start()
	if theirs.Close(); err != nil {
		return err
	}
	return s.meetShim(pair[0])
}

// meetShim reads the shim's messages: the listener, and then an error or, once
// the command runs, the end.
func (s *Supervisor) meetShim(socket int) error {
	result := errors.New("the process ended before its calls were intercepted")
	for {
		text, control := make([]byte, 1024), make([]byte, unix.CmsgSpace(4))
		n, controlLength, _, _, err := unix.Recvmsg(socket, text, control, unix.MSG_CMSG_CLOEXEC)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case err != nil:
			return err
		case n == 0:
			return result
		case controlLength == 0:
			return errors.New(string(text[:n]))
		}
		messages, err := unix.ParseSocketControlMessage(control[:controlLength])
		if err != nil {
			return err
		}
		fds, err := unix.ParseUnixRights(&messages[0])
		if err != nil {
			return err
		}
		go s.serve(fds[0])
		result = nil
	}
}

// probeProgram checks that a file exists.
const probeProgram reexec.Program = "__intercept-probe"

func init() {
	probeProgram.Serve(func(args []string) error {
		_, _ = os.Stat(args[0])
		return nil
	})
}

// Probe returns nil if file calls can be intercepted here, and otherwise says
// why not. The first call tries it on a child process.
var Probe = sync.OnceValue(func() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// No file has this name, so only a path that was read from the child's memory can match it.
	const name = ".stalemate-probe"
	probe, err := probeProgram.Command(filepath.Join(filepath.Dir(self), name))
	if err != nil {
		return err
	}
	s := New(filepath.Dir(self), cluster.Interception{Calls: stats})
	id, err := s.Arm(context.Background(), cluster.CallRule{Calls: stats, Pattern: name})
	if err != nil {
		return err
	}
	cmd := exec.Command(probe.Path, probe.Args...)
	cmd.Env = probe.Env
	err = s.Start(cmd, cmd.Start)
	if ended := cmd.Wait(); err == nil {
		err = ended
	}
	if report, _ := s.Disarm(context.Background(), id); err == nil && report.Fired == 0 {
		err = errors.New("a child's memory and descriptors cannot be read; see kernel.yama.ptrace_scope")
	}
	return err
})
