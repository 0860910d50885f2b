package process_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/clustertest"
	"github.com/stalemate-dev/stalemate/cluster/internal/agent/proctree"
	"github.com/stalemate-dev/stalemate/cluster/internal/reexec"
	"github.com/stalemate-dev/stalemate/cluster/process"
)

func TestConformance(t *testing.T) { clustertest.TestRuntime(t, process.New()) }

// harnessProgram starts a shell with two workers, one in a session of its own. It
// pauses them if asked to, prints their ids, and waits for the end of its input.
const harnessProgram reexec.Program = "__harness"

func init() { harnessProgram.Serve(runHarness) }

func runHarness(args []string) error {
	ctx, log := context.Background(), filepath.Join(args[0], "log")
	sandbox, err := process.New().Open(ctx, nil)
	if err != nil {
		return err
	}
	spec, script := cluster.NodeSpec{Name: "node", Log: log}, `sleep 300 & echo $$ $!; setsid sh -c 'echo $$; exec sleep 300' & wait`
	if args[1] == "a daemon" { // it leaves its parent too
		spec.Ports, script = []uint16{1}, `sleep 300 & echo $$ $!; setsid --fork sh -c 'echo $$; exec sleep 300'; wait`
	}
	node, err := sandbox.Add(ctx, spec)
	if err != nil {
		return err
	}
	if err := node.Start(ctx, cluster.Command{Path: "sh", Args: []string{"-c", script}}); err != nil {
		return err
	}
	var pids []string
	err = proctree.Await(ctx, func() bool {
		text, _ := os.ReadFile(log)
		pids = strings.Fields(string(text))
		return len(pids) >= 3
	})
	_, failed := cluster.SampleNode(ctx, node)
	if err = errors.Join(err, failed); err == nil && args[1] == "paused" {
		err = cluster.PauserOf(node).Pause(ctx)
	}
	if err != nil {
		return err
	}
	fmt.Println(strings.Join(pids, " "))
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}

func TestWorkersEndWithAKilledHarness(t *testing.T) {
	for _, state := range []string{"running", "paused", "a daemon"} {
		cmd := exec.CommandContext(t.Context(), "/proc/self/exe", string(harnessProgram), t.TempDir(), state)
		cmd.Stderr = os.Stderr
		_, _ = cmd.StdinPipe()
		out, _ := cmd.StdoutPipe()
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		line, _ := bufio.NewReader(out).ReadString('\n')
		alive := func() (n int) {
			for word := range strings.FieldsSeq(line) {
				if pid, _ := strconv.Atoi(word); proctree.Obeyed([]int{pid}, true) || proctree.Obeyed([]int{pid}, false) {
					n++
				}
			}
			return n
		}
		if alive() != 3 {
			t.Fatalf("%s: %d of the processes %q are there; want 3", state, alive(), line)
		}
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		if proctree.Await(ctx, func() bool { return alive() == 0 }) != nil {
			t.Errorf("%s: %d of the processes %q outlived the harness", state, alive(), line)
		}
		cancel()
	}
}

func TestAKilledNodeLeavesNoSharedMemory(t *testing.T) {
	for _, ports := range [][]uint16{nil, {1}} {
		ctx, log := t.Context(), filepath.Join(t.TempDir(), "log")
		sandbox, err := process.New().Open(ctx, nil)
		if err != nil {
			t.Fatal(err)
		}
		node, err := sandbox.Add(ctx, cluster.NodeSpec{Name: "node", Log: log, Ports: ports})
		if err == nil {
			err = node.Start(ctx, cluster.Command{Path: "ipcmk", Args: []string{"--shmem", "4096"}})
		}
		if err != nil {
			t.Fatal(err)
		}
		<-node.Process().Done
		text, _ := os.ReadFile(log)
		words := strings.Fields(string(text))
		exists := func() bool {
			id, _ := strconv.Atoi(words[len(words)-1])
			_, err := unix.SysvShmCtl(id, unix.IPC_STAT, new(unix.SysvShmDesc))
			return err == nil
		}
		if !exists() {
			t.Errorf("with the ports %v, the segment did not outlive its program: %s", ports, text)
		}
		if err := sandbox.Close(ctx); err != nil {
			t.Fatal(err)
		}
		limited, cancel := context.WithTimeout(ctx, 10*time.Second)
		if proctree.Await(limited, func() bool { return !exists() }) != nil {
			t.Errorf("with the ports %v, the segment outlived its node: %s", ports, text)
		}
		cancel()
	}
}
