package clustertest

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/cluster/network"
)

// TestRuntime checks that a runtime keeps the contracts of package cluster: for
// starting and ending programs, pauses, files, samples, logs, clocks and partitions.
//
// Nodes run the test binary, which they are given under NodeSpec.Mounts. What a
// node does not offer as an optional interface, such as cluster.Stopper, is not
// tested. Nor are its workers, unless it is a cluster.Pauser.
func TestRuntime(t *testing.T, runtime cluster.Runtime) {
	sandbox := openProbeSandbox(t, runtime)
	defer sandbox.close(t)
	for _, test := range []struct {
		name string
		run  func(probeNode)
	}{
		{"lives", testNodeLives}, {"log", testNodeLog}, {"pause", testNodePause}, {"files", testNodeFiles}, {"sample", testNodeSample},
	} {
		t.Run(test.name, func(t *testing.T) {
			n := sandbox.add(t, test.name)
			test.run(n)
			_ = n.node.Signal(t.Context(), syscall.SIGKILL) // fails if the test has ended it
		})
	}
	if (cluster.Want{}).On(runtime).CanSkew(t.Context()) == nil {
		t.Run("clock", func(t *testing.T) { testNodeClock(t, sandbox) })
	}
	if sandbox.abilities.Partitions {
		t.Run("partition", func(t *testing.T) { testNodePartition(t, sandbox) })
	}
	t.Run("close", func(t *testing.T) { testSandboxClose(t, runtime) })
}

func testNodeLives(n probeNode) {
	t, ctx := n.t, n.t.Context()
	if n.node.Process() != nil || n.node.Restart(ctx) == nil || n.node.Signal(ctx, syscall.SIGKILL) == nil {
		t.Error("a node that was never started has a process, or takes Restart or Signal")
	}
	if n.node.Start(ctx, cluster.Command{Path: "/no/such/program"}) == nil {
		t.Fatal("a missing program started")
	}
	n.start("polite")
	n.awaitGrowth("polite")
	if n.node.Restart(ctx) == nil {
		t.Error("a running node took Restart")
	}
	requireNoError(t, n.node.Signal(ctx, syscall.SIGKILL))
	n.expectEnd("signal: killed", false)
	requireNoError(t, n.node.Restart(ctx))
	n.awaitGrowth("polite")
	if stopper, ok := n.node.(cluster.Stopper); ok {
		requireNoError(t, stopper.Shutdown(ctx))
		n.expectEnd("exit status 0", false)
		requireNoError(t, n.node.Restart(ctx))
		n.awaitGrowth("polite")
	}
	// The same end is a crash when Shutdown did not ask for it.
	requireNoError(t, n.node.Signal(ctx, syscall.SIGTERM))
	n.expectEnd("exit status 0", true)
}

func testNodeLog(n probeNode) {
	const life = "fail started with its environment\nfail gives up\n"
	log := func() string {
		text, _ := os.ReadFile(n.log)
		return string(text)
	}
	for lives := 1; lives <= 2; lives++ {
		n.start("fail")
		n.expectEnd("exit status 1", true)
		if got, want := log(), strings.Repeat(life, lives); got != want {
			n.t.Fatalf("once the program has ended, its log is %q; want %q", got, want)
		}
	}
	n.start("worker")
	n.await("a running program's output is in its log", func() bool { return strings.Contains(log(), "worker started") })
}

// startServer starts a forking server, and returns its processes' files.
func (n probeNode) startServer() (files []string) {
	files = append([]string{"server"}, probeWorkers...)
	n.start(files[0])
	n.awaitGrowth(files...)
	return files
}

func testNodePause(n probeNode) {
	t, ctx, pauser := n.t, n.t.Context(), cluster.PauserOf(n.node)
	files := n.startServer()
	requireNoError(t, pauser.Pause(ctx))
	n.expectStill("after a pause", files...)
	requireNoError(t, pauser.Resume(ctx))
	n.awaitGrowth(files...)
	for _, sig := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		requireNoError(t, n.node.Signal(ctx, sig))
		n.expectEnd("signal: "+sig.String(), sig != syscall.SIGKILL)
		n.expectStill("after the first process was "+sig.String(), files...)
		if pauser.Pause(ctx) == nil {
			t.Error("a node that has ended was paused")
		}
		requireNoError(t, n.node.Restart(ctx))
		n.awaitGrowth(files...)
		_, err := cluster.SampleNode(ctx, n.node) // as a run does, four times a second
		requireNoError(t, err)
	}
}

