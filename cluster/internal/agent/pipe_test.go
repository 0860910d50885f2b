package agent_test

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"testing"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
	"github.com/stalemate-dev/stalemate/internal/testenv"
)

// hiddenAgent mounts an empty file system over a folder, and then becomes an agent.
const hiddenAgent reexec.Program = "__hidden-agent"

func init() {
	hiddenAgent.Serve(func(args []string) error {
		if err := errors.Join(syscall.Mount("tmpfs", args[0], "tmpfs", 0, ""), syscall.Mount("proc", "/proc", "proc", 0, "")); err != nil {
			return err
		}
		program, err := agent.Program.Command()
		if err != nil {
			return err
		}
		return syscall.Exec(program.Path, []string{program.Path, program.Args[0]}, os.Environ())
	})
}

// pipeRuntime stands for another machine. Each agent has its own files and
// process ids, and the harness reaches it only through its input and output.
type pipeRuntime struct {
	cluster.Runtime
	t *testing.T
}

func (pipeRuntime) Name() string { return "pipe" }

func (pipeRuntime) Abilities() cluster.Abilities { return cluster.Abilities{} }

func (r pipeRuntime) Open(_ context.Context, space *cluster.Workspace) (cluster.Sandbox, error) {
	return &pipeSandbox{t: r.t, dir: space.Dir}, nil
}

type pipeSandbox struct {
	t       *testing.T
	dir     string
	nodes   agent.Nodes
	agents  sync.WaitGroup
	folders []string
}

func (*pipeSandbox) Gateway() netip.Addr { return netip.MustParseAddr("127.0.0.1") }

func hiddenAgentCommand(dir string) *exec.Cmd {
	cmd := exec.Command("/proc/self/exe", string(hiddenAgent), dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return cmd
}

func (s *pipeSandbox) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	cmd := hiddenAgentCommand(s.dir)
	cmd.Stderr = os.Stderr
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	s.agents.Go(func() { _ = cmd.Wait() })
	s.folders = append(s.folders, spec.Data)
	return s.nodes.Connect(ctx, agent.Pipes{Reader: out, WriteCloser: in}, spec, agent.Placement{Addr: s.Gateway(), OwnFiles: true})
}

func (s *pipeSandbox) Close(ctx context.Context) error {
	for _, dir := range s.folders {
		if files, _ := os.ReadDir(dir); len(files) > 0 {
			s.t.Errorf("the harness sees a node's files in %s", dir)
		}
	}
	defer s.agents.Wait()
	return s.nodes.Close(ctx)
}

func TestAnAgentBehindAPipe(t *testing.T) {
	if out, err := hiddenAgentCommand(t.TempDir()).CombinedOutput(); err != nil {
		testenv.Need(t, errors.Join(errors.New("this user cannot make user namespaces: "+string(out)), err))
	}
	clustertest.TestRuntime(t, pipeRuntime{t: t})
}
