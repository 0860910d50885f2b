package workloads

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
	"github.com/stalemate-dev/stalemate/internal/latency"
)

const (
	suspendedHistory = "STALEMATE_TEST_SUSPENDED_HISTORY"
	// The harness is stopped for longer than any of its time-outs.
	shortTimeout, stoppedFor = 2 * time.Second, 2500 * time.Millisecond
)

// waiting is a cluster whose node "slow" answers once resumed is closed, and
// whose node "hung" never does.
type waiting struct {
	cluster.Cluster
	called  func()
	resumed chan struct{}
}

func (w waiting) Do(ctx context.Context, req cluster.Request) cluster.Reply {
	answer := w.resumed
	switch req.Node {
	case "fast":
		return cluster.Reply{Outcome: history.OK}
	case "hung":
		answer = nil
	}
	w.called()
	select {
	case <-answer:
		return cluster.Reply{Outcome: history.OK}
	case <-ctx.Done():
		return cluster.Reply{Outcome: history.Unknown, Error: context.Cause(ctx).Error()}
	}
}

// runHarness is the process that gets stopped. It prints a line once its three
// steps are in flight, and learns from its input that it has been resumed.
func runHarness(ctx context.Context, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	recorder, err := history.NewRecorder(file, history.Header{})
	if err != nil {
		return err
	}
	var inFlight, steps sync.WaitGroup
	inFlight.Add(3)
	nodes := waiting{called: inFlight.Done, resumed: make(chan struct{})}
	c := &Client{Cluster: nodes, Recorder: recorder, Timeout: shortTimeout, Watch: func() func() bool { return func() bool { return false } }}
	get := func(node string) Call {
		return Call{Verb: cluster.Verb{Name: "get", Operands: cluster.Key}, Node: node, Args: []string{"k"}}
	}
	load := &Workload{workers: 4}
	load.addStreams(stream{call: get(""), rate: 100, pick: func(draw) ([]string, bool) { return []string{"k"}, true }}, []string{"fast"})
	stop := load.Start(ctx, c, 1)
	steps.Go(func() { c.Step(ctx, 0, get("slow")) })
	steps.Go(func() { c.Await(ctx, 0, get("slow")) })
	steps.Go(func() { c.Step(ctx, 0, get("hung")) })
	inFlight.Wait()
	fmt.Println("in flight")
	_, _ = io.ReadAll(os.Stdin)
	close(nodes.resumed)
	steps.Wait()
	stop()
	return recorder.Close()
}

func TestMain(m *testing.M) {
	if path := os.Getenv(suspendedHistory); path == "" {
		m.Run()
	} else if err := runHarness(context.Background(), path); err != nil {
		log.Fatal(err)
	}
}

func TestAStoppedHarnessBlamesNobody(t *testing.T) {
	h := stopAndResume(t)
	var lost int64
	suspensions := latency.SuspensionsOf(h)
	count := map[string]int{}
	for i := range h.Len() {
		op := h.Op(i)
		if op.Kind == history.Suspended {
			lost += *op.Return - op.Call
		}
		if op.Due != nil && suspensions.Ran(*op.Due, op.Call) > int64(shortTimeout) {
			t.Fatalf("paced load was left a backlog: %+v", op)
		}
		if op.Node == "hung" && (op.Expect != history.OK || *op.Return-op.Call < int64(shortTimeout+stoppedFor*9/10)) {
			t.Errorf("a hang must time out after the harness has run for %s, and count: %+v", shortTimeout, op)
		}
		count[fmt.Sprint(op.Node, " ", op.Kind, " ", op.Outcome)]++
	}
	if lost < int64(stoppedFor*9/10) {
		t.Errorf("suspensions of %s", time.Duration(lost))
	}
	if count["slow get ok"] != 2 || count["slow await ok"] != 1 || count["hung get unknown"] != 1 || count["fast get ok"] < 100 {
		t.Errorf("outcomes: %v", count)
	}
}

func stopAndResume(t *testing.T) *history.History {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	path := filepath.Join(t.TempDir(), "history.jsonl")
	child := exec.CommandContext(t.Context(), os.Args[0])
	child.Env = append(os.Environ(), suspendedHistory+"="+path)
	in, err := child.StdinPipe()
	check(err)
	out, err := child.StdoutPipe()
	check(err)
	check(child.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	check(err)
	check(child.Process.Signal(syscall.SIGSTOP))
	time.Sleep(stoppedFor)
	check(child.Process.Signal(syscall.SIGCONT))
	check(in.Close())
	check(child.Wait())
	h, err := history.ReadFile(path)
	check(err)
	return h
}