func testNodeSample(n probeNode) {
	t, ctx := n.t, n.t.Context()
	n.start("worker")
	n.awaitGrowth("worker")
	one, err := cluster.SampleNode(ctx, n.node)
	if err != nil || one.PID != n.node.Process().PID || one.RSSBytes == 0 || one.Threads == 0 || one.OpenFiles < 3 {
		t.Errorf("the sample is %+v, with error %v", one, err)
	}
	n.await("it has used some CPU time", func() bool {
		s, _ := cluster.SampleNode(ctx, n.node)
		return s.CPUNS > 0
	})
	requireNoError(t, n.node.Signal(ctx, syscall.SIGKILL))
	n.expectEnd("signal: killed", false)
	if _, err := cluster.SampleNode(ctx, n.node); err == nil {
		t.Error("a node that has ended gave a sample")
	}
	files := n.startServer()
	if all, err := cluster.SampleNode(ctx, n.node); err != nil || all.RSSBytes < 2*one.RSSBytes {
		t.Errorf("%d processes use %d bytes, and one uses %d (error %v)", len(files), all.RSSBytes, one.RSSBytes, err)
	}
}

func testNodeFiles(n probeNode) {
	t, ctx := n.t, n.t.Context()
	n.start("files")
	n.awaitGrowth("files")
	type change = cluster.FileChange
	for _, step := range []struct {
		change change
		fails  error
		// want has the name and content of each *.dat afterwards.
		want string
	}{
		{change{Action: cluster.ZeroFile, Name: "1.dat", Offset: 1, Size: 2}, nil, "1.dat=1\x00\x0045678"},
		{change{Action: cluster.TruncateFile, Name: "1.dat", Size: -1}, nil, "1.dat=1\x00\x004"},
		{change{Action: cluster.TruncateFile, Name: "1.dat", Size: 1}, nil, "1.dat=1"},
		{change{Action: cluster.CreateFile, Name: "2.dat"}, nil, "1.dat=1 2.dat="},
		{change{Action: cluster.RenameFile, Name: "1.dat", To: "2.dat"}, fs.ErrExist, "1.dat=1 2.dat="},
		{change{Action: cluster.RenameFile, Name: "1.dat", To: "away"}, nil, "2.dat="},
		{change{Action: cluster.RestoreFile, Name: "away", To: "1.dat"}, nil, "1.dat=1 2.dat="},
		{change{Action: cluster.CreateUnreadable, Name: "3.dat"}, nil, "1.dat=1 2.dat="},
		{change{Action: cluster.CreateFile, Name: "3.dat"}, fs.ErrExist, "1.dat=1 2.dat="},
		{change{Action: cluster.RemoveFile, Name: "2.dat"}, nil, "1.dat=1"},
		{change{Action: cluster.RemoveFile, Name: "2.dat"}, fs.ErrNotExist, "1.dat=1"},
		{change{Action: cluster.EmptyFolder}, nil, ""},
	} {
		proof, err := n.data().Change(ctx, step.change)
		if !errors.Is(err, step.fails) || err == nil && proof == "" {
			t.Fatalf("%+v gave the proof %q and the error %v; want the error %v", step.change, proof, err, step.fails)
		}
		files, err := n.data().List(ctx, "*.dat")
		for i, name := range files {
			files[i] += "=" + n.read(name)
		}
		if got := strings.Join(files, " "); err != nil || got != step.want {
			t.Fatalf("after %+v the files are %q, with error %v; want %q", step.change, got, err, step.want)
		}
	}
	if _, err := n.data().Change(ctx, change{Action: cluster.CreateFile, Name: "../outside"}); err == nil {
		t.Error("a file was made outside the folder")
	}
}

