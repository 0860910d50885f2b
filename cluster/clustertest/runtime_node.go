package clustertest

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
)

const (
	probeTimeout = time.Minute
	// probeSilence is how long a file must keep its length to count as not growing.
	probeSilence = 50 * time.Millisecond
)

// probeSandbox is a sandbox of the runtime under test.
type probeSandbox struct {
	cluster.Sandbox
	dir       string
	abilities cluster.Abilities
	// partitions says that the nodes which are added will be parted.
	partitions bool
	// clocks says that their clocks will be moved.
	clocks bool
}

// probeNode is a node that runs probeProgram, seen from one test.
type probeNode struct {
	node    cluster.Node
	t       *testing.T
	log     string
	crashes chan string
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openProbeSandbox(t *testing.T, runtime cluster.Runtime) probeSandbox {
	space, err := cluster.NewWorkspace()
	requireNoError(t, err)
	t.Cleanup(func() { space.Close() })
	sandbox, err := runtime.Open(t.Context(), space)
	requireNoError(t, err)
	return probeSandbox{Sandbox: sandbox, dir: space.Dir, abilities: cluster.Want{}.On(runtime).Abilities()}
}

func (s probeSandbox) close(t *testing.T) {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	if err := s.Close(ctx); err != nil {
		t.Error("closing the sandbox:", err)
	}
}

func (s probeSandbox) add(t *testing.T, name string) probeNode {
	self, err := os.Executable()
	requireNoError(t, err)
	n := probeNode{t: t, log: filepath.Join(s.dir, name+".log"), crashes: make(chan string, 10)}
	spec := cluster.NodeSpec{
		Name: name, Data: filepath.Join(s.dir, name), Log: n.log, Mounts: []string{self}, Binaries: []string{self},
		MayPartition: s.partitions, Intercept: cluster.Interception{Clock: s.clocks},
		OnCrash: func(status string) { n.crashes <- status },
	}
	requireNoError(t, os.Mkdir(spec.Data, 0o777))
	n.node, err = s.Add(t.Context(), spec)
	requireNoError(t, err)
	return n
}

func (n probeNode) start(role string, args ...string) {
	n.t.Helper()
	cmd, err := probeProgram.Command(append([]string{n.node.Data(), role}, args...)...)
	requireNoError(n.t, err)
	cmd.Env = append(cmd.Env, "PROBE=its environment")
	requireNoError(n.t, n.node.Start(n.t.Context(), cmd))
}

func (n probeNode) data() cluster.Folder { return cluster.FolderOf(n.node, n.node.Data()) }

// read returns nothing for a file that is not there.
func (n probeNode) read(name string) string {
	text, _ := n.data().Read(n.t.Context(), name)
	return string(text)
}

func (n probeNode) await(what string, holds func() bool) {
	n.t.Helper()
	for deadline := time.Now().Add(probeTimeout); !holds(); time.Sleep(probeInterval) {
		if time.Now().After(deadline) {
			n.t.Fatalf("%s: gave up waiting until %s", n.node.Name(), what)
		}
	}
}

func (n probeNode) awaitGrowth(files ...string) {
	n.t.Helper()
	for _, name := range files {
		before := n.read(name)
		n.await("the file "+name+" grows", func() bool { return len(n.read(name)) > len(before) })
	}
}

// growing returns those of the files that grow during probeSilence.
func (n probeNode) growing(files ...string) (grown []string) {
	before := map[string]string{}
	for _, name := range files {
		before[name] = n.read(name)
	}
	time.Sleep(probeSilence)
	for _, name := range files {
		if n.read(name) != before[name] {
			grown = append(grown, name)
		}
	}
	return grown
}

func (n probeNode) expectStill(when string, files ...string) {
	n.t.Helper()
	if grown := n.growing(files...); grown != nil {
		n.t.Errorf("%s, these still run: %v", when, grown)
	}
}

// expectEnd waits for the program's end, and checks its status and whether it counted as a crash.
func (n probeNode) expectEnd(status string, crash bool) {
	n.t.Helper()
	p := n.node.Process()
	n.await("the program ends", func() bool { return !p.Running() })
	if p.Status != status || (len(n.crashes) > 0) != crash {
		n.t.Fatalf("it ended with %q and %d crashes; want %q, and a crash to be %v", p.Status, len(n.crashes), status, crash)
	}
	if crash {
		if told := <-n.crashes; told != status {
			n.t.Errorf("OnCrash was told %q; want %q", told, status)
		}
	}
}
