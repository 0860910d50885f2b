// Package workloads decides which operations clients issue and when, and
// records each in the history. It knows a system only by its verbs.
package workloads

import (
	"cmp"
	"context"
	"errors"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stalemate-dev/stalemate/cluster"
	"github.com/stalemate-dev/stalemate/history"
)

var errTimedOut = errors.New("timed out")

// Client issues operations to one cluster. It is safe for concurrent use.
type Client struct {
	Cluster  cluster.Cluster
	Recorder *history.Recorder
	// Timeout applies to an operation that has no timeout= of its own.
	Timeout time.Duration
	// Watch returns a function that says whether a fault has been in force since.
	Watch func() (disturbed func() bool)
	// OnFault, if set, has tell called with each fault that lands or is undone.
	OnFault func(tell func(history.Op)) (cancel func())

	values, clients atomic.Int64

	mu sync.Mutex
	// latest is the value of each key's last acknowledged write.
	latest map[string]*string
}

// NewID names one more thread of operations. The script's own is 0.
func (c *Client) NewID() int { return int(c.clients.Add(1)) }

// Step issues a scripted operation, which has an expected outcome.
func (c *Client) Step(ctx context.Context, id int, call Call) history.Op {
	disturbed := c.Watch()
	_, lostBefore := c.Recorder.Running()
	op, reply := c.issue(ctx, id, call, nil)
	op.Expect = history.Outcome(call.Params.Text(expectParam.Name, ""))
	if ctx.Err() != nil || c.cutShort(op, call, lostBefore) || op.Expect == "" && (reply.Excused || disturbed()) {
		op.Expect = history.Any
	}
	op.Expect = cmp.Or(op.Expect, history.OK)
	c.Recorder.Write(&op)
	return op
}

// cutShort reports whether an operation was given up across a suspension, with
// time still left. A driver's own timers go on while the harness is suspended.
func (c *Client) cutShort(op history.Op, call Call, lostBefore int64) bool {
	_, lost := c.Recorder.Running()
	ran := time.Duration(*op.Return - op.Call - (lost - lostBefore))
	return op.Outcome == history.Unknown && lost > lostBefore && ran < c.timeout(call)*9/10
}

func (c *Client) timeout(call Call) time.Duration {
	return call.Params.Duration(timeoutParam.Name, c.Timeout)
}

// do issues an operation that may end in any way.
func (c *Client) do(ctx context.Context, id int, call Call, due *int64) history.Op {
	op, _ := c.issue(ctx, id, call, due)
	c.Recorder.Write(&op)
	return op
}

// issue leaves the finished operation for its caller to write.
func (c *Client) issue(ctx context.Context, id int, call Call, due *int64) (history.Op, cluster.Reply) {
	op := call.op(func() *string { return new(strconv.FormatInt(c.values.Add(1), 10)) })
	op.Client, op.Due, op.Fresh = id, due, call.Params.Bool("fresh", false)
	req := cluster.Request{Op: padded(op), Params: call.Params}
	ctx, cancel := c.Recorder.WithTimeout(ctx, c.timeout(call), errTimedOut)
	defer cancel()

	c.Recorder.Begin(&op)
	req.ID, req.Call = op.ID, op.Call
	reply := c.Cluster.Do(ctx, req)
	op.Return = new(c.Recorder.Now())

	op.Outcome, op.Error, op.Since = reply.Outcome, reply.Error, reply.Since
	op.Inside, op.Revokes, op.Counters = reply.Inside, reply.Revokes, reply.Counters
	if op.Outcome == history.OK {
		op.Excused = reply.Weakened
		c.accept(&op, reply)
	}
	return op, reply
}

func (c *Client) accept(op *history.Op, reply cluster.Reply) {
	switch op.Kind {
	case history.Get:
		op.Value, op.Members = unpadded(reply.Value), reply.Members
		for i := range op.Members {
			op.Members[i] = *unpadded(&op.Members[i])
		}
	case history.Scan:
		op.Items, op.Except = reply.Items, reply.Except
		for i, item := range op.Items {
			op.Items[i].Value = unpadded(item.Value)
		}
	case history.Put, history.Create, history.Append, history.Delete:
		c.remember(history.Item{Key: op.Key, Value: op.Value})
	case history.Batch:
		c.remember(op.Items...)
	default:
		c.remember(reply.Items...)
	}
}

func (c *Client) remember(items ...history.Item) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.latest == nil {
		c.latest = map[string]*string{}
	}
	for _, item := range items {
		c.latest[item.Key] = item.Value
	}
}