func testNodeClock(t *testing.T, sandbox probeSandbox) {
	const threeYears = 3 * 365 * 24 * time.Hour
	sandbox.clocks = true
	n, ctx := sandbox.add(t, "clock"), t.Context()
	clock, ok := n.node.(cluster.Skewer)
	if !ok {
		t.Skip("its node is no Skewer")
	}
	files := n.startServer()
	allRead := func(offset time.Duration) {
		t.Helper()
		for _, name := range files {
			n.await(name+" has the offset "+offset.String(), func() bool { return strings.HasSuffix(n.read(name), yearDigit(time.Now().Add(offset))) })
		}
	}
	ahead, err := clock.Skew(ctx, threeYears)
	requireNoError(t, err)
	allRead(threeYears)
	behind, err := clock.Skew(ctx, -threeYears)
	requireNoError(t, err)
	reading, err := clock.Unskew(ctx, ahead)
	if err != nil || (reading.Node.Sub(reading.Machine)-threeYears).Abs() > probeTimeout {
		t.Errorf("three years ahead, it read %+v, with error %v", reading, err)
	}
	allRead(-threeYears)

	_, err = cluster.SampleNode(ctx, n.node) // as a run does, four times a second
	requireNoError(t, errors.Join(err, n.node.Signal(ctx, syscall.SIGKILL)))
	n.expectEnd("signal: killed", false)
	before := len(n.read("worker"))
	requireNoError(t, n.node.Restart(ctx))
	n.awaitGrowth(files...)
	if years := n.read("worker")[before:]; strings.Contains(years, yearDigit(time.Now())) {
		t.Errorf("after a restart, a worker saw the true year: %s", years)
	}
	_, err = clock.Unskew(ctx, behind)
	requireNoError(t, err)
	allRead(0)
	requireNoError(t, n.node.Signal(ctx, syscall.SIGKILL))
}

func testNodePartition(t *testing.T, sandbox probeSandbox) {
	sandbox.partitions = true
	a, b, c := sandbox.add(t, "a"), sandbox.add(t, "b"), sandbox.add(t, "c")
	addrs := func(nodes ...probeNode) (all []string) {
		for _, n := range nodes {
			all = append(all, n.node.Addr().String())
		}
		return all
	}
	// hears checks that a node hears some peers, and once packets in flight are over, no others.
	hears := func(n probeNode, peers ...probeNode) {
		t.Helper()
		n.awaitGrowth(addrs(peers...)...)
		others := slices.DeleteFunc(addrs(a, b, c), func(addr string) bool { return slices.Contains(addrs(peers...), addr) })
		n.await("it hears no other node", func() bool { return n.growing(others...) == nil })
	}
	a.start("peer", addrs(b, c)...)
	b.start("peer", addrs(a, c)...)
	c.start("peer", addrs(a, b)...)
	hears(a, b, c)

	isolator, ok := a.node.(cluster.PacketFilter)
	if !ok {
		t.Fatal("the runtime has partitions, but its node is no PacketFilter")
	}
	requireNoError(t, isolator.Isolate(t.Context()))
	hears(a)
	hears(b, c)
	if dropped, err := isolator.Rejoin(t.Context()); err != nil || dropped == 0 {
		t.Errorf("the isolation dropped %d packets, with error %v", dropped, err)
	}
	hears(a, b, c)

	heal, err := network.Partition(t.Context(), nil, a.node, []cluster.Node{b.node})
	requireNoError(t, err)
	hears(a, c)
	hears(b, c)
	hears(c, a, b)
	if blocked, err := heal(t.Context()); err != nil || blocked.Packets == 0 {
		t.Errorf("the partition blocked %+v, with error %v", blocked, err)
	}
	hears(b, a, c)
}

func testSandboxClose(t *testing.T, runtime cluster.Runtime) {
	sandbox := openProbeSandbox(t, runtime)
	n := func() probeNode {
		defer sandbox.close(t)
		n := sandbox.add(t, "paused")
		n.startServer()
		requireNoError(t, cluster.PauserOf(n.node).Pause(t.Context()))
		return n
	}()
	if n.node.Process().Running() || len(n.crashes) > 0 || n.node.Restart(t.Context()) == nil {
		t.Error("after Close, the node runs, has crashed or takes Restart")
	}
}
