package clustertest

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

const (
	// shortCall is the time-out of a call to a node that cannot answer.
	shortCall = 50 * time.Millisecond
	// returnWithin is how long after its context ends Do may return, on a busy machine.
	returnWithin = 5 * time.Second
)

// systemClient makes the calls of [TestSystem], all for one key on one node.
type systemClient struct {
	cluster  cluster.Cluster
	recorder *history.Recorder
	node     history.Node
	key      string
	timeout  time.Duration
}

func (c *systemClient) request(kind history.Kind, value *string) cluster.Request {
	return cluster.Request{Op: history.Op{Node: c.node.Name, Kind: kind, Key: c.key, Value: value}, Role: c.node.Role}
}

// do fails only if Do outlasts its context.
func (c *systemClient) do(ctx context.Context, req cluster.Request, timeout time.Duration) (cluster.Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	c.recorder.Begin(&req.Op)
	replies := make(chan cluster.Reply, 1)
	go func() { replies <- c.cluster.Do(ctx, req) }()
	select {
	case reply := <-replies:
		return reply, nil
	case <-time.After(timeout + returnWithin):
		return cluster.Reply{}, fmt.Errorf("a %s had not returned %s after its context ended", req.Kind, returnWithin)
	}
}

func (c *systemClient) mustDo(ctx context.Context, kind history.Kind, value *string) (cluster.Reply, error) {
	reply, err := c.do(ctx, c.request(kind, value), c.timeout)
	if err == nil && reply.Outcome != history.OK {
		err = fmt.Errorf("%s %s %s has the outcome %q: %s", kind, c.node.Name, c.key, reply.Outcome, reply.Error)
	}
	return reply, err
}

func (c *systemClient) putAndGet(ctx context.Context, value string) error {
	if _, err := c.mustDo(ctx, history.Put, &value); err != nil {
		return err
	}
	reply, err := c.mustDo(ctx, history.Get, nil)
	if err == nil && !equal(reply.Value, &value) {
		err = fmt.Errorf("%s did not read back the value %s that it had just taken", c.node.Name, value)
	}
	return err
}

func (c *systemClient) checkReadBack(ctx context.Context) error {
	reply, err := c.mustDo(ctx, history.Get, nil)
	if err != nil {
		return err
	}
	if reply.Value != nil {
		return fmt.Errorf("a key that nobody wrote has the value %q", *reply.Value)
	}
	return c.putAndGet(ctx, "1")
}

// checkContext reads from a paused node.
func (c *systemClient) checkContext(ctx context.Context) error {
	node := cluster.PauserOf(c.cluster.Node(c.node.Name))
	if err := node.Pause(ctx); err != nil {
		return err
	}
	reply, err := c.do(ctx, c.request(history.Get, nil), shortCall)
	if err == nil && reply.Outcome == history.OK {
		err = fmt.Errorf("%s answers while it is paused", c.node.Name)
	}
	return errors.Join(err, node.Resume(ctx))
}

func (c *systemClient) checkRecovery(ctx context.Context) error {
	node := c.cluster.Node(c.node.Name)
	process := node.Process()
	if err := node.Signal(ctx, syscall.SIGKILL); err != nil {
		return err
	}
	select {
	case <-process.Done:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	reply, err := c.do(ctx, c.request(history.Put, new("2")), shortCall)
	if err != nil {
		return err
	}
	if reply.Outcome == history.OK {
		return fmt.Errorf("%s acknowledged a put after it was killed", c.node.Name)
	}
	if err := node.Restart(ctx); err != nil {
		return err
	}
	open := history.Op{Node: c.node.Name, Kind: "open", Opens: true}
	c.recorder.Begin(&open)
	if reply := c.cluster.Recover(ctx, cluster.Request{Op: open}); reply.Outcome != history.OK {
		return fmt.Errorf("%s did not recover from a kill: %s", c.node.Name, reply.Error)
	}
	return c.putAndGet(ctx, "3")
}

// crashWatcher gives each node a log, and remembers the first crash.
type crashWatcher struct {
	cluster.Sandbox
	logs  string
	first atomic.Pointer[string]
}

func (w *crashWatcher) Add(ctx context.Context, spec cluster.NodeSpec) (cluster.Node, error) {
	spec.Log = filepath.Join(w.logs, spec.Name+".log")
	spec.OnCrash = func(status string) { w.first.CompareAndSwap(nil, new(spec.Name+" crashed: "+status)) }
	return w.Sandbox.Add(ctx, spec)
}

func (w *crashWatcher) crash() error {
	if text := w.first.Load(); text != nil {
		return errors.New(*text)
	}
	return nil
}

type silentProgress struct{}

func (silentProgress) Note(string) {}

func (silentProgress) Status(string) {}
